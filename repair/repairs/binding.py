"""The changes that tie a Subscription to a CSV and its plan, or untie it, and OLM's answer to them."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from repair.checks.check import may
from repair.model.change import Change, patch, satisfies
from repair.model.fields import Json
from repair.model.olm import GENERATED_BY
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import stamp
from repair.olm.plans import Plans, plans_in
from repair.repairs.repair import Acceptance, Reaction, Sign, as_it_is_now

WRITES = may("patch", Subscription, subresource="status") + may("patch", Subscription) + may("watch", Subscription)
_NO_PLAN: Json = {"installPlanRef": None, "installplan": None}
_UPDATED = "lastUpdated"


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
    status: Json = dict.fromkeys(("installedCSV", "currentCSV", "state"))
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
    return patch(sub, "status", sub.binding, status | {_UPDATED: stamp(sub.created or now)})


def _reference(plan: InstallPlan) -> Json:
    named = {"apiVersion": plan.KIND.api_version, "kind": plan.KIND.name, "name": plan.name}
    status: Json = {
        "installPlanRef": named | {"namespace": plan.namespace, "uid": plan.uid},
        "installplan": named | {"uuid": plan.uid},
    }
    return status | {"installPlanGeneration": plan.generation} if plan.generation else status


def resolved(sub: Subscription, changes: Sequence[Change]) -> Acceptance:
    """How OLM shows that it has taken these changes."""
    status: Json = next(((each.after or {})["status"] for each in changes if each.subresource == "status"), {})
    return partial(_reaction, sub, status)


def _reaction(before: Subscription, written: Json, snapshot: Snapshot) -> Reaction:
    sub = as_it_is_now(before, snapshot)
    if sub is None:
        return Reaction(Sign.STANDS)
    ours = {key: value for key, value in written.items() if key != _UPDATED}
    installed = ours.get("installedCSV", before.installed_csv) or ""
    our_plan = (ours.get("installPlanRef") or {}).get("name")
    # A new plan or a new CSV means that the resolver has run with the repair in place.
    has_new_plan = sub.plan not in ("", before.plan, our_plan)
    is_kept = sub.installed_csv == installed or not installed
    if (has_new_plan and is_kept) or sub.installed_csv not in ("", before.installed_csv, installed):
        return Reaction(Sign.ACCEPTED, f"OLM has gone on to {sub.current_csv or sub.installed_csv}")
    if not satisfies(sub.binding, ours):
        was = {key: before.binding[key] for key in ("installedCSV", "currentCSV") if key in ours}
        is_back = bool(was) and satisfies(sub.binding, was)
        if has_new_plan and _is_at_work(sub, snapshot):
            return Reaction(Sign.WORKING, f"OLM has gone on to InstallPlan {sub.plan}")
        # Each pass of a resolver that fails writes back the status that it began with.
        return Reaction(Sign.UNDONE if is_back or sub.installed_csv != installed else Sign.NONE)
    if sub.resolution_failed:
        return Reaction(Sign.NONE, "The repair is in place, but OLM has not cleared ResolutionFailed yet")
    if before.resolution_failed:
        return Reaction(Sign.ACCEPTED, "OLM has resolved the namespace")
    if sub.binding[_UPDATED] != written.get(_UPDATED, before.binding[_UPDATED]):
        return Reaction(Sign.STANDS, "OLM has written the status since, and kept the repair")
    return Reaction(Sign.NONE, "The repair is in place, but OLM has given no sign yet")


def _is_at_work(sub: Subscription, snapshot: Snapshot) -> bool:
    """The resolver can see a binding, plan the upgrade, and still write back the status from before."""
    plan = plans_in(snapshot, sub.namespace).named(sub.plan)
    # OLM records the installed CSV in a later pass, which can come seconds after the plan is complete.
    is_unrecorded = plan and plan.complete and sub.state == "UpgradePending" and sub.current_csv in plan.bundles
    return bool(plan and plan.approved and (plan.under_way or is_unrecorded))
