"""What a pod's status, its Events and its node say is wrong with it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from repair.checks.check import may
from repair.checks.pods.loops import LATELY, Since, keeps_restarting, losing_readiness_since, restarting_since
from repair.checks.pods.policies import ALLOW_API, cut_off_from_api
from repair.model import kubectl
from repair.model.command import Command
from repair.model.events import Event
from repair.model.locks import ConfigMap
from repair.model.network import NetworkPolicy
from repair.model.pods import ContainerStatus, Exit, Probe
from repair.model.snapshot import Snapshot
from repair.model.times import brief
from repair.model.words import counted
from repair.model.workloads import Node, Pod
from repair.olm.pods import events_about

READS = may("list", Pod, Event, NetworkPolicy) + may("get", ConfigMap, Node)

NO_IMAGE = (
    *("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"),
    *("RegistryUnavailable", "SignatureValidationFailed"),
)
CHECK_IMAGE = "Make sure that the image exists, and that the pull secret or the registry mirror covers it."
_STARTING = ("ContainerCreating", "PodInitializing")
_NEVER_RAN = ("StartError", "ContainerCannotRun")
#: The exit codes of a process that SIGKILL or SIGTERM has ended.
_SIGNALLED = (137, 143)
_LONGEST_QUOTE = 400


class PodFailure(NamedTuple):
    #: A few words.
    gist: str
    #: A clause that quotes the image or the reason.
    detail: str
    #: `{config}` stands for the place where the pod's settings are changed.
    advice: str
    pod: Pod | None = None
    #: The container that fails.
    container: ContainerStatus | None = None
    evidence: Sequence[str] = ()
    #: Set if it keeps failing. That counts even while the pod is ready.
    loop: Since | None = None
    #: Every pod that starts is like this for a while.
    normal_at_first: bool = False
    #: No object or right that the install lacks can be behind it.
    unrelated_to_olm: bool = False
    #: For a Job: a new one would fail in the same way.
    repeats: bool = False

    @property
    def next_steps(self) -> list[Command]:
        pod, container = self.pod, self.container
        if pod is None:
            return []
        steps = [kubectl.command("describe", pod.KIND, pod.namespace, pod.name)]
        if container and (container.running or container.exits):
            previous = ["--previous"] if container.exits and (container.restarts or container.waiting) else []
            steps.append(kubectl.logs(pod.namespace, pod.name, f"--container={container.name}", *previous))
        return steps


def why_failing(pods: Sequence[Pod], snapshot: Snapshot, outages: Sequence[datetime] = ()) -> PodFailure | None:
    """The weightiest reason among the pods of one workload. One that has ended counts only if it is the last."""
    reasons = (why for pod in _live(pods) or pods[-1:] for why in _reasons(pod, outages, snapshot))
    return min(reasons, key=lambda why: (why.normal_at_first, why.loop is None), default=None)


def why_looping(pods: Sequence[Pod], snapshot: Snapshot, outages: Sequence[datetime] = ()) -> PodFailure | None:
    """For pods that are all ready just now."""
    return next((why for pod in _live(pods) if (why := _loop(pod, outages, snapshot))), None)


def _live(pods: Sequence[Pod]) -> list[Pod]:
    return [pod for pod in pods if pod.phase not in ("Failed", "Succeeded")]


def quoted(text: str) -> str:
    """On one line. Of a long text the end is kept, which is where a program says why it stops."""
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_QUOTE else f"...{line[-_LONGEST_QUOTE:]}"


def _reasons(pod: Pod, outages: Sequence[datetime], snapshot: Snapshot) -> Iterator[PodFailure]:
    due = [each for each in pod.containers if not each.done]
    if pod.unschedulable:
        advice = "Make room on a node, or change the resources, nodeSelector or tolerations in {config}."
        detail = f"no node can take it: {pod.unschedulable}"
        yield PodFailure("no node for its pod", detail, advice, pod, unrelated_to_olm=True)
    elif pod.phase == "Failed" and pod.reason:
        advice = "Look at the pod's node, and at the resources in {config}."
        yield PodFailure(
            f"its pod was {pod.reason}", f"it ended as {pod.reason}: {pod.message}".rstrip(": "), advice, pod
        )
    elif down := node_down(pod, snapshot):
        # What the pod says of its containers is from before that.
        yield down
    elif all(each.waiting in _STARTING for each in due) if due else pod.phase == "Pending":
        yield _not_started(pod, snapshot)
    else:
        unready = [_container(pod, each, snapshot) for each in pod.containers if not each.ready]
        yield from filter(None, [*unready, _loop(pod, outages, snapshot)])


def _loop(pod: Pod, outages: Sequence[datetime], snapshot: Snapshot) -> PodFailure | None:
    for each in pod.containers:
        if keeps_restarting(pod, each, snapshot.now):
            return _ending(pod, each, snapshot)
    since = losing_readiness_since(pod, outages, snapshot)
    if since is None:
        return None
    gist, detail = "keeps losing readiness", f"it has lost readiness three times or more in {brief(LATELY)}"
    probed = [(each, probe) for each in pod.containers if (probe := each.probe("readiness"))]
    if not probed:
        return PodFailure(gist, detail, "Read the pod's Events and its log.", pod, loop=since)
    container, probe = max(probed, key=lambda each: len(_failures(pod, each[0], each[1], snapshot)))
    why = _probe_fails(pod, container, probe, snapshot)
    return why._replace(gist=gist, detail=f"{detail}, because {why.detail}", loop=since)


def node_down(pod: Pod, snapshot: Snapshot) -> PodFailure | None:
    if pod.ready or not pod.node or pod.ended:
        return None
    node = snapshot.get(Node, None, pod.node, optional=True)
    if node:
        said = node.message or "it gives no reason" if node.not_ready else ""
    else:
        said = "only its containers still say that they are ready" if pod.marked_not_ready else ""
    if not said:
        return None
    advice = f"Bring node {pod.node} back, or drain it. The pod's log will not show the cause."
    detail = f"its node {pod.node} is not ready ({said.rstrip('.')})"
    return PodFailure(f"node {pod.node} is not ready", detail, advice, pod, unrelated_to_olm=True)


def _container(pod: Pod, container: ContainerStatus, snapshot: Snapshot) -> PodFailure | None:
    name, said, last = container.name, f"{container.waiting}: {container.message}".rstrip(": "), container.last_exit
    if container.waiting in NO_IMAGE:
        # During its back-off the container no longer says what the registry answered.
        told = [each.message for each in _events(pod, container, snapshot) if each.message.startswith("Failed to pull")]
        evidence = [quoted(each) for each in told[-1:] if "ErrImagePull" not in said]
        detail = f"image {container.image} cannot be pulled ({said})"
        gist = f"cannot pull {container.image}"
        return PodFailure(gist, detail, CHECK_IMAGE, pod, container, evidence, unrelated_to_olm=True)
    if container.waiting == "CreateContainerConfigError":
        advice = f"Create or correct what the message names, in namespace {pod.namespace}."
        return PodFailure(
            container.message or container.waiting, f"container {name} cannot start ({said})", advice, pod
        )
    if container.waiting not in ("", "CrashLoopBackOff", *_STARTING):
        why = PodFailure(
            container.waiting, f"container {name} cannot start ({said})", "Fix what the message names.", pod
        )
        return _ending(pod, container, snapshot) if last and last.reason in _NEVER_RAN else why
    if container.running and not keeps_restarting(pod, container, snapshot.now):
        if container.runs_once:
            detail, advice = f"init container {name} does not finish", "Read its log, to see what it waits for."
            return _with_policy(PodFailure(detail, detail, advice, pod, container, normal_at_first=True), pod, snapshot)
        if probe := (container.starting and container.probe("startup")) or container.probe("readiness"):
            return _probe_fails(pod, container, probe, snapshot)._replace(normal_at_first=True)
    if container.waiting == "CrashLoopBackOff" or (
        last and last.failed and (container.restarts or pod.runs_to_completion)
    ):
        return _ending(pod, container, snapshot)
    return None


def _ending(pod: Pod, container: ContainerStatus, snapshot: Snapshot) -> PodFailure:
    """Why a container's runs end."""
    name, last, events = container.name, container.last_exit, _events(pod, container, snapshot)
    restarts = "" if pod.runs_to_completion else counted(container.restarts, "restart")
    facts = ", ".join(filter(None, (container.waiting, str(last or ""), restarts)))
    words = f": {quoted(last.message)}" if last and last.message else ""
    if last and last.reason == "OOMKilled":
        limit = f"at its limit of {container.memory_limit}" if container.memory_limit else "with no limit of its own"
        advice = "Raise the memory limit in the resources of {config}."
        if not container.memory_limit:
            advice = "Its node lacks memory. Request what it needs in the resources of {config}."
        detail = f"container {name} runs out of memory {limit} ({facts})"
        why = PodFailure("out of memory", detail, advice, pod, container, unrelated_to_olm=True)
    elif last and last.reason in _NEVER_RAN:
        advice = "Its command or a mount is wrong, or the image is for another architecture. It has no log."
        detail = f"container {name} cannot be started ({facts}){words}"
        why = PodFailure("cannot be started", detail, advice, pod, unrelated_to_olm=True)
    elif probe := _killed_by(container, last, events, snapshot.now):
        why = _probe_fails(pod, container, probe, snapshot)
        why = why._replace(detail=f"{why.detail}, so the kubelet keeps restarting it ({facts}){words}")
    else:
        verb = "failed" if pod.runs_to_completion else "keeps exiting" if last and not last.failed else "keeps crashing"
        advice = "Read the log of the container's last run."
        # A program that the kubelet stops may exit with any code.
        unexplained = not words or (last and last.code in _SIGNALLED)
        hints = [
            f"Its {each} may be what ends it"
            for each in container.probes
            if unexplained and each.kind != "readiness" and (not events or _failures(pod, container, each, snapshot))
        ]
        why = PodFailure("crash loop", f"container {name} {verb} ({facts}){words}", advice, pod, container, hints)
        why = _with_policy(why, pod, snapshot)
    looping = keeps_restarting(pod, container, snapshot.now)
    return why._replace(loop=restarting_since(pod, container, events, snapshot.now) if looping else None)


