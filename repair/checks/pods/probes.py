"""Probes that fail, as the kubelet's Events show them."""

from repair.checks.pods.failure import FailingPod
from repair.checks.pods.loops import RECENT
from repair.checks.pods.policies import with_policy
from repair.model.events import Event
from repair.model.pods import ContainerStatus, Probe
from repair.model.snapshot import Snapshot
from repair.model.times import brief
from repair.model.workloads import Pod
from repair.olm.messages import quoted
from repair.olm.pods import container_events

PROBE_FAILS = "probe-fails"


def probe_fails(pod: Pod, container: ContainerStatus, probe: Probe, snapshot: Snapshot) -> FailingPod:
    advice = "Read the container's log, to see why it does not answer the probe."
    if probe.kind == "startup":
        allowed = brief(probe.period * probe.threshold)
        advice = f"It has {allowed} to start. Read its log. If it is only slow, request more CPU."
    why = FailingPod(
        f"Container {container.name} fails its {probe}.",
        advice,
        [quoted(each.message) for each in failures_of(pod, container, probe, snapshot)[-1:]],
        code=PROBE_FAILS,
        brief=f"its {probe.kind} probe fails",
        pod=pod,
        container=container,
        needs_settings=probe.kind == "startup",
    )
    return with_policy(why, pod, snapshot)


def failures_of(pod: Pod, container: ContainerStatus, probe: Probe, snapshot: Snapshot) -> list[Event]:
    return [each for each in container_events(pod, container, snapshot) if probe.is_failure(each.message)]


def killed_by(pod: Pod, container: ContainerStatus, snapshot: Snapshot) -> Probe | None:
    """A probe also fails when the container crashes by itself, so a failure counts only with a signal's exit code."""
    last = container.last_exit
    since = ((last.started if last else None) or snapshot.now) - RECENT
    signalled = last is None or last.code == 0 or last.signalled
    for event in reversed([each for each in container_events(pod, container, snapshot) if each.last > since]):
        for probe in container.probes.values():
            killed = f"failed {probe.kind} probe" in event.message
            if probe.kind != "readiness" and (killed or (signalled and probe.is_failure(event.message))):
                return probe
    return None
