"""Has OLM run a plan again. It passes over the steps that are done."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from repair.checks.check import may
from repair.model.cause import Cause
from repair.model.change import Change, patch
from repair.model.fields import Json
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.model.workloads import Deployment
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import chains_in
from repair.olm.victims import fails_forward
from repair.preflight.verdict import outlook
from repair.repairs.accepting import evidence_of, require_accepted
from repair.repairs.attempts import count_attempt
from repair.repairs.repair import Context, Reaction, Refused, Sign, Steps, Why, as_it_is_now

READS = may("list", Subscription, CSV, InstallPlan, OperatorGroup, Deployment) + may("get", ConfigMap)
WRITES = may("patch", InstallPlan) + may("patch", InstallPlan, subresource="status")
ADMIN_RIGHT = "The right to patch installplans/status amounts to cluster-admin."


#: As OLM wrote its hashes until OpenShift 4.14: a 32-bit number, with other characters for the digits.
_OLD_HASH = re.compile("[4-9bcdf]{4,10}")
_SPEC_HASH = "olm.deployment-spec-hash"
_NOT_NOW = "the plan cannot be resumed now: "


class NotRun(Why):
    NO_SINGLE_GROUP = (
        "the namespace has {count} OperatorGroups, and OLM needs exactly one",
        "Put that right first. {advice}",
    )
    NOT_APPROVED = _NOT_NOW + "it is not approved"
    BEING_DELETED = _NOT_NOW + "it is being deleted"
    NO_STEPS = _NOT_NOW + "it has no steps"
    BUNDLE_GONE = _NOT_NOW + "ConfigMap {bundle}, which held its bundle, is gone or empty"
    OTHER_ROLE_NAMES = _NOT_NOW + (
        "an older OLM made it, and this one would give {step} another name, find no such step and fail the plan"
    )
    HOLDS_A_SECRET = _NOT_NOW + "its steps hold a Secret's data, which the change would show"
    FAILS_FORWARD = "the namespace fails forward, so OLM goes past the plan as soon as the catalog has a later version"
    NOT_REFERRED_TO = (
        _NOT_NOW + "no Subscription refers to it",
        "{advice} Set the Subscription's status.installPlanRef to this plan first.",
    )
    SUPERSEDED = _NOT_NOW + "the newer InstallPlan {plan} has taken its place"
    CSV_DELETED = _NOT_NOW + "CSV {csv}, which it installed, has been deleted since"
    CSV_REPLACED = _NOT_NOW + "CSV {newer} has replaced {csv} since"
    NOT_WANTED = _NOT_NOW + "no Subscription wants {csv} any more"
    BLOCKED = "a step that is left would fail, or would destroy something ({codes})", "{what} Keep the plan. {accept}"
    MAY_ERASE = (
        "it is not known whether the new CRDs would erase values or drop versions that are in use",
        "Run this with the right to list the objects of those CRDs, and the CSVs of all namespaces. Keep the plan.",
    )


def require_one_group(namespace: str, snapshot: Snapshot) -> None:
    count = len(snapshot.list(OperatorGroup, namespace))
    if count != 1:
        raise Refused(NotRun.NO_SINGLE_GROUP, count=count)


def require_runnable(plan: InstallPlan, snapshot: Snapshot) -> None:
    """What holds for any run of a plan."""
    if not plan.approved:
        raise Refused(NotRun.NOT_APPROVED)
    if plan.deleting or not plan.steps:
        raise Refused(NotRun.BEING_DELETED if plan.deleting else NotRun.NO_STEPS)
    # OLM loads the bundle of every step, done or not, and fails the plan if one is missing.
    for namespace, name in sorted({where for step in plan.steps if (where := step.config_map)}):
        bundle = snapshot.get(ConfigMap, namespace, name)
        if bundle is None or bundle.deleting or not bundle.has_content:
            raise Refused(NotRun.BUNDLE_GONE, bundle=f"{namespace}/{name}")
    old_role = next(filter(_has_old_role_name, plan.steps), None)
    if old_role and not _olm_has_old_hashes(plan.namespace, snapshot):
        raise Refused(NotRun.OTHER_ROLE_NAMES, step=old_role)


def _has_old_role_name(step: Step) -> bool:
    """OLM names a CSV's roles after the CSV and a hash, and works that name out again for each run of the plan."""
    start, _, suffix = step.name.rpartition("-")
    is_generated = start.startswith(step.resolving) or step.resolving.startswith(start)
    return bool(
        step.kind in ("Role", "ClusterRole") and step.config_map and is_generated and _OLD_HASH.fullmatch(suffix)
    )


def _olm_has_old_hashes(namespace: str, snapshot: Snapshot) -> bool:
    """It labels each operator's Deployment with the same sort of hash. A stuck operator keeps an old label."""
    seen = snapshot.seen(Deployment, None, optional=True) or snapshot.seen(Deployment, namespace, optional=True)
    hashes = [each.labels[_SPEC_HASH] for each in seen if _SPEC_HASH in each.labels]
    return bool(hashes) and all(map(_OLD_HASH.fullmatch, hashes))