def _killed_by(container: ContainerStatus, last: Exit | None, events: Sequence[Event], now: datetime) -> Probe | None:
    """A probe also fails when the container crashes by itself, so a failure counts only with a signal's exit code."""
    since = ((last.started if last else None) or now) - LATELY
    signalled = last is None or last.code in (0, *_SIGNALLED)
    for event in reversed([each for each in events if each.last > since]):
        for probe in container.probes:
            killed = f"failed {probe.kind} probe" in event.message
            if probe.kind != "readiness" and (killed or (signalled and _is_failure_of(probe, event))):
                return probe
    return None


def _probe_fails(pod: Pod, container: ContainerStatus, probe: Probe, snapshot: Snapshot) -> PodFailure:
    advice = "Read the container's log, to see why it does not answer the probe."
    if probe.kind == "startup":
        allowed = brief(probe.period * probe.threshold)
        advice = f"It has {allowed} to start. Read its log. If it is only slow, request more CPU in {{config}}."
    evidence = [quoted(each.message) for each in _failures(pod, container, probe, snapshot)[-1:]]
    why = PodFailure(
        f"its {probe.kind} probe fails", f"container {container.name} fails its {probe}", advice, pod, container
    )
    return _with_policy(why._replace(evidence=evidence), pod, snapshot)


