"""InstallPlans that failed, and that a Subscription still waits on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repair.checks import services, symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.rollback_hint import way_back
from repair.checks.upgrades.plan_failures import WEBHOOKS, as_lines, cause_of, remaining
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.plans import plan_with_error
from repair.olm.victims import fails_forward
from repair.preflight.requirements import OperatorCondition
from repair.preflight.verdict import outlook

PLAN_FAILED = Code(
    "installplan-failed",
    "A Subscription's InstallPlan failed, or OLM retries it forever",
    symptom='InstallPlanFailed or InstallComponentFailed on the Subscription, "Upgrade failed" in the console, or a '
    'plan that stays Installing with "retrying execution due to error".',
    cause="The API server refused one of the plan's steps: an API was missing, a webhook was down, or existing "
    "objects do not fit a CRD's new schema. OLM never runs a failed plan again.",
    reads=may("list", Subscription, CSV, InstallPlan, OperatorGroup)
    + may("get", ConfigMap, CRD, OperatorCondition)
    + may("list", *WEBHOOKS)
    + services.READS,
)


class Resumable(NamedTuple):
    plan: InstallPlan
    #: Whether its cause is still there. None if only another run can show that.
    cause_remains: bool | None
    #: What a person does about that cause.
    advice: str


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    try:
        plan = plan_with_error(sub, snapshot)
    except Unknown as gap:
        return _by_the_condition(sub, gap)
    if plan is None:
        return None
    cause = cause_of(plan.error)
    # With no usable OperatorGroup, OLM retries every plan. One that has failed for good is a fault of its own.
    fault = replace(
        on_plan(PLAN_FAILED, sub, plan, cause, snapshot),
        explained_by=[
            symptoms.plan(plan.namespace, plan.name),
            *([symptoms.plans(plan.namespace)] if plan.under_way else []),
        ],
    )
    if plan.under_way:
        return replace(fault, advice=f"{cause.advice} OLM then continues by itself.")
    try:
        remains = remaining(cause, plan, snapshot)
    except Unknown as gap:
        return with_outlook(replace(fault, unknown=gap), cause, plan, sub, snapshot)
    if cause.retryable:
        fault = replace(fault, facts=Resumable(plan, None if remains is None else bool(remains), cause.advice))
    return with_outlook(fault, cause, plan, sub, snapshot, remains or ())


def with_outlook(
    fault: Fault, cause: Cause, plan: InstallPlan, sub: Subscription, snapshot: Snapshot, remains: Sequence[str] = ()
) -> Fault:
    """Adds what shows that the cause `remains`, what would fail next, and the way back."""
    if snapshot.is_recheck:
        return replace(fault, evidence=[*fault.evidence, *remains])
    ahead = outlook(plan, snapshot)
    others = [each for each in ahead.blockers if each.code != cause.code]
    # Where preflight finds the same cause, it says the same and more.
    same = as_lines([each for each in ahead.blockers if each.code == cause.code]) or remains
    evidence = [*same, *as_lines(others), *(f"After the plan: {each.summary}" for each in ahead.afterwards)]
    advice = [fault.advice, *(each.advice for each in (*others, *ahead.afterwards))]
    new = snapshot.get(CSV, sub.namespace, sub.current_csv, optional=True)
    if new and (old := snapshot.get(CSV, sub.namespace, new.replaces, optional=True)):
        fault = replace(fault, hints=[way_back(old, sub)])
    return replace(fault, evidence=[*fault.evidence, *evidence], advice=" ".join(dict.fromkeys(advice)))


def on_plan(code: Code, sub: Subscription, plan: InstallPlan, cause: Cause, snapshot: Snapshot) -> Fault:
    what = f"The plan for {', '.join(plan.bundles) or sub.package}"
    stopped = [f"It stopped at the step for {step}" for step in plan.steps_left[:1]]
    return Fault(
        code,
        plan,
        f"{what} {'keeps failing' if plan.under_way else 'failed'}. {cause.summary}",
        [*stopped, f"Its message is: {plan.error}" if plan.error else "It gives no message", *cause.evidence],
        cause.advice,
        began=plan.started if plan.under_way else None,
        gist=f"its plan failed: {cause.brief}",
        final=not plan.under_way,
        blocks=[sub],
        next_steps=[kubectl.command("describe", plan.KIND, plan.namespace, plan.name)],
        cause=plan.full_name,
        explains=[
            *([] if fails_forward(plan.namespace, snapshot) else [symptoms.failed_plan(sub.namespace)]),
            *(symptoms.csv(sub.namespace, name) for name in plan.bundles),
        ],
    )


def _by_the_condition(sub: Subscription, gap: Unknown) -> Fault:
    """OLM copies a plan's failure onto its Subscriptions."""
    condition = sub.conditions.get("InstallPlanFailed")
    if condition is None:
        raise gap
    cause = cause_of(condition.message)
    return Fault(
        PLAN_FAILED,
        sub,
        f"Its InstallPlan {sub.plan} failed. {cause.summary}",
        [f"InstallPlanFailed: {condition.message or condition.reason}"],
        cause.advice,
        began=condition.since,
        next_steps=[kubectl.command("describe", InstallPlan.KIND, sub.namespace, sub.plan)],
        unknown=gap,
        explains=[symptoms.failed_plan(sub.namespace), symptoms.csv(sub.namespace, sub.current_csv)],
        explained_by=[symptoms.plan(sub.namespace, sub.plan)],
    )
