"""Every family of checks. Each lists its own in its `__init__.py`."""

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
from repair.health import extensions as extension_health
from repair.health import subscriptions as subscription_health
from repair.health.source import Source
from repair.health.unexplained import UNEXPLAINED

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
)

#: Where operators come from.
SOURCES: tuple[Source, ...] = (subscription_health.SOURCE, extension_health.SOURCE)

CODES: dict[str, Code] = {code.name: code for check in CHECKS for code in check.codes} | {UNEXPLAINED.name: UNEXPLAINED}
