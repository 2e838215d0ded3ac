"""Subscriptions that have lost track of their CSVs or plans."""

from repair.checks.check import Check
from repair.checks.subscriptions import faults, status
from repair.model.olm.subscription import Subscription

CHECKS = (
    Check(
        (faults.UNBOUND, faults.PLAN_LOST, faults.AMBIGUOUS, faults.CSV_MISSING),
        (Subscription,),
        status.examine,
        essential=True,
    ),
)
