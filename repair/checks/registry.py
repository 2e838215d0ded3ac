"""Every check. A new one needs one line here."""

from repair.checks import (
    apiservice_dead,
    apiservice_owner,
    catalogs,
    elections,
    installplans,
    leader_for_life,
    operatorgroups,
    overlap,
    resolution,
    stuck_csvs,
    subscriptions,
    unpacking,
    webhooks,
)
from repair.checks.check import Check, Code

CHECKS: tuple[Check, ...] = (
    *subscriptions.CHECKS,
    *apiservice_owner.CHECKS,
    *apiservice_dead.CHECKS,
    *leader_for_life.CHECKS,
    *elections.CHECKS,
    *overlap.CHECKS,
    *unpacking.CHECKS,
    *installplans.CHECKS,
    *catalogs.CHECKS,
    *resolution.CHECKS,
    *operatorgroups.CHECKS,
    *stuck_csvs.CHECKS,
    *webhooks.CHECKS,
)

CODES: dict[str, Code] = {code.name: code for check in CHECKS for code in check.codes}
