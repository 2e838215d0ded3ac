"""CSVs that do not reach Succeeded, or do not stay there, for no reason that another check knows."""

from dataclasses import replace
from datetime import datetime, timedelta

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.csv_faults import on_csv
from repair.checks.installs.csv_explanations import NAMES_TAKEN, explain_csv
from repair.checks.pods.loops import HANDOVER, RECENT
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.command import Hint
from repair.model.crds import CRD
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.rbac import ClusterRoleBinding, RoleBinding, ServiceAccount
from repair.model.snapshot import Snapshot, unless_unknown
from repair.model.times import brief, newest
from repair.model.workloads import Deployment, Pod
from repair.olm.deployments import deployments_of
from repair.olm.pods import pods_of
from repair.olm.replacement_chains import Chains, seen_chains
from repair.olm.victims import blocked_by, is_upgrade

_STUCK = ("Pending", "InstallReady", "Installing", "Replacing", "Failed")
_LOOK_AT_PODS = "Look at the operator's pods and their logs."
_FIND_WHO_UNDOES = "Find what keeps undoing OLM's work on the object that the message names, such as a GitOps tool."
#: A CSV is flapping if it has left Succeeded this often lately, and has not been stable for that long since.
_FLAPS, _STABLE = 3, timedelta(minutes=2)

STUCK = Code(
    "csv-stuck",
    "A CSV does not reach Succeeded, or does not stay there",
    symptom='The CSV stays Pending, Installing, Replacing or Failed, with RequirementsNotMet, "CRD version not '
    'served", "already exists", InstallCheckFailed or "install timeout". Or it is flapping between phases.',
    cause="It lacks a CRD, an API or a right, its Deployment is not ready, an older CSV blocks it, an object lacks the "
    "label olm.managed, or a certificate has expired.",
    remedy="Supply what the finding says is missing, or remove what is in the way. OLM then continues by itself.",
    reads=may("list", CSV, Subscription, InstallPlan, OperatorGroup, Deployment, Pod, CRD)
    + may("get", CRD, ClusterRoleBinding, RoleBinding, ServiceAccount),
)


