"""Subscriptions whose catalog cannot be asked."""

from dataclasses import replace
from datetime import datetime

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.pods.context import context_of
from repair.checks.pods.failure import FailingPod
from repair.checks.pods.policies import cut_off_from_olm
from repair.checks.pods.reasons import READS, why_failing
from repair.model import kubectl
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.subscription import Subscription
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest
from repair.model.workloads import Deployment, Pod
from repair.olm.messages import advice_for
from repair.olm.pods import CATALOG_LABEL, catalog_pods

_UNHEALTHY = "CatalogSourcesUnhealthy"

UNAVAILABLE = Code(
    "catalog-unavailable",
    "A Subscription's CatalogSource is missing or not READY",
    symptom='CatalogSourcesUnhealthy, or ResolutionFailed with "constraints not satisfiable: no operators found '
    'from catalog" or "failed to populate resolver cache". The catalog shows TRANSIENT_FAILURE.',
    cause="The CatalogSource was deleted or is misnamed in the Subscription, its pod does not run, or a "
    "NetworkPolicy keeps OLM from that pod.",
    remedy="Bring the catalog back, or point the Subscription at one that exists. No change of status helps.",
    reads=may("list", Subscription, CatalogSource, Deployment) + READS,
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not sub.source:
        return None
    try:
        catalog = snapshot.get(CatalogSource, sub.source_namespace, sub.source)
    except Unknown:
        if complaint := _complaint(sub):
            fault = _unavailable(sub, None, f"is {complaint}", snapshot, is_gone=complaint == "missing")
            return replace(fault, evidence=[f"CatalogSourcesUnhealthy: {sub.conditions[_UNHEALTHY].message}"])
        if vouches_for_catalog(sub, settings.scope):
            return None
        raise
    if catalog is None:
        return _unavailable(sub, None, "does not exist", snapshot, is_gone=True)
    if catalog.state == "READY":
        return None
    fault = _unavailable(sub, catalog, f"is {catalog.state or 'not connected'}", snapshot)
    if catalog.state or catalog.message or sub.touched:
        why = snapshot.derived(lambda: _why(catalog, snapshot, settings), catalog)
        return _with_cause(fault, sub, why) if why else fault
    # OLM has reconciled neither of the two, so the catalog may be fine.
    return replace(fault, explains=(), explained_by=[symptoms.untouched(sub.namespace)])


def vouches_for_catalog(sub: Subscription, scope: Scope) -> bool:
    """A run with `--namespace` has no rights in OLM's global namespace, and takes OLM's word for a catalog there."""
    return sub.catalog_healthy and not scope.sees(sub.source_namespace)


def _complaint(sub: Subscription) -> str:
    """OLM's word for its own catalog, `missing` or `unhealthy`. The condition is also set for other catalogs."""
    condition = sub.conditions.get(_UNHEALTHY)
    message = condition.message if condition else ""
    if message == "dependency resolution requires at least one catalogsource":
        return "missing"
    subject, _, word = message.rpartition(" ")
    return word if subject == f"targeted catalogsource {sub.source_namespace}/{sub.source}" else ""


def _why(catalog: CatalogSource, snapshot: Snapshot, settings: CheckSettings) -> FailingPod | None:
    pods = catalog_pods(catalog, snapshot)
    why = why_failing(pods, snapshot)
    if why and why.pod and not (why.normal_at_first and is_young(why.pod.created, snapshot, settings)):
        return replace(why, summary=f"Its pod {why.pod.name} does not work. {why.summary}")
    pod = next((each for each in pods if each.ready), None)
    if pod is None:
        return None
    if cut := cut_off_from_olm(pod, snapshot):
        return FailingPod(
            f"Its pod {pod.name} is ready, but {cut}.",
            f"Add a NetworkPolicy in {pod.namespace} that lets OLM's catalog-operator reach the catalog's pod.",
            brief="a NetworkPolicy blocks OLM",
            pod=pod,
        )
    return FailingPod(
        f"Its pod {pod.name} is ready, so the fault is on the way to it.",
        f"Check Service {catalog.full_name}, DNS and any proxy, and read the log of OLM's catalog-operator.",
        context_of(pod, snapshot),
        brief="OLM cannot reach its pod",
        pod=pod,
    )


def _with_cause(fault: Fault, sub: Subscription, why: FailingPod) -> Fault:
    fault = replace(
        fault,
        summary=f"{fault.summary} {why.summary}",
        evidence=[*fault.evidence, *why.evidence],
        advice=why.full_advice("Set that in the CatalogSource's spec.grpcPodConfig."),
        gist=f"catalog {sub.source}: {why.brief}",
        next_steps=why.next_steps,
    )
    # OLM connects between two crashes, so its own times stay young.
    began = newest(sub.created, why.loop.began) if why.loop else None
    return replace(fault, began=began, dated=False) if began and fault.began and began < fault.began else fault


def _unavailable(
    sub: Subscription, catalog: CatalogSource | None, state: str, snapshot: Snapshot, is_gone: bool = False
) -> Fault:
    name = f"{sub.source_namespace}/{sub.source}"
    if not is_gone:
        advice = "Find out why the catalog's pod does not serve, or why OLM's catalog-operator cannot reach it."
        steps = [kubectl.listing(Pod.KIND, sub.source_namespace, "-l", f"{CATALOG_LABEL}={sub.source}")]
    else:
        advice = "Create the CatalogSource again, or set spec.source and spec.sourceNamespace to one that exists."
        steps = [kubectl.listing(CatalogSource.KIND, "", "--all-namespaces")]
    noticed = _noticed(sub, catalog)
    return Fault(
        UNAVAILABLE,
        sub,
        f"Its catalog {name} {state}, which stops every install and upgrade in the namespace.",
        [f"CatalogSource {name} {state}", *([catalog.message] if catalog and catalog.message else [])],
        advice_for(catalog.message if catalog else "", advice),
        gist=f"catalog {name} {state}",
        began=newest(sub.created, catalog.created if catalog else None, noticed),
        dated=noticed is not None,
        blocks=snapshot.seen(Subscription, sub.namespace, optional=True),
        next_steps=steps,
        cause=name,
        explains=[symptoms.resolution(sub.namespace)],
    )


def _noticed(sub: Subscription, catalog: CatalogSource | None) -> datetime | None:
    if unhealthy := sub.conditions.get(_UNHEALTHY):
        return unhealthy.since
    # A failing connection changes state with each attempt, and would look young forever.
    failing = catalog and catalog.state == "TRANSIENT_FAILURE" and sub.resolution_failed
    return catalog.changed if catalog and not failing else None
