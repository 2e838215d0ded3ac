"""Operators that are ready, and do nothing because none of their pods leads.

It reads only lists that a scan has anyway, so a healthy operator costs no request.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.locks.holders import Holder
from repair.checks.locks.protected import is_protected
from repair.model import kubectl
from repair.model.grouping import grouped
from repair.model.locks import LOCKS, AnnotatedLock, ConfigMap, ConfigMapSummary, Lease, Lock
from repair.model.olm.csv import CSV
from repair.model.olm_v1 import owning_extension
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO, newest, stamp
from repair.model.words import some
from repair.model.workloads import Deployment, Pod
from repair.olm.indexes import indexed, memoized
from repair.olm.pods import pods_of
from repair.olm.running_copies import RunningCopy

#: How long a lock may be overdue and still count as renewed. Saved files are written over many minutes.
_OVERDUE, _OVERDUE_IN_FILES = timedelta(seconds=30), timedelta(minutes=30)
#: How long a ready pod may take to lead, beyond the lock's duration. Without the right to, it will never lead.
_TAKEOVER, _TAKEOVER_WITHOUT_RIGHTS = timedelta(minutes=5), timedelta(seconds=30)
#: A pod's name is cut to fit 63 characters, and keeps at least this much of its Deployment's.
_KEPT = 46

_GRANT = (
    "Its CSV grants no right to Leases. Grant its service account get, create and update on leases in the API group "
    "coordination.k8s.io, with a Role in its namespace, and tell its publisher. If it no longer uses "
    "leader election, delete the old lock."
)
_READ_THE_LOG = (
    "Read its log, to see why it cannot take or renew the lock. Restart its pod if the log shows nothing. If the "
    "operator no longer uses that lock, delete it."
)

NOT_LEADING = Code(
    "operator-not-leading",
    "An operator is ready, but none of its pods is the leader",
    symptom='The CSV is Succeeded and nothing is reconciled. The log repeats "error retrieving resource lock", often '
    'with "leases.coordination.k8s.io ... is forbidden".',
    cause="Usually a new version uses a Lease, and its CSV grants no right to Leases. A release does not help.",
    remedy="Read the operator's log. If Leases are forbidden, grant it get, create and update on them.",
    reads=may("list", Deployment, Pod, CSV, *LOCKS) + may("get", ConfigMap),
)


class _Held(NamedTuple):
    lock: Lock
    holder: Holder
    expired: bool

    @property
    def workload(self) -> str:
        return (self.holder.deployment or self.holder.name)[:_KEPT]


def examine(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not (deployment.complete and (deployment.owner or owning_extension(deployment))):
        return None
    namespace, by_workload = deployment.namespace, _by_workload(deployment.namespace, settings, snapshot)
    its = by_workload.get(deployment.name[:_KEPT], [])
    # A holder that is no Deployment's pod could be this operator under another name.
    if not all(each.expired for each in its) or None in by_workload:
        return None
    copies = [RunningCopy(deployment, each, snapshot) for each in deployment.containers]
    elects = max((each.elects for each in copies if each.elects is not None), default=None)
    # A Lease that was never renewed may be a mutex, which says nothing of an election.
    elections = [each for each in its if elects or not isinstance(each.lock, Lease) or each.lock.record.is_election]
    last = max(elections, key=lambda each: each.lock.last_write(snapshot.now) or LONG_AGO, default=None)
    if elects is False or not (elects or last):
        return None
    csv = snapshot.get(CSV, namespace, deployment.owner, optional=not snapshot.live)
    lacks_rights = csv is not None and csv.grants_leases is False
    pods = pods_of(deployment, snapshot)
    if not pods or any(each.lock and each.lock.namespace != namespace for each in copies):
        return None
    written = last.lock.last_write(snapshot.now) if last else None
    held_by_this_version = last and any(last.holder.name.startswith(each.name[:-5]) for each in pods)
    # An old lock alone proves nothing, since this version may have no election. But libraries have moved from
    # annotations to Leases, and an upgrade can bring that without the right to them.
    lost_in_the_upgrade = (
        lacks_rights
        and (csv and last and not isinstance(last.lock, Lease))
        and (written or LONG_AGO) >= (csv.created or snapshot.now) - timedelta(hours=1)
    )
    should_lead = lost_in_the_upgrade or (elects and (last or lacks_rights))
    if not held_by_this_version and (not should_lead or _may_be_standby(deployment, by_workload, snapshot)):
        return None
    began = newest(written, min(each.readiness_changed or each.created or LONG_AGO for each in pods))
    duration = last.lock.record.duration if last and last.lock.record else 0
    takeover = _TAKEOVER_WITHOUT_RIGHTS if lacks_rights else _TAKEOVER
    if (snapshot.now - (began or LONG_AGO) - takeover).total_seconds() < (duration or 0):
        return None
    # A new version that may use Leases can have its lock's namespace compiled in, so --namespace proves nothing.
    anywhere = not (held_by_this_version or lacks_rights)
    places = (None,) if anywhere else settings.scope.lists
    if any(pod.name in _leaders(place, snapshot) for place in places for pod in pods):
        return None
    if anywhere and (gap := snapshot.gap(Lease, None)):
        raise gap
    # The lock that it has moved to may be of a kind that was not saved.
    for view in (ConfigMapSummary, *(() if lacks_rights and held_by_this_version else (Lease,))):
        snapshot.require(view, namespace)
    summary = f"Its leader election {last.lock} has expired" if last else "It has leader election on, and holds no lock"
    return Fault(
        NOT_LEADING,
        deployment,
        f"It is ready, but none of its pods leads, so it does nothing. {summary}.",
        [
            *(
                [f"{last.lock} was last written at {stamp(written)}, for {last.holder.name}"]
                if last and written
                else []
            ),
            f"No lock is being renewed by {some([each.name for each in pods])}",
            *([f"{csv} grants no right to Leases"] if lacks_rights else []),
        ],
        _GRANT if lacks_rights else _READ_THE_LOG,
        gist="no pod leads, and it has no right to Leases" if lacks_rights else "it is ready, but no pod leads",
        began=began,
        next_steps=[kubectl.logs(namespace, f"deployment/{deployment.name}", "--tail=100")],
        explains=[
            symptoms.operator(namespace, deployment.owner),
            symptoms.workload(namespace, deployment.name),
            *(each.lock for each in its),
        ],
    )


def _may_be_standby(deployment: Deployment, by_workload: dict[str | None, list[_Held]], snapshot: Snapshot) -> bool:
    """Another Deployment of the same image leads, and the two may share that lock."""
    twins = indexed(snapshot, Deployment, deployment.namespace, lambda each: [_images(each)])[_images(deployment)]
    return any(not held.expired for twin in twins for held in by_workload.get(twin.name[:_KEPT], ()))


def _images(deployment: Deployment) -> frozenset[str]:
    return frozenset(each.image for each in deployment.containers)


@memoized
def _leaders(namespace: str | None, snapshot: Snapshot) -> set[str]:
    """The pods that renew a lock there."""
    return {each.holder.name for each in _held(namespace, snapshot) if not each.expired}


@memoized
def _by_workload(namespace: str, settings: CheckSettings, snapshot: Snapshot) -> dict[str | None, list[_Held]]:
    """The locks by the Deployment that holds them. Under None, those that something else still renews."""
    names = {each.name[:_KEPT] for each in snapshot.seen(Deployment, namespace)}
    held = [each for each in _held(namespace, snapshot) if each.workload in names or not each.expired]
    return grouped(
        (each.workload if each.workload in names else None, each)
        for each in held
        if not is_protected(each.lock, settings)
    )


def _held(namespace: str | None, snapshot: Snapshot) -> Iterator[_Held]:
    now, overdue = snapshot.now, _OVERDUE if snapshot.live else _OVERDUE_IN_FILES
    for lock in (each for view in LOCKS for each in snapshot.seen(view, namespace, optional=not snapshot.live)):
        record = lock.record
        if isinstance(lock, AnnotatedLock) and lock.leader:
            yield _Held(lock, Holder(lock.leader.name, snapshot), expired=False)
        elif record and record.holder and record.duration:
            quiet = now - (lock.last_write(now) or LONG_AGO) - overdue
            expired = quiet.total_seconds() > record.duration and not record.is_ahead(now)
            yield _Held(lock, Holder(record.holder, snapshot), expired)
