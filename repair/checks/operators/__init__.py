"""OLM v0 itself, and operators that are being removed."""

from repair.checks.check import Check
from repair.checks.operators import leftovers, stalled, uninstalls
from repair.checks.stalls import STALLED
from repair.model.olm.csv import CSV
from repair.model.olm.operator import OperatorSummary
from repair.model.olm.subscription import Subscription
from repair.model.resource import TerminatingNamespace
from repair.model.workloads import Deployment

CHECKS = (
    Check((STALLED,), (Subscription, CSV), stalled.examine),
    Check((STALLED,), (Deployment,), stalled.examine_controller, extra=True),
    Check((uninstalls.UNINSTALL_STUCK,), (CSV,), uninstalls.examine_csv),
    Check((uninstalls.UNINSTALL_STUCK,), (TerminatingNamespace,), uninstalls.examine_namespace),
    # Nothing is stuck because of a leftover, so a run that may not list Operators has left nothing unchecked.
    Check((leftovers.LEFTOVER,), (OperatorSummary,), leftovers.examine, extra=True),
)
