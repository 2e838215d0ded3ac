"""What an operator's own objects prove. It is healthy only if every proof holds."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from repair.checks import symptoms
from repair.checks.ages import is_unpacking, is_young
from repair.checks.check import CheckSettings
from repair.checks.installs import failing_pods
from repair.checks.installs.catalogs import vouches_for_catalog
from repair.checks.services import service_of
from repair.health.source import Health, Source
from repair.health.workloads import deployment_flaws, fresh_restarts
from repair.model.apiserver import APIService
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import UNPACK_DEADLINE
from repair.model.olm.subscription import Subscription
from repair.model.report import State
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest
from repair.model.workloads import Deployment
from repair.olm.deployments import deployments_of
from repair.olm.installations import Installation, installation_of
from repair.olm.plans import plan_that_matters

FOR_EVERY_OPERATOR = frozenset(
    ("operator-unexplained", "csv-stuck", "pod-failing", "operatorgroup-invalid", "operatorgroup-mismatch")
)
_FOR_A_SUBSCRIPTION = frozenset(
    (
        *("subscription-unbound", "subscription-plan-lost", "subscription-ambiguous", "subscription-csv-missing"),
        *("catalog-unavailable", "resolution-failed", "installplan-failed", "bundle-unpack-failed"),
    )
)
#: OLM resolves a namespace as a whole.
_FOR_THE_NAMESPACE = _FOR_A_SUBSCRIPTION - {"installplan-failed"}
#: These only ever name the cause of something that the health sees by itself.
_TO_EXPLAIN = frozenset(("olm-stalled", "uninstall-stuck", "upgrade-held", "apiservice-unavailable"))


def judge(installation: Installation, snapshot: Snapshot, settings: CheckSettings) -> Health:
    namespace, subject = installation.namespace, installation.subject
    sub = subject if isinstance(subject, Subscription) else None
    csvs = [each for each in (subject, *installation.parts) if isinstance(each, CSV)]
    # Without both lists, a CSV could not be called unmanaged, nor the only one.
    for view in (Subscription, CSV):
        snapshot.require(view, namespace)
    health = next(_flaws(sub, csvs, snapshot, settings), None)
    if health is None:
        health = Health(State.HEALTHY) if sub else Health(State.UNMANAGED, "it has no Subscription")
    elif health.state is State.STUCK:
        health = _in_its_namespace(health, namespace, snapshot)
        if is_young(health.began, snapshot, settings):
            health = replace(health, state=State.PROGRESSING)
    deployments = [each for csv in csvs for each in _running(csv, snapshot)]
    stuck = health.state is State.STUCK
    return replace(
        health,
        evidence=[*health.evidence, *_seen(sub, csvs)] if stuck else (),
        explained_by=[*health.explained_by, *_symptoms(namespace, csvs, deployments)],
        related=deployments,
        needs=(_FOR_A_SUBSCRIPTION if sub else frozenset()) | (_TO_EXPLAIN if stuck else frozenset()),
        needs_nearby=_FOR_THE_NAMESPACE if sub else frozenset(),
    )


def judge_with_pods(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Health:
    """For a caller that has no scan's findings, and so would miss `pod-failing`."""
    installation = installation_of(sub, snapshot)
    assert installation, "every Subscription stands for an operator"
    for csv in installation.parts:
        fault = failing_pods.examine(csv, snapshot, settings) if isinstance(csv, CSV) else None
        if fault and fault.state:
            return Health(State.PROGRESSING if is_young(fault.since, snapshot, settings) else State.STUCK, fault.gist)
    return judge(installation, snapshot, settings)


def _stuck(cause: str, began: datetime | None, dated: bool = False, *explained_by: Hashable) -> Health:
    return Health(State.STUCK, cause, began=began, dated=dated, explained_by=explained_by)


def _flaws(
    sub: Subscription | None, csvs: Sequence[CSV], snapshot: Snapshot, settings: CheckSettings
) -> Iterator[Health]:
    """Each proof that fails. Only the first counts, so the later ones read nothing once one has failed."""
    if sub and sub.deleting:
        yield _stuck("its Subscription is being deleted", sub.deleted, True)
    # The newest CSV of an upgrade says most.
    for csv in sorted(csvs, key=lambda each: each.phase in ("Replacing", "Deleting")):
        if csv.deleting:
            yield _stuck(f"CSV {csv.name} is being deleted", csv.deleted, True)
        elif csv.phase != "Succeeded":
            began = newest(csv.unsettled_since, *(each.created for each in csvs))
            yield _stuck(f"CSV {csv.name} is {csv.phase or 'new'}", began, csv.dated)
    if len(csvs) > 1:
        yield _stuck(f"it has {len(csvs)} CSVs", newest(*(each.changed for each in csvs)))
    for csv in csvs:
        yield from _workloads(csv, snapshot)
        yield from _apis(csv, snapshot)
        yield from fresh_restarts(deployments_of(csv, snapshot).found, snapshot, settings)
    if sub:
        yield from _catalog(sub, snapshot, settings)
        yield from _binding(sub, csvs, snapshot, settings)