def examine(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = csv.namespace
    if csv.phase not in _STUCK and len(csv.departures) < _FLAPS:
        return None
    chains = seen_chains(snapshot, namespace)
    if successors := chains.successors(csv):
        return _not_collected(csv, chains, snapshot, settings) or _blocks_successor(
            csv, successors[0], snapshot, settings
        )
    if csv.phase == "Replacing":
        # Its successor may be among the CSVs that were not saved.
        snapshot.require(CSV, namespace)
    return _flapping(csv, snapshot, settings) or _unsettled(csv, snapshot, settings)


def _unsettled(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    # Every healthy install passes through these phases.
    if csv.phase not in _STUCK or is_young(csv.unsettled_since, snapshot, settings):
        return None
    # Between two failures, its message says only that OLM tries again.
    failure = next((each for each in reversed(csv.failures) if each and each != "install timeout"), "")
    message = (failure if not csv.dated else "") or csv.message or csv.reason or "OLM gives no reason"
    flapping = [] if csv.dated else ["It is flapping between phases, and OLM's history of it shows no success"]
    return _stuck(csv, f"stuck in {csv.phase}", explain_csv(csv, message, _LOOK_AT_PODS, snapshot), flapping, snapshot)


def _flapping(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """It is Succeeded for a moment each time, and only its history says what ends that."""
    now = snapshot.now
    flaps = [each for each in csv.departures if now - each.time < RECENT]
    if len(flaps) < _FLAPS or csv.terminating or now - (csv.changed or now) > _STABLE:
        return None
    if any(each.is_outage for each in flaps) and (
        steady := unless_unknown(lambda: _pods_steady_since(csv, snapshot), None)
    ):
        # A pod that comes and goes, as in each drain of a node, is for the check of pods.
        flaps = [each for each in flaps if not each.is_outage or each.time > steady + HANDOVER]
    if len(flaps) < _FLAPS or is_young(csv.created, snapshot, settings):
        return None
    last = flaps[-1]
    cause = explain_csv(
        csv, last.message or last.reason, _LOOK_AT_PODS if last.is_outage else _FIND_WHO_UNDOES, snapshot
    )
    seen = f"It has left Succeeded {len(flaps)} times in {brief(now - flaps[0].time)}, last with {last.reason}"
    # It has overwritten the record of when that began.
    return replace(_stuck(csv, "flapping", cause, [seen], snapshot), began=csv.created, dated=False)


def _pods_steady_since(csv: CSV, snapshot: Snapshot) -> datetime | None:
    """None if no pod is seen."""
    pods = [pod for each in deployments_of(csv, snapshot) for pod in pods_of(each, snapshot)]
    return newest(*(newest(pod.created, pod.readiness_changed) if pod.ready else snapshot.now for pod in pods))


def _blocks_successor(old: CSV, new: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """A new CSV waits in silence until the old one is Replacing, which only a Succeeded one becomes."""
    waits = old.phase != "Replacing" and new.phase == "Pending" and not (new.is_held or _lacks_something(new, snapshot))
    if not (fault := waits and _unsettled(old, snapshot, settings)):
        return None
    remove_old = (
        f"Delete CSV {old.name}, and OLM installs {new.name} without it. The operator does not run in between, but "
        "its CRDs and their objects stay."
    )
    return replace(
        fault,
        summary=f"{fault.summary} CSV {new.name}, which replaces it, waits for it.",
        advice=remove_old if old.unserved else f"{fault.advice} If it cannot succeed again: {remove_old}",
        blocks=blocked_by(new, snapshot),
        explains=[symptoms.stuck(new.namespace, new.name), symptoms.mid_upgrade(new.namespace)],
    )


def _lacks_something(new: CSV, snapshot: Snapshot) -> bool:
    """A plan creates the CSV first. What it lacked until the later steps stays in its status while it waits."""
    if any(each.kind != "ServiceAccount" and "installed alongside" not in each.message for each in new.unmet):
        return True
    plans = snapshot.seen(InstallPlan, new.namespace, optional=True) if new.unmet else ()
    return bool(new.unmet) and not any(each.complete and new.name in each.bundles for each in plans)


def _not_collected(csv: CSV, chains: Chains, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """OLM deletes only the oldest CSV of a chain, and only once the very next one has succeeded."""
    if chains.predecessor(csv):
        return None
    chain = [csv]
    while len(successors := chains.successors(chain[-1])) == 1:
        chain += successors
    *old, head = chain
    # Where the chain forks, no CSV is the newest.
    has_succeeded = not successors and head.phase == "Succeeded" and not head.terminating
    are_left = all(each.phase in _STUCK and not each.terminating for each in old)
    if not (has_succeeded and are_left) or is_young(head.changed, snapshot, settings):
        return None
    names = ", ".join(each.name for each in old)
    return Fault(
        STUCK,
        csv,
        f"OLM does not remove {names}, although the newest CSV, {head.name}, has succeeded.",
        [
            *(f"CSV {each.name} is {each.phase}" for each in old),
            "OLM deletes an old CSV only while it is Replacing, and its direct successor is Succeeded",
        ],
        f"Delete {names}, in that order. The operator keeps running as {head.name}.",
        gist=f"old CSVs stay: {names}",
        began=head.changed,
        blocks=blocked_by(head, snapshot),
        next_steps=[kubectl.listing(CSV.KIND, csv.namespace)],
        explains=[symptoms.mid_upgrade(csv.namespace), *(symptoms.operator(csv.namespace, each.name) for each in old)],
        explained_by=[symptoms.every_csv(csv.namespace), *(symptoms.csv(each.namespace, each.name) for each in chain)],
    )


def _stuck(csv: CSV, how: str, cause: Cause, seen: list[str], snapshot: Snapshot) -> Fault:
    namespace, upgrade = csv.namespace, is_upgrade(csv, snapshot)
    unready = [symptoms.not_ready(namespace, csv.name), *(symptoms.workload(namespace, n) for n in csv.deployments)]
    cause = replace(
        cause,
        summary=f"It is {how}. {cause.summary}",
        evidence=[
            *([f"{csv.reason}: {csv.message}"] if csv.reason else []),
            *(f"Unmet requirement: {each}" for each in csv.unmet),
            *([f"CSV {csv.replaces}, which it replaces, is still there"] if upgrade else []),
            *seen,
            *cause.evidence,
        ],
        brief=f"CSV is {how}: {cause.brief}",
    )
    # A plan waits for each of its CRDs to be served, and gives no message.
    plans = snapshot.seen(InstallPlan, namespace, optional=True) if cause.code == NAMES_TAKEN else ()
    return replace(
        on_csv(STUCK, csv, cause, snapshot),
        hints=[*cause.hints, *([_retry(csv)] if csv.reason == "InstallComponentFailedNoRetry" else [])],
        explains=[
            *([symptoms.mid_upgrade(namespace)] if upgrade or csv.phase == "Replacing" else []),
            *(symptoms.plan(namespace, each.name) for each in plans if csv.name in each.bundles and not each.error),
        ],
        explained_by=[
            symptoms.csv(namespace, csv.name),
            symptoms.stuck(namespace, csv.name),
            symptoms.every_csv(namespace),
            *(() if csv.unmet else unready),
        ],
    )


def _retry(csv: CSV) -> Hint:
    """OLM does this itself only when it sees an RBAC object change, and it watches only those that it made."""
    flags = (
        "--subresource=status",
        "--type=merge",
        "-p",
        '{"status":{"phase":"Pending","reason":"RequirementsUnknown"}}',
    )
    return Hint(
        "If the CSV stays Failed after that", [kubectl.command("patch", csv.KIND, csv.namespace, csv.name, *flags)]
    )
