"""Has OLM run a plan again. It passes over the steps that are done."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from repair.checks.check import Fault, may
from repair.checks.upgrades.attempts import count_attempt, why_no_attempt
from repair.model.acceptance import Reaction, Sign
from repair.model.change import Change, patch
from repair.model.fields import Json
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import chains_in
from repair.olm.victims import fails_forward

READS = may("list", Subscription, CSV, InstallPlan, OperatorGroup) + may("get", ConfigMap)
WRITES = may("patch", InstallPlan) + may("patch", InstallPlan, subresource="status")
ADMIN_RIGHT = "The right to patch installplans/status lets its holder make OLM create anything: it is cluster-admin."


def why_olm_runs_nothing(namespace: str, snapshot: Snapshot) -> str:
    count = len(snapshot.list(OperatorGroup, namespace))
    return "" if count == 1 else f"the namespace has {count} OperatorGroups, and OLM needs exactly one"


def why_not_runnable(plan: InstallPlan, snapshot: Snapshot) -> str:
    """What holds for any run of a plan. Empty if nothing is in the way."""
    if not plan.approved:
        return "it is not approved"
    if plan.deleting or not plan.steps:
        return "it is being deleted" if plan.deleting else "it has no steps"
    # OLM loads the bundle of every step, done or not, and fails the plan if one is missing.
    for namespace, name in sorted({where for step in plan.steps if (where := step.config_map)}):
        bundle = snapshot.get(ConfigMap, namespace, name)
        if bundle is None or bundle.deleting or not bundle.has_content:
            return f"ConfigMap {namespace}/{name}, which held its bundle, is gone or empty"
    return ""


def why_not_again(plan: InstallPlan, snapshot: Snapshot) -> str:
    """The same, for a run that nobody has asked for by name."""
    if why := why_olm_runs_nothing(plan.namespace, snapshot):
        return why
    if fails_forward(plan.namespace, snapshot):
        return "the namespace fails forward, so OLM goes past it as soon as the catalog has a later version"
    why = why_not_runnable(plan, snapshot)
    # The attempt that this repair has just counted must not stand in its own way.
    return why or ("" if plan in snapshot.written else why_no_attempt(plan, snapshot.now))


def why_not_resume(plan: InstallPlan, snapshot: Snapshot) -> str:
    """For a failed plan."""
    if plan.name not in neighbours_in(snapshot, plan.namespace).plans:
        return "no Subscription refers to it. Set the Subscription's status.installPlanRef to this plan first"
    for name in plan.bundles:
        if why := _why_not_wanted(plan, name, snapshot):
            return why
    return why_not_again(plan, snapshot)


def _why_not_wanted(plan: InstallPlan, csv_name: str, snapshot: Snapshot) -> str:
    namespace = plan.namespace
    subs = neighbours_in(snapshot, namespace).recording(csv_name)
    for package in {*plan.bundles[csv_name].packages, *(each.package for each in subs)} or {""}:
        for other in plans_in(snapshot, namespace).perhaps_concerning(package, csv_name):
            if other.order > plan.order:
                return f"the newer InstallPlan {other.name} has taken its place"
    csv = snapshot.get(CSVSummary, namespace, csv_name)
    if plan.installed(csv_name) and (csv is None or csv.terminating):
        return f"CSV {csv_name}, which it installed, has been deleted since"
    if csv and (newer := chains_in(snapshot, CSVSummary, namespace).successors(csv)):
        return f"CSV {newer[0].name} has replaced {csv_name} since"
    left = [step for step in plan.steps if step.resolving == csv_name and not step.done]
    # The Subscription of a dependency is one of the plan's own steps.
    if left and not any(not each.deleting for each in subs) and all(step.kind != "Subscription" for step in left):
        return f"no Subscription wants {csv_name} any more"
    return ""


def run_again(plan: InstallPlan, redo: Sequence[Step] = ()) -> Change:
    status: Json = {"phase": "Installing", "startTime": None, "conditions": None, "message": None}
    if redo:
        status["plan"] = [step.raw | {"status": "Unknown"} if step in redo else step.raw for step in plan.steps]
    steps = ", ".join(map(str, redo or [step for step in plan.steps if not step.done]))
    description = f"Set it to Installing, so that OLM runs these steps again: {steps or 'none is left'}"
    return replace(patch(plan, "status", plan.progress, status), description=description)


def counted(plan: InstallPlan, snapshot: Snapshot, redo: Sequence[Step] = ()) -> list[Change]:
    return [*([] if plan in snapshot.written else [count_attempt(plan, snapshot.now)]), run_again(plan, redo)]


def with_resume(fault: Fault, plan: InstallPlan, first: Sequence[Change], advice: str, snapshot: Snapshot) -> Fault:
    neighbours = neighbours_in(snapshot, plan.namespace)
    csvs = [snapshot.get(CSVSummary, plan.namespace, name) for name in plan.bundles]
    return replace(
        fault,
        advice=advice,
        changes=[*first, *counted(plan, snapshot)],
        acceptance=partial(plan_reaction, plan),
        affects=[*filter(None, csvs), *(sub for name in plan.bundles for sub in neighbours.recording(name))],
    )


def plan_reaction(before: InstallPlan, snapshot: Snapshot) -> Reaction:
    plan = snapshot.get(InstallPlan, before.namespace, before.name)
    if plan is None or plan.uid != before.uid:
        return Reaction(Sign.STANDS)
    if plan.complete:
        return Reaction(Sign.ACCEPTED, f"InstallPlan {plan.name} is Complete")
    if plan.error or plan.phase == "Failed":
        return Reaction(Sign.REJECTED, f"OLM ran the plan again, and says: {plan.error or 'it failed'}")
    if plan.started:
        return Reaction(Sign.WORKING, "OLM is running the plan, and has not finished yet")
    return Reaction(Sign.NONE, "OLM has not begun to run the plan yet")
