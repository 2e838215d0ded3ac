"""Subscriptions that have lost track of their CSVs or plans."""

from repair.checks.subscriptions import status

CHECKS = status.CHECKS
