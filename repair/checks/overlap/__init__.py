"""Copies of one operator that act on the same objects."""

from repair.checks.check import Check
from repair.checks.overlap import copies
from repair.model.workloads import Deployment

CHECKS = (Check((copies.OVERLAP,), (Deployment,), copies.examine),)
