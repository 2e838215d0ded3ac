"""Upgrades that failed half-way, and how to finish them or go back."""

from repair.checks.check import Check
from repair.checks.upgrades import deployments, failed_plans, requirements, stored_versions
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription

CHECKS = (
    Check((failed_plans.PLAN_FAILED,), (Subscription,), failed_plans.examine, essential=True),
    Check((stored_versions.DROPPED,), (Subscription,), stored_versions.examine),
    Check((requirements.DELETED,), (CSV,), requirements.examine),
    Check((deployments.IMMUTABLE,), (CSV,), deployments.examine),
)
