"""The finding that the pods of a Deployment do not work."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.pods.failure import FailingPod
from repair.checks.pods.loops import Since
from repair.checks.pods.own_lock import waiting_for_own_lock
from repair.checks.pods.reasons import READS, node_down, why_failing, why_looping
from repair.model import kubectl
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.pods import in_bytes
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Deployment, Pod
from repair.olm.messages import explain
from repair.olm.neighbours import neighbours_in
from repair.olm.pods import leaving_pods, pods_of

POD_FAILING = Code(
    "pod-failing",
    "An operator's pod does not run, or keeps failing",
    symptom="ImagePullBackOff, CrashLoopBackOff, OOMKilled, CreateContainerConfigError, Unschedulable, FailedCreate or "
    '"probe failed". The CSV says "install timeout", or is still Succeeded.',
    cause="Its image, memory, probes, volumes, node, quota or scheduling, or a leader lock that its old pod holds. A "
    "ready pod counts too if, within 15 minutes, it has restarted twice or lost readiness three times.",
    remedy="Follow the finding. Set resources and tolerations in the Subscription's spec.config, since OLM undoes "
    "changes to the Deployment.",
    reads=may("list", CSV, Subscription, ConfigMap) + READS,
)


_REFUSALS = {
    "quota": FailingPod(
        "The API server refuses to create it: {message}.",
        "Raise the ResourceQuota, or give the pod resources that fit.",
        brief="a quota refuses its pod",
        needs_settings=True,
    ),
    "": FailingPod(
        "The API server refuses to create it: {message}.",
        "Supply what the message names, or have that policy admit the pod.",
        brief="its pod is refused",
    ),
}


def pod_failing(
    deployments: Sequence[Deployment], snapshot: Snapshot, settings: CheckSettings, config: str, csv: CSV | None = None
) -> Fault | None:
    """None if they run, or no cause is seen. `config` is a sentence that says where to change a pod's settings."""
    faults = [fault for each in deployments if (fault := _fault(each, snapshot, settings, config, csv))]
    worst = min(faults, key=lambda each: each.state is None, default=None)
    others = [f"{each.on}: {each.summary}" for each in faults if each is not worst]
    return worst and replace(worst, evidence=[*worst.evidence, *others])


def _fault(
    deployment: Deployment, snapshot: Snapshot, settings: CheckSettings, config: str, csv: CSV | None
) -> Fault | None:
    why = why_not_running(deployment, snapshot, [each.time for each in csv.departures if each.is_outage] if csv else ())
    if why is None:
        return None
    began, dated = _began(deployment, why)
    if why.normal_at_first and is_young(newest(began, why.pod.created if why.pod else None), snapshot, settings):
        return None
    if csv:
        why = _with_memory_asked_for(why, deployment, csv, snapshot)
    namespace, old = deployment.namespace, _old_pods(deployment, why, snapshot)
    why = next(filter(None, (waiting_for_own_lock(why, each, snapshot) for each in old)), why)
    fails = f"{'keeps failing' if why.loop else 'does not run'}. {why.summary}"
    broken_install = [symptoms.csv(namespace, csv.name)] if csv and not why.unrelated_to_olm else []
    return Fault(
        POD_FAILING,
        deployment,
        f"Its new pod {fails} The old pod {old[0].name} is ready, and still serves." if old else f"Its pod {fails}",
        [
            f"Deployment {deployment.name} has {deployment.ready_pods} of {deployment.replicas} pods ready",
            *([f"{why.pod} is {why.pod.phase or 'new'}"] if why.pod else []),
            *why.evidence,
        ],
        why.full_advice(config),
        gist=why.brief,
        hints=why.hints,
        began=began,
        dated=dated,
        state=State.STUCK if why.loop or deployment.rolling_out or not deployment.available else None,
        next_steps=why.next_steps or [kubectl.command("describe", deployment.KIND, namespace, deployment.name)],
        cause=deployment.full_name,
        explained_by=[symptoms.workload(namespace, deployment.name), *broken_install],
    )


def why_not_running(deployment: Deployment, snapshot: Snapshot, outages: Sequence[datetime] = ()) -> FailingPod | None:
    if not deployment.replicas:
        return FailingPod(
            "The Deployment is scaled to 0.", "Scale it up again, unless it is meant to be off.", brief="scaled to 0"
        )
    if deployment.refusal:
        return explain(deployment.refusal, _REFUSALS)
    pods = pods_of(deployment, snapshot)
    if pods or deployment.complete:
        return (why_looping if deployment.complete else why_failing)(pods, snapshot, outages)
    # With the strategy Recreate, no new pod is made until the old one has gone.
    return next(filter(None, (node_down(pod, snapshot) for pod in leaving_pods(deployment, snapshot))), None)


def _began(deployment: Deployment, why: FailingPod) -> Since:
    since = deployment.unavailable_since
    if why.loop and why.loop.began and not (since and since < why.loop.began):
        return why.loop
    return Since(since or newest(why.pod.created if why.pod else None, deployment.created), dated=bool(since))


def _old_pods(deployment: Deployment, why: FailingPod, snapshot: Snapshot) -> list[Pod]:
    """In a rolling update: the ready pods of an earlier ReplicaSet than that of the pod which fails."""
    if not (why.pod and deployment.rolling_out):
        return []
    before = takewhile(lambda each: each != why.pod, pods_of(deployment, snapshot))
    return [each for each in before if each.ready and each.replica_set != why.pod.replica_set]


def _with_memory_asked_for(why: FailingPod, deployment: Deployment, csv: CSV, snapshot: Snapshot) -> FailingPod:
    """The advice to raise a limit must not go to someone who has just done so."""
    container = why.container
    if not (container and container.last_exit and container.last_exit.reason == "OOMKilled"):
        return why
    sub = next((each for each in neighbours_in(snapshot, csv.namespace).recording[csv.name] if each.memory_limit), None)
    limit = next((each.memory_limit for each in deployment.containers if each.name == container.name), None)
    if limit is None:
        return (
            why.with_advice(
                "A Subscription sets no limit on an init container, or on an injected one. Ask its maker to raise it."
            )
            if container.memory_limit
            else why
        )
    if sub is None:
        return why
    asks = f"Subscription {sub.name} asks for a memory limit of {sub.memory_limit}"
    if in_bytes(limit) == in_bytes(sub.memory_limit):
        return why.with_more(evidence=[f"{asks}, and OLM has applied that"])
    why = why.with_more(evidence=[f"{asks}, but OLM has not applied that: the Deployment has {limit or 'none'}"])
    return why.with_advice(
        "OLM applies the limit when it next installs the CSV, which it tries every five minutes while the pod is not "
        "ready. If the limit stays the same, read the log of OLM's olm-operator."
    )
