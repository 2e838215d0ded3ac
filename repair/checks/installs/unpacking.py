"""Bundles that OLM failed to unpack, and will not try again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.pods.containers import CHECK_IMAGE
from repair.checks.pods.failure import FailingPod
from repair.checks.pods.policies import ALLOW_API, cut_off_from_api
from repair.checks.pods.reasons import READS, why_failing
from repair.model import kubectl
from repair.model.events import Event
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import LONG_AGO, newest
from repair.model.workloads import Job
from repair.olm.indexes import indexed, memoized
from repair.olm.messages import advice_for, quoted
from repair.olm.plans import unsettled_plan
from repair.olm.pods import events_about, job_pods

CONDITION = "BundleUnpackFailed"
_FIX_OR_REPORT = (
    "Fix what the message names. If it is about the bundle's content, report it to the operator's publisher."
)
#: OLM uses the condition for these too. No Job has failed then, and deleting one would not help.
_OTHER_REASONS = {
    "EnsureInstallPlanFailed": (
        "OLM could not create the InstallPlan, and installs nothing in the namespace until it can.",
        "Fix what the message names, which is often a quota or an admission policy. OLM then tries again.",
    ),
    "ErrorPreventedUnpacking": (
        "An error keeps OLM from unpacking a bundle, and it installs nothing in the namespace until that is fixed.",
        _FIX_OR_REPORT,
    ),
}
#: A pod's name is this much of its Job's, or a little more, and five random characters.
_STEM = 57
_CONFIG = "An unpack Job has no settings of its own, so use the namespace's defaults."
#: A termination message that may be different next time.
_PASSING = re.compile(
    r"timeout|timed out|deadline exceeded|connection|dial tcp|no such host|\bEOF\b|unavailable|unable to handle"
    r'|too many requests|etcdserver|internal error|forbidden|unauthorized|" not found|has been modified|no space',
    re.IGNORECASE,
)


class FailedJobs(NamedTuple):
    sub: Subscription
    #: Those for which another try can help.
    retryable: Sequence[Job]
    #: All the Jobs in their namespaces.
    listed: Sequence[Job]


UNPACK_FAILED = Code(
    "bundle-unpack-failed",
    "The Job that unpacks an operator's bundle failed",
    symptom=f'{CONDITION}: "Bundle unpacking failed", with DeadlineExceeded and "Job was active longer than '
    'specified deadline".',
    cause="An image could not be pulled in time, a NetworkPolicy keeps the Job's pod from the API server, or the "
    "bundle is broken. OLM does not retry while the failed Job exists.",
    reads=may("list", Subscription, CSV, InstallPlan, Job) + READS,
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    condition = sub.conditions.get(CONDITION)
    if condition is None:
        return _on_the_plan(sub, snapshot) or _still_trying(sub, snapshot)
    # OLM puts the condition on every Subscription in the namespace, so any of their catalogs may hold the Job.
    blocked = [each for each in snapshot.seen(Subscription, sub.namespace) if CONDITION in each.conditions]
    sources = sorted({each.source_namespace for each in (sub, *blocked)})
    fault = Fault(
        UNPACK_FAILED,
        sub,
        "OLM could not unpack a bundle, and installs nothing in the namespace until it can.",
        [f"{CONDITION}: {condition.message}"],
        f"Make sure that the bundle image can be pulled, then delete any failed unpack Job in {', '.join(sources)}.",
        began=newest(sub.created, condition.since),
        dated=condition.since is not None,
        blocks=blocked,
        next_steps=[kubectl.listing(Job.KIND, namespace) for namespace in sources],
        cause=sub.namespace,
        explains=[symptoms.resolution(sub.namespace)],
    )
    if condition.reason not in ("", CONDITION):
        summary, advice = _OTHER_REASONS.get(condition.reason, _OTHER_REASONS["ErrorPreventedUnpacking"])
        return replace(
            fault, summary=summary, advice=advice_for(condition.message, advice), next_steps=[kubectl.show(sub)]
        )
    try:
        listed = [job for each in sources if each in settings.scope for job in snapshot.list(Job, each)]
    except Unknown as gap:
        return replace(fault, unknown=gap)
    # A Job outside the run's namespaces is never deleted, but it still tells the cause.
    beyond = [job for each in sources if each not in settings.scope for job in snapshot.seen(Job, each, optional=True)]
    failed = [job for job in (*listed, *beyond) if job.unpacks and job.failed and not job.deleting]
    failures = {job: _failure(job, snapshot) for job in failed}
    fault = replace(
        fault, evidence=[*fault.evidence, *(line for job in failed for line in _evidence(job, failures[job]))]
    )
    if why := next(filter(None, failures.values()), None):
        fault = replace(
            fault,
            advice=f"{why.full_advice(_CONFIG)} Then delete the failed unpack Jobs in {', '.join(sources)}, "
            "and OLM retries.",
            gist=f"cannot unpack a bundle: {why.brief}",
            next_steps=[*fault.next_steps, *why.next_steps],
        )
    jobs = [job for job in failed if job.namespace in settings.scope]
    if not jobs:
        return fault
    return replace(
        fault,
        # A Job that expires five minutes after its failure would never be old enough.
        began=newest(fault.began, *(job.created if job.expires else job.changed for job in jobs)),
        dated=True,
        involves=jobs,
        facts=FailedJobs(sub, [job for job in jobs if not _would_fail_again(failures[job])], listed),
    )


def _evidence(job: Job, why: FailingPod | None) -> list[str]:
    what = f"{job} {'failed' if job.failed else 'still tries'} to unpack {job.bundle_image or 'a bundle'}"
    return [f"{what}. {why.summary}", *why.evidence] if why else [what]


def _still_trying(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    """Where OLM tries again by itself, this is the state for ten minutes out of fifteen."""
    condition = sub.conditions.get("BundleUnpacking")
    cannot_pull = condition and condition.message.startswith("Bundle image pull failed")
    # The condition lingers, and nothing says which namespace a Job works for.
    if condition is None or not (cannot_pull or not (sub.plan or sub.recorded)):
        return None
    namespace = sub.source_namespace
    if cannot_pull:
        snapshot.require(Job, namespace)
    job, failure = _oldest_running(namespace, snapshot)
    if job is None or not (failure or cannot_pull):
        return None
    # OLM blames the bundle for any image of the pod, and two of the three are its own.
    why = failure or FailingPod("An image of its pod cannot be pulled.", CHECK_IMAGE, brief="cannot pull a bundle")
    return Fault(
        UNPACK_FAILED,
        sub,
        f"OLM cannot unpack a bundle, and installs nothing in the namespace until it can. {why.summary}",
        [*_evidence(job, None), *(why.evidence if failure else [f"BundleUnpacking: {condition.message}"])],
        f"{why.full_advice(_CONFIG)} OLM then continues by itself.",
        gist=why.brief,
        began=newest(sub.created, job.created),
        dated=False,
        blocks=snapshot.seen(Subscription, sub.namespace, optional=True),
        next_steps=[kubectl.listing(Job.KIND, namespace), *why.next_steps],
        cause=sub.namespace,
        explains=[symptoms.resolution(sub.namespace)],
    )


@memoized
def _oldest_running(namespace: str, snapshot: Snapshot) -> tuple[Job | None, FailingPod | None]:
    """Of those whose pod is seen to fail, if any is."""
    running = [
        (job, _failure(job, snapshot))
        for job in snapshot.seen(Job, namespace, optional=True)
        if job.unpacks and job.running
    ]
    return min(running, key=lambda each: (not each[1], each[0].created or LONG_AGO), default=(None, None))


def _on_the_plan(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    """Before 0.25, OLM made the plan first, and the failure shows only there."""
    plan = unsettled_plan(sub, snapshot)
    if plan is None or (plan.phase != "Failed" and not plan.approved):
        return None
    # Before 0.18 a Job had no deadline, and one that could not pull its image stayed pending.
    failures = [each for each in plan.unfinished_unpacks if each.has_failed(snapshot.now)]
    if not failures:
        return None
    places = ", ".join(sorted({each.catalog_namespace for each in failures}))
    return Fault(
        UNPACK_FAILED,
        plan,
        "OLM could not unpack its bundle, so the plan has no steps to run.",
        [f"Bundle {each.image}: {each.condition.reason}: {each.condition.message}" for each in failures],
        f"Make sure that the bundle image can be pulled. Then delete the unpack Job and its ConfigMap in {places}, "
        "and this empty plan. The next run points the Subscription back, so that OLM plans again.",
        blocks=[sub],
        next_steps=[kubectl.listing(Job.KIND, each.catalog_namespace) for each in failures],
        cause=plan.full_name,
        explains=[symptoms.resolution(sub.namespace), symptoms.plan(plan.namespace, plan.name)],
    )


@memoized
def _failure(job: Job, snapshot: Snapshot) -> FailingPod | None:
    """Why it does not finish. None if neither its pods nor their Events say."""
    pods = job_pods(job, snapshot)
    why = why_failing(pods, snapshot)
    if why is None or why.normal_at_first:
        why = why_failing([each for each in pods if each.ended], snapshot)
    if why is None and (job.failed or not pods):
        why = _from_events(job, snapshot)
    if why and (why.unrelated_to_olm or why.container is None):
        return why
    labels = pods[-1].labels if pods else job.pod_labels
    if (why or job.failed) and (cut := cut_off_from_api(job.namespace, labels, snapshot)):
        return _lasting(why or FailingPod(f"{cut}.", brief="a NetworkPolicy cuts its pod off"), ALLOW_API)
    last = why.container.last_exit if why and why.container else None
    if why and last and last.message and not _PASSING.search(last.message):
        return _lasting(why, _FIX_OR_REPORT)
    return why


def _lasting(why: FailingPod, advice: str) -> FailingPod:
    return replace(why.with_advice(advice), code="lasting")


def _would_fail_again(why: FailingPod | None) -> bool:
    return bool(why and (why.code == "lasting" or (why.container and why.container.waiting == "InvalidImageName")))


def _from_events(job: Job, snapshot: Snapshot) -> FailingPod | None:
    """A Job that runs out of time takes its pod with it."""
    by_stem = indexed(
        snapshot, Event, job.namespace, lambda each: [each.about_name[:-5].removesuffix("-")[:_STEM]], optional=True
    )
    events = [each for each in events_about(job, snapshot) if each.reason == "FailedCreate"]
    events += [each for each in by_stem[job.name[:_STEM]] if each.warning and each.about_kind == "Pod"]
    # OLM gives each try at a bundle the same name.
    events = [each for each in events if each.last >= (job.created or LONG_AGO)]
    if not events:
        return None
    told = max(events, key=lambda each: (each.message.startswith("Failed to pull"), each.last))
    summary = f"An Event says {quoted(told.message)}."
    if told.message.startswith("Failed to pull"):
        return FailingPod(summary, CHECK_IMAGE, brief="cannot pull an image")
    return FailingPod(summary, "Fix what the Event names.", brief=told.reason)
