"""Restart loops and flapping readiness. Each cycle gives every condition a new time, so none shows when it began."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.model.events import Event, ProbeFailure
from repair.model.pods import ContainerStatus, Probe
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO
from repair.model.workloads import Pod
from repair.olm.pods import container_events

#: It spans the kubelet's longest back-off, with a run of five minutes on either side.
RECENT = timedelta(minutes=15)
_RESTARTS, _LOSSES = 2, 3
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 10, 300
#: The outage that the end of the pod before it caused may be recorded just after a pod's creation.
HANDOVER = timedelta(seconds=5)


class Since(NamedTuple):
    began: datetime | None
    #: False if it is only known not to have begun before that.
    dated: bool


def keeps_restarting(pod: Pod, container: ContainerStatus, now: datetime) -> bool:
    """Whether it has restarted twice lately. While it is down, the restart that is due counts as one of them."""
    if container.done or container.restarts + (not container.running and bool(container.last_exit)) < _RESTARTS:
        return False
    # The last run that ended began with the restart before the last, however many came earlier.
    began = container.last_exit.started if container.last_exit else None
    if began is None:
        return not container.running or now - (pod.created or LONG_AGO) < RECENT
    return now - began < RECENT


def restarting_since(pod: Pod, container: ContainerStatus, events: Sequence[Event], now: datetime) -> Since:
    """A pod has only the count of its restarts, so each run is taken to have been as long as the last."""
    last = container.last_exit
    ended = (last.finished if last else None) or now
    run = max(ended - last.started, timedelta(0)) if last and last.started else timedelta(0)
    pauses = sum(min(_FIRST_BACK_OFF << min(n, 5), _LONGEST_BACK_OFF) for n in range(min(container.restarts, 999)))
    span = min(container.restarts, 999) * min(run, RECENT) + timedelta(seconds=pauses)
    if pod.created and ended - pod.created <= span:
        return Since(pod.created, True)
    told = [each.first for each in events if each.reason in ("BackOff", "Killing") and now - each.last < RECENT]
    return Since(min(*told, ended), True) if told else Since(ended - span, False)


def losing_readiness_since(pod: Pod, outages: Sequence[datetime], snapshot: Snapshot) -> Since | None:
    """None unless it has lost readiness three times lately. `outages` are those of its CSV."""
    now, changed = snapshot.now, pod.readiness_changed
    if changed is None or now - changed >= RECENT:
        return None
    lately = [each for each in outages if now - each < RECENT and each - HANDOVER > (pod.created or LONG_AGO)]
    if lately and (len(lately) < _LOSSES or changed < lately[0]):
        return None
    failures = list(_probe_failures(pod, changed, snapshot))
    if not lately and sum(_losses(*each, now) for each in failures) < _LOSSES:
        return None
    # A CSV's history holds only its last three cycles, so by that alone a fast loop would stay young forever.
    told = [event.first for event, _ in failures]
    return Since(min(told + lately), True) if told else Since(pod.created, False)


def _probe_failures(pod: Pod, changed: datetime, snapshot: Snapshot) -> Iterator[tuple[Event, Probe]]:
    for container in pod.containers:
        probe, started = container.probes.get("readiness"), container.running_since
        # A pod that became ready soon after its start has had no time to lose that, and costs no read of Events.
        if probe and started and changed - started > _LOSSES * probe.period:
            for each in container_events(pod, container, snapshot, ProbeFailure):
                if probe.is_failure(each.message) and snapshot.now - each.last < RECENT:
                    yield each, probe


def _losses(event: Event, probe: Probe, now: datetime) -> int:
    """An estimate. An Event counts failed probes, and only the time that they took shows that some passed."""
    span = event.last - event.first
    share = min(1.0, (RECENT - (now - event.last)) / span) if span else 1.0
    most = int(event.count * share) // probe.threshold
    return most if span > (event.count + 1) * probe.period else min(most, 1)
