"""Signs that OLM's controllers do not work."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.ages import has_just_begun, is_in_time, is_young
from repair.checks.check import CheckSettings, Fault
from repair.checks.stalls import V0, stalled, with_controllers
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller, down
from repair.olm.installations import installation_of


def examine(subject: Subscription | CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if isinstance(subject, Subscription):
        fault = _untouched_subscription(subject, snapshot) or _endless_plan(subject, snapshot, settings)
    else:
        fault = _untouched_csv(subject, snapshot)
    if fault is None or is_young(fault.since, snapshot, settings):
        return None
    return with_controllers(fault, V0, snapshot, settings)


def _untouched_subscription(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    if sub.touched:
        return None
    # With a CSV of its package there, the status was lost, which the subscription checks tell apart.
    # That need not be ruled out if OLM has never looked at its catalog either.
    catalog = snapshot.get(CatalogSource, sub.source_namespace, sub.source, optional=True)
    if catalog is None or catalog.state or catalog.message:
        snapshot.require(CSV, sub.namespace)
    operator = installation_of(sub, snapshot)
    if operator and operator.parts:
        return None
    return replace(
        stalled(sub, f"it has never written a status for {sub}", Controller.CATALOG_OPERATOR, sub.created),
        explains=[symptoms.untouched(sub.namespace)],
        explained_by=symptoms.nothing_installs(sub.namespace),
    )


def _untouched_csv(csv: CSV, snapshot: Snapshot) -> Fault | None:
    if csv.phase or has_just_begun(csv.created, snapshot):
        return None
    return replace(
        stalled(csv, f"it has never written a status for {csv}", Controller.OLM_OPERATOR, csv.created),
        explains=[symptoms.mid_upgrade(csv.namespace)],
        explained_by=[symptoms.csv(csv.namespace, csv.name), symptoms.every_csv(csv.namespace)],
    )


def _endless_plan(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    # Plans are big, and a Subscription says when it waits for one.
    plan = sub.waits_for_plan and snapshot.get(InstallPlan, sub.namespace, sub.plan)
    if not plan or not plan.under_way or plan.message or plan.awaits_approval or is_in_time(plan, snapshot, settings):
        return None
    return replace(
        stalled(
            plan,
            f"{plan} stays {plan.phase or 'without a status'}, and gives no message",
            Controller.CATALOG_OPERATOR,
            plan.running_since,
        ),
        blocks=[sub],
        explained_by=[
            *symptoms.nothing_installs(sub.namespace),
            symptoms.plans(sub.namespace),
            symptoms.plan(sub.namespace, plan.name),
        ],
    )


def examine_controller(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """Those of OLM v1 too."""
    controller = None if deployment.available else next((c for c in Controller if c.value == deployment.name), None)
    if controller is None or deployment != down(controller, snapshot, settings.scope):
        return None
    since = deployment.unavailable_since
    if is_young(since or deployment.created, snapshot, settings):
        return None
    fault = replace(stalled(deployment, "it is down", controller, since), evidence=[], dated=bool(since))
    return with_controllers(fault, V0 if controller in V0 else [controller], snapshot, settings)
