"""Leader elections: Leases, and the older record in an annotation on a ConfigMap or Endpoints."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.locks.holders import Holder, alive, naming_waiters
from repair.checks.locks.leader_for_life import SUSPECT
from repair.checks.locks.protected import PLATFORM_READS, is_platforms, is_protected
from repair.model import kubectl
from repair.model.locks import LOCKS, LONG_DURATION, ConfigMap, Endpoints, Lock, Record
from repair.model.resource import Owner
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import LONG_AGO, brief, stamp
from repair.model.workloads import Pod

#: A holder that wrote this recently is at work, whatever `--min-age` says.
_STILL_RENEWING = timedelta(minutes=1)
_UNUSED_AFTER = timedelta(days=30)

ABANDONED = Code(
    "lock-abandoned",
    "A leader election is held by a holder that is gone",
    symptom='The operator\'s log stops at "attempting to acquire leader lease", or repeats "lock is held by ... and '
    'has not yet expired".',
    cause="The holder died without releasing the lock. A very long duration, or with fabric8 a renewTime in the "
    "future, keeps others from taking it.",
    reads=may("list", *LOCKS, Pod) + may("get", Pod) + PLATFORM_READS,
)
UNUSED = Code(
    "lock-unused",
    "A released leader election has not been used for 30 days",
    symptom="Old Leases and ConfigMaps with no holder pile up. They block nothing.",
    cause="Controllers do not remove their locks when they are uninstalled.",
    reads=may("list", *LOCKS) + may("get", ConfigMap, Endpoints) + PLATFORM_READS,
)
MISPLACED = Code(
    "lock-misplaced",
    "A controller keeps its lock in the default namespace",
    symptom="A second install of the controller never leads, or a lock stays behind after an uninstall.",
    cause="The controller's leader election namespace is unset or hard-coded.",
    remedy="Set the controller's leader election namespace to its own. Stop all its replicas for the change, so "
    "that two do not lead under different locks.",
    reads=may("list", *LOCKS, Pod),
)


class _Search(NamedTuple):
    """What the pods show of a holder that is none of the live ones."""

    evidence: str
    #: It is a pod, and that pod no longer runs. Without this, it was merely not found.
    proved_gone: bool = False
    pod: Pod | None = None


def abandoned(lock: Lock, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    record, now = lock.record, snapshot.now
    if not (record and record.holder and record.is_election):
        return None
    written = lock.last_write(now)
    quiet = now - written if written else timedelta.max
    expired = quiet.total_seconds() >= (record.duration or 0)
    silent, blocking = quiet >= settings.lease_ttl, _why_it_blocks(record, now)
    if not (silent or blocking) or is_protected(lock, settings) or (not blocking and is_platforms(lock, snapshot)):
        return None
    # Until it expires, a holder has no duty to renew. So silence shows nothing, however long it is.
    timed_out = silent and expired
    fault = Fault(
        ABANDONED,
        lock,
        f"Its holder {record.holder} is gone{f', and it blocks: {blocking}' if blocking else ''}.",
        [f"It was last written at {stamp(written)}"] if written else [],
        f"Release it from {record.holder}.",
        began=written,
        next_steps=[
            kubectl.command("get", lock.KIND, lock.namespace, lock.name, "--show-managed-fields", "-o", "yaml")
        ],
        # Where a ready pod cannot take it, a release would only hide that.
        explained_by=[lock],
    )
    holder = Holder(record.holder, snapshot)
    try:
        search = _search(holder, lock.namespace, timed_out, settings)
        if search is None:
            return None
        owner = _live_owner(lock, snapshot)
    except Unknown as gap:
        if not timed_out:
            raise
        return replace(fault, summary=f"Its holder {record.holder} has gone silent.", unknown=gap)
    fault = replace(fault, evidence=[*fault.evidence, search.evidence])
    if blocking:
        fault = naming_waiters(fault, holder.name, search.pod, snapshot)
    if not (timed_out or search.proved_gone):
        # It may only be slow, or a rival may take the lock by itself.
        if quiet < max(settings.min_age, _STILL_RENEWING) or (expired and not record.is_ahead(now)):
            return None
        doubt = f"{blocking or 'it has not expired'}, and nothing shows that {record.holder} is gone"
    elif owner:
        # Its owner may be the holder under a name that is not recognised, or may keep the lock on purpose.
        doubt = f"its owner, {owner.kind} {owner.name}, may still need it"
    else:
        return replace(fault, facts=lock)
    return replace(
        fault,
        code=SUSPECT,
        summary=f"The lock is not being renewed, but releasing it could make two leaders: {doubt}.",
        advice=SUSPECT.remedy,
    )


def _why_it_blocks(record: Record, now: datetime) -> str:
    if record.duration and record.duration > LONG_DURATION:
        return f"its duration is {record.duration} seconds"
    if record.renewed and record.is_ahead(now):
        return f"its renewTime is {brief(record.renewed - now)} in the future"
    return ""


def _search(holder: Holder, here: str, timed_out: bool, settings: CheckSettings) -> _Search | None:
    """None if a live pod may be the holder, or if a Job has left the lock to run its time."""
    home = holder.namespace or here
    pods = holder.possible_pods(here)
    if home != here and not alive(pods):
        pods = holder.possible_pods(home)
    if alive(pods):
        return None
    # These are all in its home. A namesake that has ended in another namespace proves nothing about this holder.
    ended = next((pod for pod in pods if holder.is_pod(pod)), None)
    # A Job may hold a long Lease on purpose, so that the next one does not run before it expires.
    if ended and ended.runs_to_completion and not timed_out:
        return None
    waiting = holder.replacement(home)
    # The proof of a vanished pod is that it is nowhere, so --namespace must not narrow that search.
    namespaces = (None,) if waiting and not (ended or timed_out) else settings.scope.lists
    if any(holder.live_namesakes(namespace) for namespace in namespaces):
        return None
    if ended:
        return _Search(f"Pod {ended.full_name} is {ended.phase}", True, ended)
    # Where the holder is known to belong here, the proof does not rest on the other namespaces.
    if not (waiting and timed_out):
        holder.require_all_namesakes(*namespaces)
    if waiting:
        return _Search(f"Pod {home}/{holder.name} no longer exists, and pod {waiting.name} has replaced it", True)
    searched = f" in {', '.join(settings.scope.namespaces)}" if settings.scope.namespaces else ""
    return _Search(f"No live pod{searched} matches the holder")


def _live_owner(lock: Lock, snapshot: Snapshot) -> Owner | None:
    """Only a pod can end and still exist. Were any other owner gone, the garbage collector would take the lock."""
    for owner in lock.owners:
        if owner.kind != "Pod" or ((pod := snapshot.get(Pod, lock.namespace, owner.name)) and not pod.ended):
            return owner
    return None


def unused(summary: Lock, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not _is_idle(summary, snapshot.now) or is_protected(summary, settings) or is_platforms(summary, snapshot):
        return None
    view = {ConfigMap.KIND: ConfigMap, Endpoints.KIND: Endpoints}.get(summary.KIND)
    lock = snapshot.get(view, summary.namespace, summary.name) if view else summary
    # Only a lock without content is kept whole.
    if not (lock and lock.manifest and _is_idle(lock, snapshot.now)):
        return None
    written = lock.last_write(snapshot.now)
    return Fault(
        UNUSED,
        lock,
        "This released lock has not been used for 30 days or more.",
        [
            "It has no holder, no owner and no content",
            *([f"It was last written at {stamp(written)}"] if written else []),
        ],
        "Delete it by hand if its controller is gone.",
        began=written,
        next_steps=[kubectl.show(lock)],
        facts=lock,
    )


def _is_idle(lock: Lock, now: datetime) -> bool:
    is_released = lock.record is not None and lock.record.is_released and not lock.owners
    return is_released and now - (lock.last_write(now) or LONG_AGO) >= _UNUSED_AFTER


def misplaced(lock: Lock, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    record = lock.record
    if (
        lock.namespace != "default"
        or not (record and record.holder and record.is_election)
        or is_protected(lock, settings)
    ):
        return None
    holder = Holder(record.holder, snapshot)
    pods = holder.live_namesakes(None)
    if any(pod.namespace == lock.namespace for pod in pods):
        return None
    holder.require_all_namesakes(None)
    if not pods:
        return None
    return Fault(
        MISPLACED,
        lock,
        f"A controller in {pods[0].namespace} keeps its lock in default, where a second install would share it.",
        [f"Its holder {record.holder} is pod {pods[0].full_name}"],
        MISPLACED.remedy,
        next_steps=[kubectl.show(pods[0])],
    )