def _workloads(csv: CSV, snapshot: Snapshot) -> Iterator[Health]:
    found, missing = deployments_of(csv, snapshot)
    for name in missing:
        yield _stuck(f"Deployment {name} does not exist", csv.changed)
    yield from deployment_flaws(found)


def _apis(csv: CSV, snapshot: Snapshot) -> Iterator[Health]:
    for name in sorted(csv.claims):
        # From the one list, which a tenant needs only if its operator has an API.
        api = snapshot.derived(lambda: {each.name: each for each in snapshot.seen(APIService)}).get(name)
        if api is None and (gap := snapshot.gap(APIService, None)):
            raise gap
        if api is None:
            yield _stuck(f"APIService {name} does not exist", csv.changed)
        elif api.available and not api.available.true:
            since = api.available.since
            yield _stuck(f"APIService {name} is not available", since or api.created, bool(since), api)


def _catalog(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Iterator[Health]:
    try:
        catalog = snapshot.get(CatalogSource, sub.source_namespace, sub.source)
    except Unknown:
        if vouches_for_catalog(sub, settings.scope):
            return
        raise
    if catalog is None or catalog.state != "READY":
        began = newest(sub.created, catalog.changed if catalog else None)
        yield _stuck(f"its catalog {sub.source_namespace}/{sub.source} is not ready", began)


def _binding(sub: Subscription, csvs: Sequence[CSV], snapshot: Snapshot, settings: CheckSettings) -> Iterator[Health]:
    bound = [each.name for each in csvs] == sub.recorded == [sub.installed_csv]
    if bound and sub.state in ("", "AtLatestKnown") and "InstallPlanPending" not in sub.conditions:
        return
    plan = plan_that_matters(sub, snapshot)
    if plan and plan.awaits_approval and sub.installed_csv and not csvs:
        cause = f"its CSV {sub.installed_csv} is gone, and nothing runs until InstallPlan {plan.name} is approved"
        yield _stuck(cause, newest(sub.created, plan.changed))
    elif plan and plan.awaits_approval:
        yield Health(State.AWAITING_APPROVAL, f"InstallPlan {plan.name} for {sub.current_csv or sub.package} waits")
    elif plan and plan.under_way:
        cause, began = f"InstallPlan {plan.name} is {plan.phase or 'new'}", plan.running_since
        in_time = not plan.message and is_young(began, snapshot, settings, UNPACK_DEADLINE)
        yield Health(State.PROGRESSING, cause) if in_time else _stuck(cause, began, True)
    elif bound and sub.state not in ("UpgradeAvailable", "UpgradeFailed"):
        return
    elif is_unpacking(sub, snapshot, settings):
        yield Health(State.PROGRESSING, "OLM is unpacking a bundle")
    else:
        if not csvs:
            cause = "nothing is installed"
        elif not sub.installed_csv:
            cause = "its Subscription records no CSV"
        else:
            cause = f"its Subscription is {sub.state or 'not settled'}, for {sub.current_csv or sub.installed_csv}"
        began = newest(sub.created, plan.changed if plan else None, *(each.created for each in csvs))
        yield _stuck(cause, began, False, *symptoms.nothing_installs(sub.namespace))


def _in_its_namespace(health: Health, name: str, snapshot: Snapshot) -> Health:
    """In a terminating namespace everything goes, in no order."""
    namespace = snapshot.get(Namespace, None, name, optional=True)
    if namespace is None or not namespace.terminating:
        return health
    stuck = _stuck(f"namespace {name} is being deleted", namespace.deleted, True, namespace)
    return replace(stuck, evidence=[each.message for each in namespace.obstacles.values()])


def _running(csv: CSV, snapshot: Snapshot) -> Sequence[Deployment]:
    try:
        return deployments_of(csv, snapshot).found
    except Unknown:
        # A health that rests on them has raised already.
        return ()


def _symptoms(namespace: str, csvs: Sequence[CSV], deployments: Sequence[Deployment]) -> Iterator[Hashable]:
    yield symptoms.every_csv(namespace)
    for csv in csvs:
        yield symptoms.csv(namespace, csv.name)
        yield symptoms.operator(namespace, csv.name)
    for each in deployments:
        yield symptoms.workload(namespace, each.name)
        yield symptoms.service(namespace, service_of(each))


def _seen(sub: Subscription | None, csvs: Sequence[CSV]) -> Iterator[str]:
    if sub:
        yield f"Subscription {sub.name} is {sub.state or 'in no state'}, and records {sub.installed_csv or 'no CSV'}"
        for name, condition in sub.conditions.items():
            yield ": ".join(filter(None, (name, condition.reason, condition.message)))
    for csv in csvs:
        yield f"CSV {csv.name} is {csv.phase or 'new'}"


SOURCE = Source((Subscription, CSV), installation_of, judge, FOR_EVERY_OPERATOR)
