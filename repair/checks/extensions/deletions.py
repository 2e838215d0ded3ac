"""Extensions that were deleted, and do not go."""

from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.extensions.explanations import explain_failure
from repair.checks.extensions.stuck import STUCK
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot
from repair.olm.controllers import Controller

_CACHES = "olm.operatorframework.io/cleanup-"


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not extension.deleting or extension.install_namespace not in settings.scope:
        return None
    if is_young(extension.deleted, snapshot, settings):
        return None
    summary = (
        f"It was deleted, and is held by the finalizer {', '.join(extension.finalizers) or 'of an unknown owner'}."
    )
    own = [each for each in extension.finalizers if each.startswith(_CACHES)]
    if own:
        advice = (
            "Read the log of operator-controller, and restart it. If that does not help, remove "
            f"{' and '.join(own)} by hand, which skips only the clean-up of the controller's own caches."
        )
    elif "foregroundDeletion" in extension.finalizers:
        advice = "It waits for the objects that it installed. Find the one that does not go, often a CRD with objects."
    else:
        advice = "Find the controller that removes that finalizer. Removing it by hand skips that one's clean-up."
    if own and extension.failure:
        explanation = explain_failure(extension, snapshot, settings)
        summary += f" The controller does not get to remove it. {explanation.summary}"
    return Fault(
        STUCK,
        extension,
        summary,
        failures.seen(extension) or ["It has no status"],
        advice,
        gist="its deletion hangs",
        began=extension.deleted,
        home=extension.install_namespace,
        explained_by=[Controller.OPERATOR_CONTROLLER] if own else [],
    )


CHECKS = (Check((STUCK,), (ClusterExtension,), examine),)
