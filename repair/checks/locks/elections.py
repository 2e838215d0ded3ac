"""Leader elections: Leases, and the older record in an annotation on a ConfigMap or Endpoints."""

from datetime import datetime, timedelta

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.locks import holders
from repair.checks.locks.protected import PLATFORM_READS, is_platforms, is_protected
from repair.model import kubectl
from repair.model.locks import (
    AnnotatedLock,
    ConfigMap,
    ConfigMapSummary,
    Endpoints,
    EndpointsSummary,
    Lease,
    Lock,
    Record,
)
from repair.model.snapshot import Snapshot
from repair.model.times import newest, stamp
from repair.model.workloads import Pod

LOCKS = (Lease, ConfigMapSummary, EndpointsSummary)
_UNUSED_AFTER = timedelta(days=30)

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


def is_ahead(record: Record, now: datetime) -> bool:
    # `now` has whole seconds, and a holder's clock may be a little ahead.
    return record.renewed is not None and record.renewed - now > timedelta(seconds=30)


def last_write(lock: Lock, record: Record, now: datetime) -> datetime | None:
    renewed = min(record.renewed, now) if record.renewed and not is_ahead(record, now) else None
    return newest(lock.written, renewed) or lock.created


def unused(lock: Lock, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not _is_idle(lock, snapshot.now) or is_protected(lock, settings) or is_platforms(lock, snapshot):
        return None
    whole: Lock | None = lock
    if isinstance(lock, AnnotatedLock):
        view = ConfigMap if isinstance(lock, ConfigMapSummary) else Endpoints
        whole = snapshot.get(view, lock.namespace, lock.name)
    if whole is None or whole.record is None or whole.whole is None or not _is_idle(whole, snapshot.now):
        return None
    written = last_write(whole, whole.record, snapshot.now)
    return Fault(
        UNUSED,
        whole,
        "This released lock has not been used for 30 days or more.",
        [
            "It has no holder, no owner and no content",
            *([f"It was last written at {stamp(written)}"] if written else []),
        ],
        "Delete it by hand if its controller is gone.",
        began=written,
        next_steps=[kubectl.show(whole)],
        facts=whole,
    )


def _is_idle(lock: Lock, now: datetime) -> bool:
    if not (lock.record and lock.record.is_released) or lock.owners:
        return False
    written = last_write(lock, lock.record, now)
    return written is None or now - written >= _UNUSED_AFTER


def misplaced(lock: Lock, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    record = lock.record
    if lock.namespace != "default" or not (record and record.holder and record.is_election):
        return None
    if is_protected(lock, settings):
        return None
    pods = [pod for pod in holders.named_anywhere(record.holder, snapshot, [None]) if not pod.ended]
    if any(pod.namespace == lock.namespace for pod in pods):
        return None
    holders.require_whole_search(record.holder, snapshot, [None])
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


CHECKS = (
    Check((UNUSED,), LOCKS, unused),
    Check((MISPLACED,), LOCKS, misplaced),
)
