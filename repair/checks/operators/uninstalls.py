"""CSVs and namespaces that are stuck terminating."""

import re

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.command import Command
from repair.model.olm.csv import CSV
from repair.model.resource import TerminatingNamespace
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.indexes import indexed

_CLEANUP = "operators.coreos.com/csv-cleanup"
#: The finalizers of Kubernetes and OpenShift themselves, which no operator removes.
_BUILT_IN = re.compile(
    r"(foregroundDeletion|orphan|kubernetes)$|([a-z.-]+\.)?kubernetes\.io/|snapshot\.storage\.|(template\.)?openshift\.io/"
)
#: A resource of a group that only a CRD can have.
_CUSTOM = re.compile(
    r"[^.]+\.(?!operators\.coreos\.com$|(rbac\.authorization|networking|discovery|coordination|events)\.k8s\.io$"
    r"|(apps|authorization|build|image|route|template)\.openshift\.io$).+\."
)
#: The namespace controller's two lists.
_FINALIZER = re.compile(r"(?<!\S)(\S+) in [0-9]+ resource instances")
_RESOURCE = re.compile(r"(?<!\S)(\S+) has [0-9]+ resource instances")

UNINSTALL_STUCK = Code(
    "uninstall-stuck",
    "A CSV or a namespace is stuck terminating",
    symptom=f"A CSV stays after its deletion, with the finalizer {_CLEANUP}. Or a namespace stays Terminating, with "
    'NamespaceFinalizersRemaining: "Some content in the namespace has finalizers remaining".',
    cause="OLM does not run, or was replaced by a version that does not know its finalizer. Or an operator was "
    "removed before its objects.",
    remedy="Bring back OLM or the operator, so that it removes its finalizer. This tool never removes one.",
    reads=may("list", CSV, TerminatingNamespace),
    terminating=True,
)


def examine_csv(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    began = csv.deleted or csv.changed
    if not csv.terminating or is_young(began, snapshot, settings):
        return None
    names = ", ".join(csv.finalizers)
    held = f"It was deleted, and is held by the finalizer {names or 'of an unknown owner'}."
    if not csv.deleting:
        held = "It is in phase Deleting, and OLM does not delete it."
        advice = "Make sure that OLM's Deployment olm-operator runs. If it does, read its log and restart it."
    elif _CLEANUP in csv.finalizers:
        advice = (
            "Make sure that OLM's Deployment olm-operator runs, and read its log. Removing the finalizer by hand "
            "would leave the operator's ClusterRoles, ClusterRoleBindings and webhook configurations behind."
        )
    else:
        advice = f"Find the controller that removes {names or 'it'}. Removing it by hand skips that one's clean-up."
    return Fault(
        UNINSTALL_STUCK,
        csv,
        held,
        [f"It is {csv.phase or 'new'}", *(f"It has the finalizer {each}" for each in csv.finalizers)],
        advice,
        gist=f"CSV {csv.name} is stuck terminating",
        began=began,
        explains=[symptoms.mid_upgrade(csv.namespace)],
    )


def examine_namespace(namespace: TerminatingNamespace, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    held = namespace.obstacles.get("NamespaceFinalizersRemaining")
    if not namespace.terminating or held is None or is_young(namespace.deleted, snapshot, settings):
        return None
    finalizers = [each for each in _FINALIZER.findall(held.message) if each != _CLEANUP and not _BUILT_IN.match(each)]
    if not finalizers:
        return None
    content = namespace.obstacles.get("NamespaceContentRemaining")
    remaining = [each.rstrip(".") for each in _RESOURCE.findall(content.message if content else "")]
    custom = [each for each in remaining if _CUSTOM.match(each)]
    try:
        orphans = [each for each in custom if not _has_operator(each, namespace.name, snapshot, settings)]
        owners = [f"No CSV that watches the namespace owns {each}" for each in orphans]
    except Unknown as gap:
        # The namespace is stuck either way.
        orphans, owners = custom, [f"Whether an operator for them still runs is unknown: {gap.reason}"]
    if custom and not orphans:
        return None
    if orphans:
        whose = "whose operator seems to be gone"
        advice = f"Run the operator of {', '.join(orphans)} again, from another namespace, until it has cleaned up."
    else:
        # Any controller can put a finalizer on a Secret, and none of them owns that kind.
        whose = f"on {', '.join(remaining) or 'some of its objects'}"
        advice = "Find the controller that removes that finalizer, and get it running."
    return Fault(
        UNINSTALL_STUCK,
        namespace,
        f"It was deleted, and is held by the finalizer {', '.join(finalizers)}, {whose}.",
        [*(each.message for each in namespace.obstacles.values()), *owners],
        f"{advice} Removing the finalizer by hand would leave behind whatever was made for those objects outside "
        "the namespace, such as volumes, cloud resources and cluster-wide objects.",
        gist="its namespace is stuck terminating",
        began=namespace.deleted,
        next_steps=[
            kubectl.show(namespace),
            # The kind is text from the cluster, and must not be read as a flag.
            *(Command(["kubectl", "get", "-n", namespace.name, "--", each]) for each in orphans or remaining),
        ],
        home=namespace.name,
    )


def _has_operator(crd: str, namespace: str, snapshot: Snapshot, settings: CheckSettings) -> bool:
    return any(
        csv.watches(namespace) and not csv.terminating
        for place in settings.scope.lists
        for csv in indexed(snapshot, CSV, place, lambda csv: csv.owned_crds, complete=True)[crd]
    )