def _with_policy(why: PodFailure, pod: Pod, snapshot: Snapshot) -> PodFailure:
    """A catalog's pod does without the API server."""
    needs_api = not pod.host_network and not any(ref.kind == "CatalogSource" for ref in pod.owners)
    if cut := needs_api and cut_off_from_api(pod.namespace, pod.labels, snapshot):
        return why._replace(evidence=[*why.evidence, cut], advice=f"{ALLOW_API} {why.advice}")
    return why


def _failures(pod: Pod, container: ContainerStatus, probe: Probe, snapshot: Snapshot) -> list[Event]:
    return [each for each in _events(pod, container, snapshot) if _is_failure_of(probe, each)]


def _is_failure_of(probe: Probe, event: Event) -> bool:
    return event.message.startswith(f"{probe.kind.title()} probe")


def _events(pod: Pod, container: ContainerStatus, snapshot: Snapshot) -> list[Event]:
    return [each for each in events_about(pod, snapshot) if each.container in ("", container.name)]


def _not_started(pod: Pod, snapshot: Snapshot) -> PodFailure:
    """A volume or a network that cannot be set up shows only in Events, and Secrets are never read."""
    waiting = next((each.waiting for each in pod.containers if each.waiting), pod.phase)
    detail = f"its containers are never created ({waiting})"
    advice = "Read the pod's Events, which say what the node waits for."
    maps = [name for kind, name in pod.mounts if kind == "ConfigMap"]
    if gone := [name for name in maps if snapshot.is_gone(ConfigMap, pod.namespace, name)]:
        detail = f"it mounts ConfigMap {', '.join(gone)}, which does not exist"
        advice = f"Create that ConfigMap in namespace {pod.namespace}."
    elif warnings := [each for each in events_about(pod, snapshot) if each.warning]:
        detail = f"{detail}: {warnings[-1].reason}: {quoted(warnings[-1].message)}"
        advice = "Fix what the message names."
    elif secrets := sorted({name for kind, name in pod.mounts if kind == "Secret"}):
        advice = f"Make sure that Secret {', '.join(secrets)} exists, since the pod mounts it. {advice}"
    return PodFailure("its pod does not start", detail, advice, pod, normal_at_first=True)
