"""The locks of operator-sdk and operator-lib: an empty ConfigMap that the leader's pod owns.

A leader never looks at its lock again, so deleting a live one makes two leaders.
"""

from datetime import datetime

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.locks.holders import naming_waiters
from repair.checks.locks.protected import is_protected
from repair.checks.pods import context
from repair.model import kubectl
from repair.model.locks import ConfigMap, ConfigMapSummary, Endpoints, Lease
from repair.model.resource import Owner
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Node, Pod

_READS = may("list", ConfigMap, Pod) + may("get", ConfigMap)


OWNER_GONE = Code(
    "lock-owner-gone",
    "A dead pod holds a leader-for-life lock",
    symptom='The operator\'s log repeats "Not the leader. Waiting." and it reconciles nothing. An Evicted, Failed or '
    "Completed pod is often still listed.",
    cause="The lock lasts until its pod is deleted, and a failed pod is not deleted.",
    reads=_READS + may("get", Pod),
)
OWNERLESS = Code(
    "lock-ownerless",
    "A leader-for-life lock has no owner",
    symptom='The operator\'s log repeats "Leader lock configmap must have exactly one owner reference."',
    cause="A restore dropped the owner reference, so nothing will ever release the lock.",
    reads=_READS,
)
#: For elections too.
SUSPECT = Code(
    "lock-suspect",
    "A lock may be stale, but its holder may still run",
    symptom='The operator\'s log repeats "Not the leader. Waiting." or stops at "attempting to acquire leader '
    'lease", and it reconciles nothing.',
    cause="The lock has several owners, or its pod is terminating, on a node that is not Ready, or replaced under the "
    "same name. Or an election is not renewed, but has a live owner or has not expired.",
    remedy="Make sure that the old leader has stopped, for example that its node is off. Then delete the lock.",
    reads=may("list", ConfigMap, Endpoints, Lease) + may("get", ConfigMap, Pod) + context.READS,
)


def owner_gone(lock: ConfigMapSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    owner = lock.leader
    if owner is None or len(lock.owners) > 1 or is_protected(lock, settings):
        return None
    pod = snapshot.get(Pod, lock.namespace, owner.name)
    # A Job's pod that has ended is no dead leader. Its lock may be what keeps the work from being done twice.
    is_dead = pod is None or (pod.uid == owner.uid and pod.ended and not pod.runs_to_completion)
    if not (whole := is_dead and _empty(lock, snapshot)):
        return None
    state = f"is {pod.phase}{f' ({pod.reason})' if pod.reason else ''}" if pod else "no longer exists"
    fault = Fault(
        OWNER_GONE,
        whole,
        f"Its owner, pod {owner.name}, {state}, so no other pod can become the leader.",
        [f"Pod {owner.name} {state}{', and none of its containers runs' if pod else ''}", "The ConfigMap has no data"],
        f"Delete the lock of pod {owner.name}.",
        involves=[pod] if pod else [],
        facts=whole,
    )
    return naming_waiters(fault, owner.name, pod, snapshot)


def suspect(lock: ConfigMapSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    owner = lock.leader
    if owner is None or is_protected(lock, settings):
        return None
    pod = snapshot.get(Pod, lock.namespace, owner.name)
    doubt, since = _doubt(lock, owner, pod, snapshot)
    if not doubt or _empty(lock, snapshot) is None:
        return None
    fault = Fault(
        SUSPECT,
        lock,
        f"The lock may be stale, but deleting it could make two leaders: {doubt}.",
        [
            *(f"It is owned by {ref.kind} {ref.name} (uid {ref.uid})" for ref in lock.owners),
            *(context.context_of(pod, snapshot) if pod else ()),
        ],
        SUSPECT.remedy,
        began=newest(lock.created, since),
        next_steps=[kubectl.command("get", Pod.KIND, lock.namespace, owner.name, "-o", "wide")],
    )
    return naming_waiters(fault, owner.name, pod, snapshot)


def _doubt(lock: ConfigMapSummary, owner: Owner, pod: Pod | None, snapshot: Snapshot) -> tuple[str, datetime | None]:
    if len(lock.owners) > 1:
        return f"it has {len(lock.owners)} owners", None
    if pod is None or (pod.uid == owner.uid and pod.ended):
        return "", None
    if pod.uid != owner.uid:
        return f"pod {pod.name} is not the one that took it, yet leads under the same name", pod.created
    if pod.deleting:
        return f"pod {pod.name} is terminating", pod.deleted
    if pod.phase in ("Failed", "Succeeded"):
        return f"pod {pod.name} is {pod.phase}, yet a container of it is reported running", pod.changed
    node = snapshot.get(Node, None, pod.node)
    if node and node.not_ready:
        return f"pod {pod.name} is on node {node.name}, which is not Ready", node.changed
    return "", None


def ownerless(lock: ConfigMapSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    is_ownerless = lock.is_for_life and lock.name.endswith("-lock") and not lock.owners
    if not is_ownerless or is_protected(lock, settings) or not (whole := _empty(lock, snapshot)):
        return None
    fault = Fault(
        OWNERLESS,
        whole,
        "The lock has no owner, so nothing will ever release it.",
        ["The ConfigMap has no data, no owner and no leader annotation"],
        "Restart the operator's pods, so that none of them can be leading. The lock can then be deleted.",
        began=newest(whole.created, whole.written),
        next_steps=[kubectl.listing(Pod.KIND, lock.namespace)],
        facts=whole,
    )
    return naming_waiters(fault, "", None, snapshot)


def _empty(lock: ConfigMapSummary, snapshot: Snapshot) -> ConfigMap | None:
    """The whole object, if it has no data and is still the version that was judged."""
    whole = snapshot.get(ConfigMap, lock.namespace, lock.name)
    same = whole and (whole.uid, whole.owners, whole.leader_annotation) == (lock.uid, lock.owners, None)
    return whole if whole and same and whole.manifest else None
