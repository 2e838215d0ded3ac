"""What a pod's status, its Events and its node say is wrong with it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from repair.checks.check import may
from repair.checks.pods import context
from repair.checks.pods.containers import STARTING, why_ending, why_not_ready
from repair.checks.pods.failure import FailingPod
from repair.checks.pods.loops import RECENT, keeps_restarting, losing_readiness_since
from repair.checks.pods.probes import failures_of, probe_fails
from repair.model.events import Event
from repair.model.locks import ConfigMap
from repair.model.network import NetworkPolicy
from repair.model.snapshot import Snapshot
from repair.model.times import brief
from repair.model.words import some
from repair.model.workloads import Node, Pod
from repair.olm.messages import quoted
from repair.olm.pods import events_about

READS = may("list", Event, NetworkPolicy) + may("get", ConfigMap) + context.READS


def why_failing(pods: Sequence[Pod], snapshot: Snapshot, outages: Sequence[datetime] = ()) -> FailingPod | None:
    """The main reason among the pods of one workload. One that has ended counts only if it is the last."""
    reasons = (why for pod in _live(pods) or pods[-1:] for why in _reasons(pod, outages, snapshot))
    return _in_context(min(reasons, key=lambda why: (why.normal_at_first, why.loop is None), default=None), snapshot)


def why_looping(pods: Sequence[Pod], snapshot: Snapshot, outages: Sequence[datetime] = ()) -> FailingPod | None:
    """For pods that are all ready just now."""
    return _in_context(next((why for pod in _live(pods) if (why := _loop(pod, outages, snapshot))), None), snapshot)


def _in_context(why: FailingPod | None, snapshot: Snapshot) -> FailingPod | None:
    return why.with_more(evidence=context.context_of(why.pod, snapshot)) if why and why.pod else why


def _live(pods: Sequence[Pod]) -> list[Pod]:
    return [pod for pod in pods if pod.phase not in ("Failed", "Succeeded")]


def _reasons(pod: Pod, outages: Sequence[datetime], snapshot: Snapshot) -> Iterator[FailingPod]:
    due = [each for each in pod.containers if not each.done]
    if pod.gates:
        yield FailingPod(
            f"The scheduling gate {some(pod.gates)} holds it, so the scheduler has not tried any node.",
            "Find the controller that has to remove that gate, and read its log.",
            brief=f"scheduling gate {pod.gates[0]} holds its pod",
            pod=pod,
            normal_at_first=True,
            unrelated_to_olm=True,
        )
    elif pod.unschedulable:
        yield FailingPod(
            f"No node can take it: {quoted(pod.unschedulable)}.",
            "Make room on a node, or change the pod's resources, nodeSelector or tolerations.",
            brief="no node for its pod",
            pod=pod,
            unrelated_to_olm=True,
            needs_settings=True,
        )
    elif pod.phase == "Failed" and pod.reason:
        yield FailingPod(
            f"It ended as {pod.reason}: {quoted(pod.message) or 'it has no message'}.",
            "Look at the pod's node, and at the resources that it requests.",
            brief=f"its pod was {pod.reason}",
            pod=pod,
            needs_settings=True,
        )
    elif down := node_down(pod, snapshot):
        # What the pod says of its containers is from before that.
        yield down
    elif all(each.waiting in STARTING for each in due) if due else pod.phase == "Pending":
        yield _not_started(pod, snapshot)
    else:
        unready = [why_not_ready(pod, each, snapshot) for each in pod.containers if not each.ready]
        yield from filter(None, [*unready, _loop(pod, outages, snapshot)])


def _loop(pod: Pod, outages: Sequence[datetime], snapshot: Snapshot) -> FailingPod | None:
    if container := next((each for each in pod.containers if keeps_restarting(pod, each, snapshot.now)), None):
        return why_ending(pod, container, snapshot)
    since = losing_readiness_since(pod, outages, snapshot)
    if since is None:
        return None
    why = FailingPod("Its readiness is flapping.", "Read the pod's Events and its log.", pod=pod)
    if probed := [(each, probe) for each in pod.containers if (probe := each.probes.get("readiness"))]:
        container, probe = max(probed, key=lambda each: len(failures_of(pod, each[0], each[1], snapshot)))
        why = probe_fails(pod, container, probe, snapshot)
    why = why.with_more(f"It has lost readiness three times or more in {brief(RECENT)}.")
    return replace(why, brief="its readiness is flapping", loop=since)


def node_down(pod: Pod, snapshot: Snapshot) -> FailingPod | None:
    if pod.ready or not pod.node or pod.ended:
        return None
    node = snapshot.get(Node, None, pod.node, optional=True)
    if not (node.not_ready if node else pod.marked_not_ready):
        return None
    said = quoted(node.message) or "it gives no reason" if node else "only its containers still say that they are ready"
    return FailingPod(
        f"Its node {pod.node} is not ready: {said}.",
        f"Bring node {pod.node} back, or drain it. The pod's log will not show the cause.",
        brief=f"node {pod.node} is not ready",
        pod=pod,
        unrelated_to_olm=True,
    )


def _not_started(pod: Pod, snapshot: Snapshot) -> FailingPod:
    """A volume or a network that cannot be set up shows only in Events, and Secrets are never read."""
    waiting = next((each.waiting for each in pod.containers if each.waiting), pod.phase)
    summary = f"Its containers are never created ({waiting})."
    advice = "Read the pod's Events, which say what the node waits for."
    maps = [name for kind, name in pod.mounts if kind == "ConfigMap"]
    if gone := [name for name in maps if snapshot.is_gone(ConfigMap, pod.namespace, name)]:
        summary = f"It mounts ConfigMap {', '.join(gone)}, which does not exist."
        advice = f"Create that ConfigMap in namespace {pod.namespace}."
    elif warnings := [each for each in events_about(pod, snapshot) if each.warning]:
        summary = f"{summary} An Event says {warnings[-1].reason}: {quoted(warnings[-1].message)}."
        advice = "Fix what the message names."
    elif secrets := sorted({name for kind, name in pod.mounts if kind == "Secret"}):
        advice = f"Make sure that Secret {', '.join(secrets)} exists, since the pod mounts it. {advice}"
    return FailingPod(summary, advice, brief="its pod does not start", pod=pod, normal_at_first=True)
