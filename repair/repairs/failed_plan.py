"""Resumes a failed plan whose cause has passed."""

from dataclasses import replace

from repair.checks.upgrades.failed_plans import PLAN_FAILED, Resumable
from repair.olm.controllers import Controller
from repair.repairs import resuming
from repair.repairs.repair import Context, Refused, Repair, Steps, Why


class NotResumed(Why):
    CAUSE_REMAINS = (
        "its cause is still there",
        "{advice} Keep the plan: once the cause has passed, resuming it finishes the upgrade.",
    )


def resume(facts: Resumable, context: Context) -> Steps:
    steps = resuming.resume(facts.plan, context)
    if facts.cause_remains:
        raise Refused(NotResumed.CAUSE_REMAINS)
    steps = replace(steps, evidence=["The cause is no longer there"])
    if facts.cause_remains is None:
        unseen = "Only another run can show whether the cause remains"
        steps = replace(steps, advice=f"{facts.advice} {steps.advice}", evidence=[unseen])
    return resuming.after_preflight(steps, facts.plan, context)


REPAIRS = (
    Repair(
        PLAN_FAILED,
        resume,
        remedy="Resumes the plan, at most three times, once the cause is gone and no step has a blocker. Do not "
        "delete the plan: only it can finish the upgrade.",
        risk=f"The upgrade goes ahead. If the cause remains, the plan only fails again. {resuming.ADMIN_RIGHT}",
        writes=resuming.WRITES,
        reads=resuming.READS,
        needs=(Controller.CATALOG_OPERATOR,),
    ),
)
