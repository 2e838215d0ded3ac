"""How OLM shows that it has taken a Subscription's repair."""

from collections.abc import Sequence
from functools import partial

from repair.model.acceptance import Acceptance, Reaction, Sign
from repair.model.change import Change, satisfies
from repair.model.fields import Json
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.plans import plans_in

_UPDATED = "lastUpdated"


def resolved(sub: Subscription, changes: Sequence[Change]) -> Acceptance:
    status: Json = next(((each.after or {})["status"] for each in changes if each.subresource == "status"), {})
    return partial(_reaction, sub, status)


def _reaction(before: Subscription, written: Json, snapshot: Snapshot) -> Reaction:
    sub = snapshot.get(Subscription, before.namespace, before.name)
    if sub is None or sub.uid != before.uid:
        return Reaction(Sign.STANDS)
    ours = {key: value for key, value in written.items() if key != _UPDATED}
    installed = ours.get("installedCSV", before.installed_csv) or ""
    our_plan = (ours.get("installPlanRef") or {}).get("name")
    # A new plan or a new CSV means that the resolver has run with the repair in place.
    has_new_plan = sub.plan not in ("", before.plan, our_plan) and (sub.installed_csv == installed or not installed)
    if has_new_plan or sub.installed_csv not in ("", before.installed_csv, installed):
        return Reaction(Sign.ACCEPTED, f"OLM has gone on to {sub.current_csv or sub.installed_csv}")
    if not satisfies(sub.binding, ours):
        was = {key: before.binding[key] for key in ("installedCSV", "currentCSV") if key in ours}
        is_back = bool(was) and satisfies(sub.binding, was)
        if plan := _new_plan(sub, before, snapshot):
            return Reaction(Sign.WORKING, f"OLM has gone on to InstallPlan {plan.name}")
        # Each pass of a resolver that fails writes back the status that it began with.
        return Reaction(Sign.UNDONE if is_back or sub.installed_csv != installed else Sign.NONE)
    if sub.resolution_failed:
        return Reaction(Sign.NONE, "The repair is in place, but OLM has not cleared ResolutionFailed yet")
    if before.resolution_failed:
        return Reaction(Sign.ACCEPTED, "OLM has resolved the namespace")
    if sub.binding[_UPDATED] != written.get(_UPDATED, before.binding[_UPDATED]):
        return Reaction(Sign.STANDS, "OLM has written the status since, and kept the repair")
    return Reaction(Sign.NONE, "The repair is in place, but OLM has given no sign yet")


def _new_plan(sub: Subscription, before: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """The resolver can see a binding, plan the upgrade, and still write back the status from before."""
    if sub.plan in ("", before.plan):
        return None
    plan = plans_in(snapshot, sub.namespace).named(sub.plan)
    return plan if plan and plan.approved and plan.under_way else None
