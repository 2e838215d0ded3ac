"""The changes that tie a Subscription to a CSV and its plan, or untie it."""

from datetime import datetime

from repair.checks.check import may
from repair.model.change import Change, patch
from repair.model.fields import Json
from repair.model.olm import GENERATED_BY
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.times import stamp
from repair.olm.plans import Plans

WRITES = may("patch", Subscription, subresource="status") + may("patch", Subscription) + may("watch", Subscription)
_NO_PLAN: Json = {"installPlanRef": None, "installplan": None}


def bind(sub: Subscription, csv_name: str, plans: Plans, now: datetime) -> list[Change]:
    """`currentCSV` alone does not heal. `conditions` and `catalogHealth` are left to OLM."""
    status: Json = {"installedCSV": csv_name, "currentCSV": csv_name, "state": "AtLatestKnown"}
    if plan := plans.latest_for(csv_name):
        return [_set_status(sub, status | _reference(plan), now)]
    if plans.named(sub.plan):
        return [_set_status(sub, status, now)]
    return [*forget_origin(sub), _set_status(sub, status | _NO_PLAN, now)]


def refer(sub: Subscription, plan: InstallPlan, now: datetime) -> list[Change]:
    return [_set_status(sub, _reference(plan), now)]


def unbind(sub: Subscription, now: datetime) -> list[Change]:
    status: Json = {"installedCSV": None, "currentCSV": None, "state": None}
    return [*forget_origin(sub), _set_status(sub, status | _NO_PLAN, now)]


def forget_origin(sub: Subscription) -> list[Change]:
    """With this annotation and no plan reference, OLM stalls the whole namespace in silence.

    It goes first, so that a repair cut off half-way still looks broken and is found again.
    """
    if sub.generated_by is None:
        return []
    return [patch(sub, "metadata.annotations", {GENERATED_BY: sub.generated_by}, {GENERATED_BY: None})]


def _set_status(sub: Subscription, status: Json, now: datetime) -> Change:
    # OLM's schema requires lastUpdated, so even an emptied status gets one. It has to be old: before 0.20, OLM
    # does not resolve while it is later than the catalog's last change.
    return patch(sub, "status", sub.binding, status | {"lastUpdated": stamp(sub.created or now)})


def _reference(plan: InstallPlan) -> Json:
    named = {"apiVersion": plan.KIND.api_version, "kind": plan.KIND.name, "name": plan.name}
    status: Json = {
        "installPlanRef": named | {"namespace": plan.namespace, "uid": plan.uid},
        "installplan": named | {"uuid": plan.uid},
    }
    return status | {"installPlanGeneration": plan.generation} if plan.generation else status
