"""Leader elections whose holder no longer renews them."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.locks import holders
from repair.checks.locks.elections import LOCKS, is_ahead, last_write
from repair.checks.locks.protected import PLATFORM_READS, is_platforms, is_protected
from repair.checks.locks.suspect import SUSPECT
from repair.checks.locks.waiters import naming_waiters
from repair.model import kubectl
from repair.model.locks import LONG_DURATION, Lock, Record
from repair.model.resource import Owner
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import brief, stamp
from repair.model.workloads import Pod

#: A holder that wrote this recently is at work, whatever `--min-age` says.
_STILL_RENEWING = timedelta(minutes=1)

ABANDONED = Code(
    "lock-abandoned",
    "A leader election is held by a holder that is gone",
    symptom='The operator\'s log stops at "attempting to acquire leader lease", or repeats "lock is held by ... and '
    'has not yet expired".',
    cause="The holder died without releasing the lock. A rival normally takes it when it expires, but not while a "
    "very long duration runs, and fabric8 not while renewTime is in the future.",
    reads=may("list", *LOCKS, Pod) + may("get", Pod) + PLATFORM_READS,
)


class _Search(NamedTuple):
    """What the pods show of a holder that is none of the live ones."""

    evidence: str
    #: It is a pod, and that pod no longer runs. Without this, it was merely not found.
    proved_gone: bool = False
    pod: Pod | None = None


def examine(lock: Lock, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    record, now = lock.record, snapshot.now
    if not (record and record.holder and record.is_election):
        return None
    written = last_write(lock, record, now)
    quiet = now - written if written else timedelta.max
    expired = quiet.total_seconds() >= (record.duration or 0)
    silent, blocking = quiet >= settings.lease_ttl, _why_it_blocks(record, now)
    if not (silent or blocking) or is_protected(lock, settings):
        return None
    if not blocking and is_platforms(lock, snapshot):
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
    )
    try:
        search = _search(record.holder, lock.namespace, timed_out, snapshot, settings)
        owner = _live_owner(lock, snapshot) if search else None
    except Unknown as gap:
        if not timed_out:
            raise
        return replace(fault, summary=f"Its holder {record.holder} has gone silent.", unknown=gap)
    if search is None:
        return None
    fault = replace(fault, evidence=[*fault.evidence, search.evidence])
    if blocking:
        fault = naming_waiters(fault, holders.pod_name(record.holder), search.pod, snapshot)
    if not (timed_out or search.proved_gone):
        if quiet < max(settings.min_age, _STILL_RENEWING) or (expired and not is_ahead(record, now)):
            return None
        return _suspect(fault, f"{blocking or 'it has not expired'}, and nothing shows that {record.holder} is gone")
    # Its owner may be the holder under a name that is not recognised, or may keep the lock on purpose.
    if owner:
        return _suspect(fault, f"its owner, {owner.kind} {owner.name}, may still need it")
    return replace(fault, facts=lock)


def _search(holder: str, here: str, timed_out: bool, snapshot: Snapshot, settings: CheckSettings) -> _Search | None:
    """None if a live pod may be the holder."""
    home = holders.home(holder) or here
    pods = holders.possible(holder, here, snapshot)
    if home != here and not holders.alive(pods):
        pods += holders.possible(holder, home, snapshot)
    if holders.alive(pods):
        return None
    # A namesake that has ended in another namespace proves nothing about this holder.
    ended = next((pod for pod in pods if holders.is_pod(holder, pod) and pod.namespace == home), None)
    waiting = holders.replacement(holder, home, snapshot)
    # The proof of a vanished pod is that it is nowhere, so --namespace must not narrow that search.
    namespaces = (None,) if waiting and not (ended or timed_out) else settings.scope.lists
    if holders.alive(holders.named_anywhere(holder, snapshot, namespaces)):
        return None
    # Where the holder is known to belong here, the proof does not rest on the other namespaces.
    if not (ended or (waiting and timed_out)):
        holders.require_whole_search(holder, snapshot, namespaces)
    if ended:
        return _Search(f"Pod {ended.full_name} is {ended.phase}", True, ended)
    if waiting:
        name = holders.pod_name(holder)
        return _Search(f"Pod {home}/{name} no longer exists, and pod {waiting.name} has replaced it", True)
    searched = f" in {', '.join(settings.scope.namespaces)}" if settings.scope.namespaces else ""
    return _Search(f"No live pod{searched} matches the holder")


def _live_owner(lock: Lock, snapshot: Snapshot) -> Owner | None:
    """Only a pod can end and still exist. Were any other owner gone, the garbage collector would take the lock."""
    for owner in lock.owners:
        if owner.kind != "Pod":
            return owner
        pod = snapshot.get(Pod, lock.namespace, owner.name)
        if pod and not pod.ended:
            return owner
    return None


def _suspect(fault: Fault, doubt: str) -> Fault:
    summary = f"The lock is not being renewed, but releasing it could make two leaders: {doubt}."
    return replace(fault, code=SUSPECT, summary=summary, advice=SUSPECT.remedy)


def _why_it_blocks(record: Record, now: datetime) -> str:
    if record.duration and record.duration > LONG_DURATION:
        return f"its duration is {record.duration} seconds"
    if record.renewed and is_ahead(record, now):
        return f"its renewTime is {brief(record.renewed - now)} in the future"
    return ""


CHECKS = (Check((ABANDONED, SUSPECT), LOCKS, examine),)