def counted_run(plan: InstallPlan, context: Context, redo: Sequence[Step] = ()) -> list[Change]:
    """A run that nobody has asked for by name."""
    require_one_group(plan.namespace, context.snapshot)
    if fails_forward(plan.namespace, context.snapshot):
        raise Refused(NotRun.FAILS_FORWARD)
    require_runnable(plan, context.snapshot)
    return [*count_attempt(plan, context), run_again(plan, redo)]


def resume(plan: InstallPlan, context: Context) -> Steps:
    """For a failed plan."""
    snapshot = context.snapshot
    neighbours = neighbours_in(snapshot, plan.namespace)
    if plan.name not in neighbours.plans:
        raise Refused(NotRun.NOT_REFERRED_TO)
    for name in plan.bundles:
        _require_wanted(plan, name, snapshot)
    csvs = [snapshot.get(CSV, plan.namespace, name) for name in plan.bundles]
    return Steps(
        counted_run(plan, context),
        "Resume the plan, so that OLM runs its other steps.",
        acceptance=partial(plan_reaction, plan),
        affects=[*filter(None, csvs), *(sub for name in plan.bundles for sub in neighbours.recording[name])],
    )


def _require_wanted(plan: InstallPlan, csv_name: str, snapshot: Snapshot) -> None:
    namespace = plan.namespace
    subs = neighbours_in(snapshot, namespace).recording[csv_name]
    for package in {*plan.bundles[csv_name].packages, *(each.package for each in subs)} or {""}:
        for other in plans_in(snapshot, namespace).perhaps_concerning(package, csv_name):
            if other.order > plan.order:
                raise Refused(NotRun.SUPERSEDED, plan=other.name)
    csv = snapshot.get(CSV, namespace, csv_name)
    if plan.installed(csv_name) and (csv is None or csv.terminating):
        raise Refused(NotRun.CSV_DELETED, csv=csv_name)
    if csv and (newer := chains_in(snapshot, namespace).successors(csv)):
        raise Refused(NotRun.CSV_REPLACED, csv=csv_name, newer=newer[0].name)
    left = [step for step in plan.steps_left if step.resolving == csv_name]
    # The Subscription of a dependency is one of the plan's own steps.
    if left and not any(not each.deleting for each in subs) and all(step.kind != "Subscription" for step in left):
        raise Refused(NotRun.NOT_WANTED, csv=csv_name)


def after_preflight(
    steps: Steps, plan: InstallPlan, context: Context, more: Sequence[Cause] = (), but: str = ""
) -> Steps:
    """Refuses a resume that would fail, or would erase a value in use or may do so, as an approval is refused.

    Anything else that cannot be checked stops no resume: the plan can only fail again.
    """
    # It reads every object of the plan's CRDs, so not again between counting the attempt and making it.
    if plan in context.written:
        return steps
    ahead = outlook(plan, context.snapshot)
    blockers = [*more, *(each for each in ahead.blockers if each.code != but)]
    accepted = require_accepted(blockers, plan, context, NotRun.BLOCKED)
    if ahead.loss_unknown:
        raise Refused(NotRun.MAY_ERASE, [f"Not checked: {each.reason}" for each in ahead.loss_unknown])
    reasons = list(dict.fromkeys(gap.reason for gap in ahead.gaps))
    unchecked = [f"Not every step that is left could be checked: {some(reasons, 2)}"] if reasons else []
    return replace(
        steps,
        advice=f"{steps.advice} {accepted}".rstrip(),
        evidence=[*steps.evidence, *unchecked],
        warnings=list(evidence_of("Accepted blocker", blockers)),
    )


def run_again(plan: InstallPlan, redo: Sequence[Step] = ()) -> Change:
    status: Json = {"phase": "Installing", "startTime": None, "conditions": None, "message": None}
    if redo:
        # The change repeats every step, and is shown in the report and the log.
        if any(step.kind == "BundleSecret" and not step.config_map for step in plan.steps):
            raise Refused(NotRun.HOLDS_A_SECRET)
        status["plan"] = [step.raw | {"status": "Unknown"} if step in redo else step.raw for step in plan.steps]
    steps = ", ".join(map(str, redo or plan.steps_left))
    return replace(
        patch(plan, "status", plan.progress, status),
        description=f"Set it to Installing, so that OLM runs these steps again: {steps or 'none is left'}",
    )


def plan_reaction(before: InstallPlan, snapshot: Snapshot) -> Reaction:
    """To an approval, or to a resume."""
    plan, is_first_run = as_it_is_now(before, snapshot), not before.approved
    if plan is None:
        return Reaction(Sign.STANDS)
    if plan.complete:
        return Reaction(Sign.ACCEPTED, f"InstallPlan {plan.name} is Complete")
    # On a first run, an error may pass while OLM retries. On a later one, it shows that the cause is still there.
    if plan.error and plan.under_way and is_first_run:
        return Reaction(Sign.WORKING, f"OLM retries the plan, and says: {plan.error}")
    if plan.error or plan.phase == "Failed":
        again = "" if is_first_run else " again"
        return Reaction(Sign.REJECTED, f"OLM ran the plan{again}, and says: {plan.error or 'it failed'}")
    # A resume sets the phase itself, so there only the start time is OLM's word.
    if plan.started or (is_first_run and plan.phase == "Installing"):
        return Reaction(Sign.WORKING, "OLM is running the plan, and has not finished yet")
    return Reaction(Sign.NONE, "OLM has not begun to run the plan yet")
