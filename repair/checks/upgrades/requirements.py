"""CSVs that wait for an account, a right or a CRD that their plan made, and that was deleted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from repair.checks import symptoms
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.upgrades import resuming
from repair.model import kubectl
from repair.model.acceptance import Reaction, Sign
from repair.model.crds import CRD
from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.rbac import ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.crd_users import users_of
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import chains_in
from repair.olm.semantic_versions import is_newer
from repair.olm.victims import blocked_by, is_upgrade

_RIGHTS = (ServiceAccount, Role, RoleBinding, ClusterRole, ClusterRoleBinding)
_VIEWS = {view.KIND.name: view for view in (*_RIGHTS, CRD)}
_CLOCK_SKEW = timedelta(seconds=5)

DELETED = Code(
    "requirement-deleted",
    "Something that a CSV requires, and that its plan made, was deleted",
    symptom='A CSV that used to work is Pending with RequirementsNotMet: "Policy rule not satisfied for service '
    'account", "Service account does not exist" or "CRD is not present".',
    cause="A person or a clean-up tool deleted the operator's service account, role, binding or CRD. Only the "
    "InstallPlan creates those, and OLM does not run a Complete plan again.",
    remedy="Has OLM run just those steps again, in the Complete plan that installed this CSV, at most three times. "
    "A CRD that several namespaces share comes back only from the newest version of the operator.",
    risk="Someone may have taken the rights away on purpose. A CRD comes back without its objects. "
    f"{resuming.ADMIN_RIGHT}",
    reads=resuming.READS + may("get", *_VIEWS.values()),
    writes=resuming.WRITES,
)


def examine(summary: CSVSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = summary.namespace
    if summary.phase not in ("Pending", "Failed") or chains_in(snapshot, CSVSummary, namespace).successors(summary):
        return None
    csv = snapshot.get(CSV, namespace, summary.name)
    if csv is None or not any(each.kind in _VIEWS for each in csv.unmet):
        return None
    plan = plans_in(snapshot, namespace).latest_for(csv.name)
    gone, gap = _deleted_steps(csv, plan, snapshot) if plan else ([], None)
    if gap and not gone:
        raise gap
    if plan is None or not gone:
        return None
    subs = neighbours_in(snapshot, namespace).recording(csv.name)
    listed = ", ".join(map(str, gone))
    lost_objects = " A CRD comes back without its objects." if any(each.kind == CRD.KIND.name for each in gone) else ""
    fault = Fault(
        DELETED,
        csv,
        f"It is {csv.phase}, because something that it requires was deleted: {listed}.",
        [*(f"Unmet requirement: {each}" for each in csv.unmet), f"InstallPlan {plan.name} created {listed}"],
        f"Create what was deleted again, from a backup or from the operator's bundle.{lost_objects}",
        began=csv.unsettled_since,
        dated=csv.dated,
        gist=f"{gone[0]} was deleted",
        blocks=blocked_by(csv, snapshot),
        next_steps=[kubectl.command("describe", csv.KIND, namespace, csv.name)],
        explains=[
            symptoms.csv(namespace, csv.name),
            *([symptoms.mid_upgrade(namespace)] if is_upgrade(csv, snapshot) else []),
        ],
    )
    try:
        why_not = _why_not(csv, plan, snapshot) or _newer_owner(csv, gone, snapshot)
    except Unknown as unread:
        return replace(fault, unknown=unread)
    if why_not:
        return replace(fault, advice=f"{fault.advice} InstallPlan {plan.name} cannot do it: {why_not}.")
    if gap:
        return replace(fault, unknown=gap)
    return replace(
        fault,
        advice=f"Have OLM run those steps of InstallPlan {plan.name} again.{lost_objects}",
        changes=resuming.counted(plan, snapshot, gone),
        acceptance=partial(_reaction, csv, plan),
        affects=subs,
    )


def steps_for_rights(csv: CSV, plan: InstallPlan) -> list[Step]:
    return [step for step in plan.steps if step.resolving == csv.name and _VIEWS.get(step.kind) in _RIGHTS]


def _deleted_steps(csv: CSV, plan: InstallPlan, snapshot: Snapshot) -> tuple[Sequence[Step], Unknown | None]:
    """The steps whose objects are gone, of those that bear on what the CSV lacks. And what could not be read."""
    lacking = {(each.kind, each.name) for each in csv.unmet}
    steps = [step for step in plan.steps if step.resolving == csv.name and step.kind == CRD.KIND.name]
    steps = [step for step in steps if (step.kind, step.name) in lacking]
    if any(kind == ServiceAccount.KIND.name for kind, _ in lacking):
        steps += steps_for_rights(csv, plan)
    gone, gap = [], None
    for step in steps:
        try:
            if is_deleted(step, csv.namespace, snapshot):
                gone.append(step)
        except Unknown as unread:
            gap = unread
    return gone, gap


def is_deleted(step: Step, namespace: str, snapshot: Snapshot) -> bool:
    view = _VIEWS[step.kind]
    return snapshot.get(view, namespace if view.KIND.namespaced else None, step.name) is None


def _why_not(csv: CSV, plan: InstallPlan, snapshot: Snapshot) -> str:
    subs = [each for each in neighbours_in(snapshot, csv.namespace).recording(csv.name) if not each.deleting]
    if not subs:
        return "no Subscription records the CSV, so someone may be removing the operator"
    # A restore gives both a new creation time, and then nothing can be told.
    ended = plan.phase_changed
    if ended and plan.created and csv.created and plan.created <= ended < csv.created - _CLOCK_SKEW:
        return "the CSV was created after the plan had ended, so it is not the one that the plan installed"
    for other in plans_in(snapshot, csv.namespace).perhaps_concerning(subs[0].package, csv.name):
        if other.order > plan.order and other.approved and not other.complete:
            return f"the newer InstallPlan {other.name} has not finished"
    # OLM runs whatever is not marked as done.
    if not all(step.done for step in plan.steps):
        return "it has other steps that are not done"
    return resuming.why_not_again(plan, snapshot)


def _newer_owner(csv: CSV, gone: Sequence[Step], snapshot: Snapshot) -> str:
    """An older schema would drop the fields that only the newer operator knows."""
    for name in (step.name for step in gone if step.kind == CRD.KIND.name):
        for other in users_of(name, snapshot):
            is_same_operator = name in other.owned_crds and other.bundle.packages == csv.bundle.packages
            if is_same_operator and is_newer(other.release, csv.release):
                return f"the newer {other} owns CRD {name} too, so it has to come from that version"
    return ""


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


CHECKS = (Check((DELETED,), (CSVSummary,), examine),)
