"""Bundles that OLM failed to unpack, and will not try again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import LONG_AGO, newest
from repair.model.workloads import Job
from repair.olm.plans import unsettled_plan

CONDITION = "BundleUnpackFailed"
#: OLM uses the condition for these too. No Job has failed then, and deleting one would not help.
_OTHER_REASONS = {
    "EnsureInstallPlanFailed": (
        "OLM could not create the InstallPlan, and installs nothing in the namespace until it can.",
        "Fix what the message names, which is often a quota or an admission policy. OLM then tries again.",
    ),
    "ErrorPreventedUnpacking": (
        "An error keeps OLM from unpacking a bundle, and it installs nothing in the namespace until that is fixed.",
        "Fix what the message names. If it is about the bundle's content, report it to the operator's publisher.",
    ),
}


class FailedJobs(NamedTuple):
    sub: Subscription
    failed: Sequence[Job]
    #: All the Jobs in their namespaces.
    listed: Sequence[Job]


UNPACK_FAILED = Code(
    "bundle-unpack-failed",
    "The Job that unpacks an operator's bundle failed",
    symptom=f'{CONDITION}: "Bundle unpacking failed", with DeadlineExceeded and "Job was active longer than '
    'specified deadline".',
    cause="The bundle image could not be pulled in time. OLM does not try again while the failed Job exists, and "
    "only recent versions let it expire.",
    reads=may("list", Subscription, CSV, InstallPlan, Job),
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    condition = sub.conditions.get(CONDITION)
    if condition is None:
        return _on_the_plan(sub, snapshot) or _cannot_pull(sub, snapshot)
    # OLM puts the condition on every Subscription in the namespace, so any of their catalogs may hold the Job.
    victims = [each for each in snapshot.seen(Subscription, sub.namespace) if CONDITION in each.conditions]
    sources = sorted({each.source_namespace for each in (sub, *victims)})
    fault = Fault(
        UNPACK_FAILED,
        sub,
        "OLM could not unpack a bundle, and installs nothing in the namespace until it can.",
        [f"{CONDITION}: {condition.message}"],
        f"Make sure that the bundle image can be pulled, then delete any failed unpack Job in {', '.join(sources)}.",
        began=newest(sub.created, condition.since),
        dated=condition.since is not None,
        blocks=victims,
        next_steps=[kubectl.listing(Job.KIND, namespace) for namespace in sources],
        cause=sub.namespace,
        explains=[symptoms.resolution(sub.namespace)],
    )
    if condition.reason not in ("", CONDITION):
        summary, advice = _OTHER_REASONS.get(condition.reason, _OTHER_REASONS["ErrorPreventedUnpacking"])
        return replace(fault, summary=summary, advice=advice, next_steps=[kubectl.show(sub)])
    reachable = [namespace for namespace in sources if namespace in settings.scope]
    try:
        listed = [job for namespace in reachable for job in snapshot.list(Job, namespace)]
    except Unknown as gap:
        return replace(fault, unknown=gap)
    jobs = [job for job in listed if job.unpacks and job.failed and not job.deleting]
    if not jobs:
        return fault
    return replace(
        fault,
        evidence=[*fault.evidence, *(f"{job} failed to unpack {job.bundle_image or 'a bundle'}" for job in jobs)],
        advice=f"Delete the failed unpack Jobs in {', '.join(reachable)}, so that OLM tries again.",
        # A Job that expires five minutes after its failure would never be old enough.
        began=newest(fault.began, *(job.created if job.expires else job.changed for job in jobs)),
        dated=True,
        involves=jobs,
        facts=FailedJobs(sub, jobs, listed),
    )


def _cannot_pull(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    """Where OLM tries again by itself, this is the state for ten minutes out of fifteen."""
    condition = sub.conditions.get("BundleUnpacking")
    if condition is None or not condition.message.startswith("Bundle image pull failed"):
        return None
    # The condition lingers, so it needs a Job that is still at it. Nothing says which namespace a Job works for.
    namespace = sub.source_namespace
    oldest = snapshot.derived(lambda: _oldest_running(snapshot.list(Job, namespace)), namespace)
    if oldest is None:
        return None
    return Fault(
        UNPACK_FAILED,
        sub,
        "OLM cannot pull a bundle's image, and installs nothing in the namespace until it can.",
        [f"BundleUnpacking: {condition.message}", f"An unpack Job still runs in {namespace}"],
        "Make sure that the image exists, and that the catalog's pull secrets or the registry mirror cover it. OLM "
        "then carries on by itself.",
        gist="cannot pull a bundle",
        began=newest(sub.created, oldest.created),
        dated=False,
        blocks=snapshot.seen(Subscription, sub.namespace, optional=True),
        next_steps=[kubectl.listing(Job.KIND, namespace)],
        cause=sub.namespace,
        explains=[symptoms.resolution(sub.namespace)],
    )


def _oldest_running(jobs: Sequence[Job]) -> Job | None:
    running = (job for job in jobs if job.unpacks and job.running)
    return min(running, key=lambda job: job.created or LONG_AGO, default=None)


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


CHECKS = (Check((UNPACK_FAILED,), (Subscription,), examine),)
