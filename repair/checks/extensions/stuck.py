"""Extensions that only a person can help."""

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.extensions import failures
from repair.checks.extensions.explanations import explain_failure
from repair.checks.extensions.messages import Message
from repair.model import kubectl
from repair.model.crds import CRD
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.rbac import ServiceAccount
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment

STUCK = Code(
    "extension-stuck",
    "A ClusterExtension does not install, upgrade or go",
    symptom='Its Progressing condition has the reason Retrying, Blocked or InvalidConfiguration, and says "no bundles '
    'found for package", "error upgrading from currently installed version", "validating upgrade for CRD", "has a '
    'dependency declared", "already exists in namespace" or "is forbidden". Or it stays after its deletion, or its '
    "status stays at an old generation.",
    cause="No such package or version, an upgrade that the constraints forbid, a CRD change that the safety check "
    "refuses, a bundle that OLM v1 does not support, an object that has another owner, missing rights of the "
    "installer's service account, an image that cannot be pulled, or a bad configuration.",
    remedy="Follow the finding, which names the cause and the field to change, and quotes the controller's message.",
    reads=may("list", ClusterExtension, Subscription, Deployment)
    + may("list", ClusterCatalog)
    + may("get", CRD, ServiceAccount),
    terminating=True,
)


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    message = Message.of(extension)
    if extension.failure is None or extension.deleting or extension.install_namespace not in settings.scope:
        return None
    if message.release_is_pending and "extension-release-pending" in settings.codes:
        return None
    explanation = explain_failure(extension, snapshot, settings)
    rolling_out = extension.failure.reason == "RollingOut"
    began, dated = failures.failing_since(extension, explanation.retryable or rolling_out)
    waits_for_pods = rolling_out or extension.failure.reason == "ProgressDeadlineExceeded"
    return Fault(
        STUCK,
        extension,
        explanation.summary,
        failures.seen(extension),
        explanation.advice,
        gist=explanation.gist,
        began=began,
        dated=dated,
        next_steps=[kubectl.show(extension)],
        home=extension.install_namespace,
        explained_by=[
            *([failures.catalog_fails(message.unreadable_catalog)] if message.unreadable_catalog else []),
            *([failures.pods_fail(extension)] if waits_for_pods else []),
        ],
    )


CHECKS = (Check((STUCK,), (ClusterExtension,), examine),)
