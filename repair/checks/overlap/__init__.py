"""Copies of one operator that act on the same objects."""

from repair.checks.overlap import copies

CHECKS = copies.CHECKS
