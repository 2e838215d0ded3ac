"""Extensions that only a person can help."""

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.extensions import failures
from repair.checks.extensions.explanations import explain_failure
from repair.model import kubectl
from repair.model.crds import CRD
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.rbac import ServiceAccount
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller

_CACHES = "olm.operatorframework.io/cleanup-"

STUCK = Code(
    "extension-stuck",
    "A ClusterExtension does not install or upgrade, or is stuck terminating",
    symptom='Progressing is Retrying, Blocked or InvalidConfiguration, with "no bundles found for package", '
    '"validating upgrade for CRD", "already exists" or "is forbidden". Or its status stays at an old generation.',
    cause="No such version, a forbidden upgrade, an unsafe CRD change, an unsupported bundle, an object with another "
    "owner, the installer's rights, an image or a bad configuration.",
    remedy="Change the field of the ClusterExtension that the finding names, or grant the rights that it lists.",
    reads=may("list", ClusterExtension, Subscription, Deployment, ClusterCatalog) + may("get", CRD, ServiceAccount),
    terminating=True,
)


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if extension.deleting:
        return _deletion_hangs(extension, snapshot, settings)
    has_its_own_code = failures.release_is_pending(extension) and "extension-release-pending" in settings.codes
    if extension.failure is None or has_its_own_code:
        return None
    cause = explain_failure(extension, snapshot, settings)
    rolling_out = extension.failure.reason == "RollingOut"
    began, dated = failures.failing_since(extension, cause.retryable or rolling_out)
    waits_for_pods = rolling_out or extension.failure.reason == "ProgressDeadlineExceeded"
    return Fault(
        STUCK,
        extension,
        cause.summary,
        list(failures.seen(extension)),
        cause.advice,
        gist=cause.brief,
        began=began,
        dated=dated,
        next_steps=[kubectl.show(extension)],
        explained_by=[
            symptoms.cluster_catalog(failures.unreadable_catalog(extension)),
            *[symptoms.extension_pods(extension.name)] * waits_for_pods,
        ],
    )


def _deletion_hangs(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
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
        advice = "It waits for the objects that it installed. Find the one that remains, often a CRD with objects."
    else:
        advice = "Find the controller that removes that finalizer. Removing it by hand skips that one's clean-up."
    if own and extension.failure:
        summary += f" The controller fails first. {explain_failure(extension, snapshot, settings).summary}"
    return Fault(
        STUCK,
        extension,
        summary,
        list(failures.seen(extension)) or ["It has no status"],
        advice,
        gist="it is stuck terminating",
        began=extension.deleted,
        explained_by=[Controller.OPERATOR_CONTROLLER] if own else [],
    )
