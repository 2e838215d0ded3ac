"""Leader locks that keep an operator from working."""

from repair.checks.check import Check
from repair.checks.locks import elections, leader_for_life, not_leading
from repair.model.locks import LOCKS, ConfigMapSummary
from repair.model.workloads import Deployment

CHECKS = (
    Check((leader_for_life.OWNER_GONE,), (ConfigMapSummary,), leader_for_life.owner_gone),
    Check((leader_for_life.SUSPECT,), (ConfigMapSummary,), leader_for_life.suspect),
    Check((leader_for_life.OWNERLESS,), (ConfigMapSummary,), leader_for_life.ownerless),
    Check((elections.ABANDONED, leader_for_life.SUSPECT), LOCKS, elections.abandoned),
    Check((elections.UNUSED,), LOCKS, elections.unused),
    Check((elections.MISPLACED,), LOCKS, elections.misplaced),
    Check((not_leading.NOT_LEADING,), (Deployment,), not_leading.examine, essential=True),
)
