"""Every check and every repair. A family of checks lists its own in its `__init__.py`."""

from importlib import import_module

from repair.checks import (
    apiservices,
    extensions,
    installs,
    locks,
    operators,
    overlap,
    subscriptions,
    upgrades,
    versions,
)
from repair.checks.check import Check, Code
from repair.health.states import UNEXPLAINED
from repair.repairs.repair import Repair

#: The modules of `repairs/` that have `REPAIRS`.
_REPAIR_MODULES = (
    "subscription_status",
    "apiservice_owner",
    "apiservice_dead",
    "stale_locks",
    "unpack_jobs",
    "failed_plan",
    "stored_version",
    "deleted_requirement",
    "immutable_deployment",
    "release_record",
    "resolve_again",
    "approval",
    "rollback",
)
REPAIRS: dict[Code, Repair] = {
    each.code: each for name in _REPAIR_MODULES for each in import_module(f"repair.repairs.{name}").REPAIRS
}

CHECKS: tuple[Check, ...] = (
    *subscriptions.CHECKS,
    *apiservices.CHECKS,
    *locks.CHECKS,
    *overlap.CHECKS,
    *installs.CHECKS,
    *upgrades.CHECKS,
    *versions.CHECKS,
    *operators.CHECKS,
    *extensions.CHECKS,
    *(each.check for each in REPAIRS.values() if each.check),
)

CODES: dict[str, Code] = {code.name: code for check in CHECKS for code in check.codes} | {UNEXPLAINED.name: UNEXPLAINED}
