"""Why the pods of a Deployment do not run."""

from collections.abc import Hashable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.pods import ContainerStatus
from repair.model.report import State
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest
from repair.model.workloads import Deployment, Pod
from repair.olm.pods import pods_of

POD_FAILING = Code(
    "pod-failing",
    "An operator's pod does not run",
    symptom="ImagePullBackOff, ErrImagePull, CrashLoopBackOff, OOMKilled, CreateContainerConfigError, Unschedulable, "
    'or FailedCreate with "exceeded quota". The CSV says "install timeout" or "waiting for deployment", or is still '
    "Succeeded.",
    cause="The image cannot be pulled, the container crashes or runs out of memory, a Secret or ConfigMap is missing, "
    "no node has room, a quota or a policy refuses the pod, or the Deployment was scaled to zero.",
    remedy="Follow the finding, which quotes the image or the reason. OLM undoes changes to the Deployment, so "
    "set resources, tolerations and the like in the Subscription's spec.config.",
    reads=may("list", CSV, Subscription, Deployment, Pod) + may("get", ConfigMap),
)

_NO_IMAGE = (
    *("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"),
    *("RegistryUnavailable", "SignatureValidationFailed"),
)
_STARTING = ("ContainerCreating", "PodInitializing")
#: The kubelet's pauses before this many restarts add up to five minutes.
_LONG_CRASH_LOOP = 5
#: Restarts are counted over a pod's whole life. After a run of this length, the next crash is a new fault.
_SOUND_RUN = timedelta(hours=1)


class Why(NamedTuple):
    #: A few words.
    gist: str
    #: A clause that quotes the image or the reason.
    detail: str
    #: `{config}` stands for the place where the pod's settings are changed.
    advice: str
    pod: Pod | None = None
    #: The container that crashes.
    crashing: ContainerStatus | None = None
    #: Every pod that starts is like this for a while.
    normal_at_first: bool = False
    #: No object or right that the install lacks can be behind it.
    unrelated_to_olm: bool = False


def pod_failing(
    deployment: Deployment, snapshot: Snapshot, settings: CheckSettings, config: str, *flaws: Hashable
) -> Fault | None:
    """None if it runs, or no cause is seen.

    `config` names where a person changes the pod's settings. `flaws` are the symptoms of an install that is not whole.
    """
    why = why_not_running(deployment, snapshot)
    if why is None:
        return None
    began, dated = _began(deployment, why, snapshot, settings)
    if why.normal_at_first and is_young(newest(began, why.pod.created if why.pod else None), snapshot, settings):
        return None
    namespace, on = deployment.namespace, why.pod or deployment
    steps = [kubectl.command("describe", on.KIND, namespace, on.name)]
    if why.crashing:
        flags = (f"--container={why.crashing.name}", "--previous")
        steps.append(kubectl.logs(namespace, on.name, *flags))
    return Fault(
        POD_FAILING,
        deployment,
        f"Its pod does not run: {why.detail.rstrip('.')}.",
        [f"Deployment {deployment.name} has {deployment.ready_pods} of {deployment.replicas} pods ready"]
        + ([f"{why.pod} is {why.pod.phase or 'new'}"] if why.pod else []),
        why.advice.replace("{config}", config),
        gist=why.gist,
        began=began,
        dated=dated,
        state=None if deployment.available and not deployment.rolling_out else State.STUCK,
        next_steps=steps,
        cause=deployment.full_name,
        explained_by=[symptoms.workload(namespace, deployment.name), *(() if why.unrelated_to_olm else flaws)],
    )


def _began(
    deployment: Deployment, why: Why, snapshot: Snapshot, settings: CheckSettings
) -> tuple[datetime | None, bool]:
    since, created = deployment.unavailable_since, why.pod.created if why.pod else None
    looping = why.crashing and why.crashing.restarts >= _LONG_CRASH_LOOP and _last_run(why.crashing) < _SOUND_RUN
    # A pod that is ready between its crashes would look young for ever.
    if since and not (looping and is_young(since, snapshot, settings)):
        return since, True
    return newest(created, deployment.created), False


