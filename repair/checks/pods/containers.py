"""Why one container does not start, is not ready, or keeps ending."""

from dataclasses import replace

from repair.checks.pods.failure import FailingPod
from repair.checks.pods.loops import keeps_restarting, restarting_since
from repair.checks.pods.policies import with_policy
from repair.checks.pods.probes import failures_of, killed_by, probe_fails
from repair.model.pods import ContainerStatus
from repair.model.snapshot import Snapshot
from repair.model.words import counted
from repair.model.workloads import Pod
from repair.olm.messages import advice_for, quoted
from repair.olm.pods import container_events

CHECK_IMAGE = "Make sure that the image exists, and that the pull secret or the registry mirror covers it."
STARTING = ("ContainerCreating", "PodInitializing")
_NO_IMAGE = (
    *("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"),
    *("RegistryUnavailable", "SignatureValidationFailed"),
)
_NEVER_RAN = ("StartError", "ContainerCannotRun")


def why_not_ready(pod: Pod, container: ContainerStatus, snapshot: Snapshot) -> FailingPod | None:
    name, waiting, last = container.name, container.waiting, container.last_exit
    said = ": ".join(filter(None, (waiting, quoted(container.message))))
    if waiting in _NO_IMAGE:
        # During its back-off the container no longer says what the registry answered.
        told = [
            each for each in container_events(pod, container, snapshot) if each.message.startswith("Failed to pull")
        ]
        return FailingPod(
            f"Image {container.image} cannot be pulled ({said}).",
            CHECK_IMAGE,
            [quoted(each.message) for each in told[-1:] if "ErrImagePull" not in waiting + container.message],
            brief=f"cannot pull {container.image}",
            pod=pod,
            container=container,
            unrelated_to_olm=True,
        )
    if waiting not in ("", "CrashLoopBackOff", *STARTING):
        if last and last.reason in _NEVER_RAN and waiting != "CreateContainerConfigError":
            return why_ending(pod, container, snapshot)
        return FailingPod(
            f"Container {name} cannot start ({said}).",
            f"Create or correct what the message names, in namespace {pod.namespace}.",
            brief=container.message or waiting,
            pod=pod,
        )
    if container.running and not keeps_restarting(pod, container, snapshot.now):
        if container.runs_once:
            why = FailingPod(
                f"Init container {name} does not finish.",
                "Read its log, to see what it waits for.",
                brief=f"init container {name} hangs",
                pod=pod,
                container=container,
                normal_at_first=True,
            )
            return with_policy(why, pod, snapshot)
        if probe := (container.starting and container.probes.get("startup")) or container.probes.get("readiness"):
            return replace(probe_fails(pod, container, probe, snapshot), normal_at_first=True)
    if waiting == "CrashLoopBackOff" or (last and last.failed and (container.restarts or pod.runs_to_completion)):
        return why_ending(pod, container, snapshot)
    return None


def why_ending(pod: Pod, container: ContainerStatus, snapshot: Snapshot) -> FailingPod:
    name, last, events = container.name, container.last_exit, container_events(pod, container, snapshot)
    restarts = "" if pod.runs_to_completion else counted(container.restarts, "restart")
    facts = ", ".join(filter(None, (container.waiting, str(last or ""), restarts)))
    how = f"({facts}): {quoted(last.message)}" if last and last.message else f"({facts})"
    if last and last.reason == "OOMKilled":
        limit, advice = f"at its limit of {container.memory_limit}", "Raise the memory limit."
        if not container.memory_limit:
            limit, advice = "with no limit of its own", "Its node lacks memory. Request the memory that it needs."
        why = FailingPod(
            f"Container {name} runs out of memory {limit} ({facts}).",
            advice,
            brief="out of memory",
            pod=pod,
            container=container,
            unrelated_to_olm=True,
            needs_settings=True,
        )
    elif last and last.reason in _NEVER_RAN:
        why = FailingPod(
            f"Container {name} cannot be started {how}.",
            "Its command or a mount is wrong, or the image is for another architecture. It has no log.",
            brief="cannot be started",
            pod=pod,
            unrelated_to_olm=True,
        )
    elif probe := killed_by(pod, container, snapshot):
        why = probe_fails(pod, container, probe, snapshot).with_more(f"So the kubelet keeps restarting it {how}.")
    else:
        verb = "failed" if pod.runs_to_completion else "keeps exiting" if last and not last.failed else "keeps crashing"
        # A program that the kubelet stops may exit with any code.
        unexplained = not (last and last.message) or last.signalled
        suspects = [
            f"Its {each} may be what ends it"
            for each in container.probes.values()
            if unexplained and each.kind != "readiness" and (not events or failures_of(pod, container, each, snapshot))
        ]
        advice = advice_for(last.message if last else "", "Read the log of the container's last run.")
        why = with_policy(
            FailingPod(
                f"Container {name} {verb} {how}.", advice, suspects, brief="crash loop", pod=pod, container=container
            ),
            pod,
            snapshot,
        )
    looping = keeps_restarting(pod, container, snapshot.now)
    return replace(why, loop=restarting_since(pod, container, events, snapshot.now) if looping else None)
