"""CSVs that wait for an account, a right or a CRD that their plan made, and that was deleted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.csv_faults import on_csv
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.subscription import Subscription
from repair.model.rbac import ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import chains_in

RIGHTS = (ServiceAccount, Role, RoleBinding, ClusterRole, ClusterRoleBinding)
_VIEWS = {view.KIND.name: view for view in (*RIGHTS, CRD)}


class Deleted(NamedTuple):
    csv: CSV
    #: The Complete plan that installed it, and the steps whose objects are gone.
    plan: InstallPlan
    steps: Sequence[Step]


DELETED = Code(
    "requirement-deleted",
    "Something that a CSV requires, and that its plan made, was deleted",
    symptom='A CSV that used to work is Pending with RequirementsNotMet: "Policy rule not satisfied for service '
    'account", "Service account does not exist" or "CRD is not present".',
    cause="The operator's service account, role, binding or CRD was deleted, and OLM does not run a Complete plan "
    "again.",
    reads=may("list", Subscription, CSV, InstallPlan) + may("get", *_VIEWS.values()),
)


def examine(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = csv.namespace
    lacks_one = csv.phase in ("Pending", "Failed") and any(each.kind in _VIEWS for each in csv.unmet)
    if not lacks_one or chains_in(snapshot, namespace).successors(csv):
        return None
    plan = plans_in(snapshot, namespace).latest_for(csv.name)
    gone, gap = _deleted_steps(csv, plan, snapshot) if plan else ([], None)
    if gap and not gone:
        raise gap
    if plan is None or not gone:
        return None
    listed = ", ".join(map(str, gone))
    lost_objects = " A CRD comes back without its objects." if any(each.kind == CRD.KIND.name for each in gone) else ""
    cause = Cause(
        f"It is {csv.phase}, because something that it requires was deleted: {listed}.",
        f"Create what was deleted again, from a backup or from the operator's bundle.{lost_objects}",
        [*(f"Unmet requirement: {each}" for each in csv.unmet), f"InstallPlan {plan.name} created {listed}"],
        brief=f"{gone[0]} was deleted",
    )
    return replace(on_csv(DELETED, csv, cause, snapshot), facts=Deleted(csv, plan, gone), unknown=gap)


def steps_for_rights(csv: CSV, plan: InstallPlan) -> list[Step]:
    return [step for step in plan.steps if step.resolving == csv.name and _VIEWS.get(step.kind) in RIGHTS]


def _deleted_steps(csv: CSV, plan: InstallPlan, snapshot: Snapshot) -> tuple[Sequence[Step], Unknown | None]:
    """The steps whose objects are gone, of those that bear on what the CSV lacks. And what could not be read."""
    lacking = {(each.kind, each.name) for each in csv.unmet}
    steps = [
        step
        for step in plan.steps
        if step.resolving == csv.name and step.kind == CRD.KIND.name and (step.kind, step.name) in lacking
    ]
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
    return snapshot.get(_VIEWS[step.kind], namespace, step.name) is None