def why_not_running(deployment: Deployment, snapshot: Snapshot) -> Why | None:
    """Pods are read only for a Deployment that lacks some."""
    if deployment.complete:
        return None
    if not deployment.replicas:
        return Why("scaled to 0", "the Deployment is scaled to 0", "Scale it up again, unless it is meant to be off.")
    if deployment.refusal:
        if "quota" in deployment.refusal:
            gist, advice = "a quota refuses its pod", "Raise the ResourceQuota, or set resources that fit in {config}."
        else:
            gist, advice = "its pod is refused", "Supply what the message names, or have that policy admit the pod."
        return Why(gist, f"the API server refuses to create it: {deployment.refusal}", advice)
    pods = pods_of(deployment, snapshot)
    live = [pod for pod in pods if pod.phase not in ("Failed", "Succeeded")]
    reasons = [why for pod in live or pods[-1:] for why in _reasons(pod, snapshot)]
    return min(reasons, key=lambda why: why.normal_at_first, default=None)


def _reasons(pod: Pod, snapshot: Snapshot) -> Iterator[Why]:
    if pod.unschedulable:
        advice = "Make room on a node, or change the resources, nodeSelector or tolerations in {config}."
        yield Why(
            "no node for its pod", f"no node can take it: {pod.unschedulable}", advice, pod, unrelated_to_olm=True
        )
    if pod.phase == "Failed":
        if pod.reason:
            advice = "Look at the pod's node, and at the resources in {config}."
            yield Why(f"its pod was {pod.reason}", f"it ended as {pod.reason}: {pod.message}".rstrip(": "), advice, pod)
        return
    yield from filter(None, (_container(pod, each) for each in pod.containers if not each.ready))
    if pod.containers and all(each.waiting in _STARTING for each in pod.containers):
        yield _not_started(pod, snapshot)


def _container(pod: Pod, container: ContainerStatus) -> Why | None:
    name, said = container.name, f"{container.waiting}: {container.message}".rstrip(": ")
    if container.waiting in _NO_IMAGE:
        advice = "Make sure that the image exists, and that the nodes' pull secret or registry mirror covers it."
        detail = f"image {container.image} cannot be pulled ({said})"
        return Why(f"cannot pull {container.image}", detail, advice, pod, unrelated_to_olm=True)
    if container.waiting == "CreateContainerConfigError":
        advice = f"Create or correct what the message names, in namespace {pod.namespace}."
        return Why(container.message or container.waiting, f"container {name} cannot start ({said})", advice, pod)
    last = container.last_exit
    if container.waiting == "CrashLoopBackOff" or (last and last.failed and container.restarts):
        ended = str(last or "")
        facts = ", ".join(filter(None, (container.waiting, ended, f"{container.restarts} restarts")))
        if last and last.reason == "OOMKilled":
            advice = "Raise the memory limit in the resources of {config}."
            detail = f"container {name} runs out of memory ({facts})"
            return Why("out of memory", detail, advice, pod, container, unrelated_to_olm=True)
        advice = "Read the log of the container's last run. Its environment can be changed in {config}."
        return Why("crash loop", f"container {name} keeps crashing ({facts})", advice, pod, container)
    if container.waiting and container.waiting not in _STARTING:
        return Why(container.waiting, f"container {name} cannot start ({said})", "Fix what the message names.", pod)
    return None


def _not_started(pod: Pod, snapshot: Snapshot) -> Why:
    """A volume that cannot be mounted shows only in Events, and Secrets are never read."""
    detail = "its containers are never created"
    advice = "Read the pod's Events, which say what the node waits for."
    if gone := [name for kind, name in pod.mounts if kind == "ConfigMap" and _is_gone(pod.namespace, name, snapshot)]:
        detail = f"it mounts ConfigMap {', '.join(gone)}, which does not exist"
        advice = f"Create that ConfigMap in namespace {pod.namespace}."
    elif secrets := sorted({name for kind, name in pod.mounts if kind == "Secret"}):
        advice = f"Make sure that Secret {', '.join(secrets)} exists, since the pod mounts it. {advice}"
    return Why("its pod does not start", f"{detail} ({pod.containers[0].waiting})", advice, pod, normal_at_first=True)


def _is_gone(namespace: str, name: str, snapshot: Snapshot) -> bool:
    try:
        return snapshot.get(ConfigMap, namespace, name) is None
    except Unknown:
        return False


def _last_run(container: ContainerStatus) -> timedelta:
    last = container.last_exit
    return last.finished - last.started if last and last.started and last.finished else timedelta(0)
