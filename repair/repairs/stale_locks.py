"""Releases or deletes a leader lock that nobody holds any more."""

import json
import re
from datetime import datetime

from repair.checks.check import may
from repair.checks.locks.elections import ABANDONED, UNUSED
from repair.checks.locks.leader_for_life import OWNER_GONE, OWNERLESS
from repair.model.change import Change, delete, patch
from repair.model.fields import Json
from repair.model.locks import FABRIC8_DURATION, LEADER, LOCKS, AnnotatedLock, ConfigMap, Lease, Lock
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import LONG_AGO, newest, stamp
from repair.model.workloads import Pod
from repair.olm.indexes import memoized
from repair.repairs.repair import Context, Refused, Repair, Steps, Why

_SAYS_LOCK = re.compile(r"(^|[-.])(lock|leader|election|leaderelection)([-.]|$)")


class LockKept(Why):
    MAY_LEAD = "pod {pod} is older than it, and may lead"
    MAY_BE_NO_LOCK = "its name does not say that it is a lock"


def release(lock: Lock, context: Context) -> Steps:
    _require_last_write(lock)
    return Steps([_release(lock, context.snapshot.now)], aim=lock.record and lock.record.holder)


def delete_with_its_owner_gone(lock: ConfigMap, context: Context) -> Steps:
    return Steps([delete(lock)], aim=lock.owners[0].uid)


def delete_ownerless(lock: ConfigMap, context: Context) -> Steps:
    oldest = _oldest_live_pod(lock.namespace, context.snapshot)
    # A restore gives it a new creation time, and can keep the old times of its writes.
    if oldest and (oldest.created or LONG_AGO) <= (newest(lock.created, lock.written) or LONG_AGO):
        raise Refused(LockKept.MAY_LEAD, pod=oldest.name)
    return Steps([delete(lock)], "Delete the lock, which is older than every running pod.")


def delete_unused(lock: Lock, context: Context) -> Steps:
    _require_last_write(lock)
    if isinstance(lock, ConfigMap) and not _SAYS_LOCK.search(lock.name):
        raise Refused(LockKept.MAY_BE_NO_LOCK)
    return Steps([delete(lock)], "Delete the lock.")


def _require_last_write(lock: Lock) -> None:
    """Some clients write local time, so renewTime alone can make a live lease look hours old."""
    if lock.written is None:
        raise Unknown("it has no managedFields, so its last write is not known", lock.KIND)


@memoized
def _oldest_live_pod(namespace: str, snapshot: Snapshot) -> Pod | None:
    live = (pod for pod in snapshot.list(Pod, namespace) if not pod.ended)
    return min(live, key=lambda pod: pod.created or LONG_AGO, default=None)


def _release(lock: Lock, now: datetime) -> Change:
    """Some clients crash on a null field or a missing annotation, so every field keeps a value."""

    def released(moment: str, duration: Json) -> Json:
        return {"holderIdentity": "", **duration, "acquireTime": moment, "renewTime": moment}

    if isinstance(lock, Lease):
        return patch(lock, "spec", lock.spec, released(stamp(now, "microseconds"), {"leaseDurationSeconds": 1}))
    assert isinstance(lock, AnnotatedLock) and lock.leader_annotation
    old = json.loads(lock.leader_annotation)
    if FABRIC8_DURATION in old and "leaseDurationSeconds" not in old:
        # fabric8 reads back only its own spelling, and only times with six decimals.
        new = released(
            stamp(now, "microseconds"), {FABRIC8_DURATION: "PT1S" if isinstance(old[FABRIC8_DURATION], str) else 1}
        )
    else:
        new = released(stamp(now), {"leaseDurationSeconds": 1})
    record = json.dumps(old | new, separators=(",", ":"))
    return patch(lock, "metadata.annotations", {LEADER: lock.leader_annotation}, {LEADER: record})


REPAIRS = (
    Repair(
        OWNER_GONE,
        delete_with_its_owner_gone,
        remedy="Deletes the empty *-lock ConfigMap when its owner has ended with no container running, or does not "
        "exist.",
        risk="Low. The waiting pod becomes the leader.",
        writes=may("delete", ConfigMap),
        default=True,
    ),
    Repair(
        OWNERLESS,
        delete_ownerless,
        remedy="Deletes the empty *-lock ConfigMap, unless a live pod in the namespace is older than its last write.",
        risk="Something other than an operator may keep an empty ConfigMap of such a name as a flag.",
        writes=may("delete", ConfigMap),
    ),
    Repair(
        ABANDONED,
        release,
        remedy="Releases it as client-go does, once it has expired and is unchanged for --lease-ttl. If it blocks, "
        "--min-age is enough once the holder's pod has ended or been replaced. A lock whose owner exists is never "
        "released.",
        risk="Low. A holder that still ran would have written the lock, and it can take it again.",
        writes=may("patch", *LOCKS),
        default=True,
    ),
    Repair(
        UNUSED,
        delete_unused,
        remedy="Deletes the lock, if it has no owner and holds nothing else.",
        risk="A controller with no right to create its lock would never lead again.",
        writes=may("delete", *LOCKS),
    ),
)
