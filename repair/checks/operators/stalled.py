"""Signs that OLM's controllers do not work."""

from dataclasses import replace
from datetime import datetime

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.stalls import STALLED, stalled, with_controllers
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSVSummary
from repair.model.olm.installplan import UNPACK_DEADLINE, InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller, down
from repair.olm.installations import installation_of

_CONTROLLERS = (Controller.CATALOG_OPERATOR, Controller.OLM_OPERATOR)


def examine(subject: Resource, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if isinstance(subject, Subscription):
        fault = _untouched_subscription(subject, snapshot) or _endless_plan(subject, snapshot, settings)
    elif isinstance(subject, CSVSummary):
        fault = _untouched_csv(subject)
    else:
        fault = _stopped_controller(subject, snapshot, settings)
    # OLM takes a moment to get to every new object.
    if fault is None or is_young(fault.since, snapshot, settings):
        return None
    return with_controllers(fault, _CONTROLLERS, snapshot, settings)


def _stalled(on: Resource, sign: str, controller: Controller, began: datetime | None) -> Fault:
    return stalled("OLM", on, sign, controller.value, began, "-l", f"app={controller.value}")


def _untouched_subscription(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    if sub.touched:
        return None
    # With a CSV of its package there, the status was lost, which the subscription checks tell apart.
    # That need not be ruled out if OLM has never looked at its catalog either.
    catalogs = snapshot.seen(CatalogSource, sub.source_namespace, optional=True)
    if not any(each.name == sub.source and not (each.state or each.message) for each in catalogs):
        snapshot.require(CSVSummary, sub.namespace)
    operator = installation_of(sub, snapshot)
    if operator and operator.parts:
        return None
    fault = _stalled(sub, f"it has never written a status for {sub}", Controller.CATALOG_OPERATOR, sub.created)
    return replace(
        fault, explains=[symptoms.untouched(sub.namespace)], explained_by=symptoms.nothing_installs(sub.namespace)
    )


def _untouched_csv(csv: CSVSummary) -> Fault | None:
    if csv.phase:
        return None
    return replace(
        _stalled(csv, f"it has never written a status for {csv}", Controller.OLM_OPERATOR, csv.created),
        explains=[symptoms.mid_upgrade(csv.namespace)],
        explained_by=[symptoms.csv(csv.namespace, csv.name), symptoms.every_csv(csv.namespace)],
    )


def _endless_plan(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    # Plans are big, and a Subscription says when it waits for one.
    if sub.state == "AtLatestKnown" and "InstallPlanPending" not in sub.conditions:
        return None
    plan = snapshot.get(InstallPlan, sub.namespace, sub.plan)
    if plan is None or not plan.under_way or plan.message or plan.awaits_approval:
        return None
    began = plan.running_since
    if is_young(began, snapshot, settings, UNPACK_DEADLINE):
        return None
    sign = f"{plan} stays {plan.phase or 'without a status'}, and gives no message"
    return replace(
        _stalled(plan, sign, Controller.CATALOG_OPERATOR, began),
        blocks=[sub],
        explained_by=[
            *symptoms.nothing_installs(sub.namespace),
            symptoms.plans(sub.namespace),
            symptoms.plan(sub.namespace, plan.name),
        ],
    )


def _stopped_controller(deployment: Resource, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    controller = next((each for each in _CONTROLLERS if each.value == deployment.name), None)
    if not isinstance(deployment, Deployment) or deployment.available or controller is None:
        return None
    if deployment != down(controller, snapshot, settings.scope):
        return None
    since = deployment.unavailable_since
    fault = _stalled(deployment, f"{deployment} is not available", controller, since or deployment.created)
    return replace(fault, evidence=[], dated=bool(since))


CHECKS = (
    Check((STALLED,), (Subscription, CSVSummary), examine),
    Check((STALLED,), (Deployment,), examine, extra=True),
)
