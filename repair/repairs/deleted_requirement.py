"""Has a Complete plan create again what was deleted."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from repair.checks.upgrades.requirements import DELETED, Deleted
from repair.model.crds import CRD
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import Snapshot
from repair.olm.controllers import Controller
from repair.olm.crd_users import users_of
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import plans_in
from repair.olm.semantic_versions import is_newer
from repair.repairs import resuming
from repair.repairs.repair import Context, Reaction, Refused, Repair, Sign, Steps, Why

_CLOCK_SKEW = timedelta(seconds=5)


class NotCreated(Why):
    NO_SUBSCRIPTION = "no Subscription records the CSV, so someone may be removing the operator"
    ANOTHER_CSV = "the CSV was created after InstallPlan {plan} had ended, so it is not the one that the plan installed"
    NEWER_PLAN = "the newer InstallPlan {plan} has not finished"
    OTHER_STEPS = "InstallPlan {plan} has other steps that are not done"
    NEWER_OWNER = "the newer {owner} owns CRD {crd} too, so it has to come from that version"


def run_steps_again(facts: Deleted, context: Context) -> Steps:
    (csv, plan, gone), snapshot = facts, context.snapshot
    subs = neighbours_in(snapshot, csv.namespace).recording[csv.name]
    sub = next((each for each in subs if not each.deleting), None)
    if sub is None:
        raise Refused(NotCreated.NO_SUBSCRIPTION)
    # A restore gives both a new creation time, and then nothing can be told.
    ended = plan.phase_changed
    if ended and plan.created and csv.created and plan.created <= ended < csv.created - _CLOCK_SKEW:
        raise Refused(NotCreated.ANOTHER_CSV, plan=plan.name)
    for other in plans_in(snapshot, csv.namespace).perhaps_concerning(sub.package, csv.name):
        if other.order > plan.order and other.approved and not other.complete:
            raise Refused(NotCreated.NEWER_PLAN, plan=other.name)
    # OLM runs whatever is not marked as done.
    if plan.steps_left:
        raise Refused(NotCreated.OTHER_STEPS, plan=plan.name)
    changes = resuming.counted_run(plan, context, gone)
    crds = [step.name for step in gone if step.kind == CRD.KIND.name]
    _require_newest_owner(csv, crds, snapshot)
    lost_objects = " A CRD comes back without its objects." if crds else ""
    return Steps(
        changes,
        f"Have OLM run those steps of InstallPlan {plan.name} again.{lost_objects}",
        acceptance=partial(_reaction, csv, plan),
        affects=subs,
    )


def _require_newest_owner(csv: CSV, crds: Sequence[str], snapshot: Snapshot) -> None:
    """An older schema would drop the fields that only the newer operator knows."""
    for name in crds:
        for other in users_of(name, snapshot):
            is_same_operator = name in other.owned_crds and other.bundle.packages == csv.bundle.packages
            if is_same_operator and is_newer(other.release, csv.release):
                raise Refused(NotCreated.NEWER_OWNER, owner=other, crd=name)


def _reaction(before: CSV, plan: InstallPlan, snapshot: Snapshot) -> Reaction:
    reaction = resuming.plan_reaction(plan, snapshot)
    if reaction.sign is not Sign.ACCEPTED:
        return reaction
    csv = snapshot.get(CSV, before.namespace, before.name)
    if csv and csv.phase == "Succeeded":
        return Reaction(Sign.ACCEPTED, f"{reaction.note}, and the CSV has Succeeded")
    state = f"is {csv.phase}: {csv.message}" if csv else "is gone"
    is_new_failure = csv and csv.phase == "Failed" and csv.message not in (before.message, *before.failures)
    return Reaction(Sign.REJECTED if is_new_failure else Sign.WORKING, f"{reaction.note}, but the CSV {state}")


REPAIRS = (
    Repair(
        DELETED,
        run_steps_again,
        remedy="Makes OLM run those steps of the plan again, at most three times. A shared CRD comes back only from "
        "the operator's newest version.",
        risk="Someone may have taken the rights away on purpose. A CRD comes back without its objects. "
        f"{resuming.ADMIN_RIGHT}",
        writes=resuming.WRITES,
        reads=resuming.READS,
        needs=(Controller.CATALOG_OPERATOR, Controller.OLM_OPERATOR),
    ),
)
