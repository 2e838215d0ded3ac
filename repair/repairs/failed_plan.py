"""Resumes a failed plan whose cause has passed."""

from dataclasses import replace

from repair.checks.upgrades.failed_plans import PLAN_FAILED, FailedPlan
from repair.model.olm.installplan import InstallPlan
from repair.model.words import some
from repair.olm.controllers import Controller
from repair.preflight.verdict import outlook
from repair.repairs import resuming
from repair.repairs.repair import Context, Refused, Repair, Steps, Why


class NotResumed(Why):
    CAUSE_REMAINS = (
        "its cause is still there",
        "{advice} Keep the plan: once the cause has passed, resuming it finishes the upgrade.",
    )
    BOUND_TO_FAIL = "a step that the plan has left would fail", "{advice} Keep the plan."
    ERASES_FIELDS = (
        "the new CRDs would erase fields of existing objects",
        "Save those objects, take the fields out of them, and run this again. Keep the plan.",
    )


def require_steps_can_pass(plan: InstallPlan, context: Context, but: str = "") -> list[str]:
    """Gives what could not be checked. That stops no resume, since few jobs may list every operator's objects."""
    # It reads every object of the plan's CRDs, so not again between the steps.
    if context.written:
        return []
    ahead = outlook(plan, context.snapshot)
    if any(each.code != but for each in ahead.blockers):
        raise Refused(NotResumed.BOUND_TO_FAIL)
    if ahead.erased:
        raise Refused(NotResumed.ERASES_FIELDS, ahead.erased[:10])
    reasons = list(dict.fromkeys(gap.reason for gap in ahead.gaps))
    return [f"Not every step that is left could be checked: {some(reasons, 2)}"] if reasons else []


def resume(facts: FailedPlan, context: Context) -> Steps:
    steps = resuming.resume(facts.plan, context)
    if facts.cause_remains:
        raise Refused(NotResumed.CAUSE_REMAINS)
    unchecked = require_steps_can_pass(facts.plan, context)
    unseen = facts.cause_remains is None
    seen = "Only another run can show whether the cause remains" if unseen else "The cause is no longer there"
    return replace(steps, evidence=[seen, *unchecked])


REPAIRS = (
    Repair(
        PLAN_FAILED,
        resume,
        remedy="Resumes the plan once its cause can no longer be seen and no other step is known to fail, at "
        "most three times. OLM passes over the steps that are done. Do not delete the plan: it is the only thing that "
        "can finish the upgrade.",
        risk=f"The upgrade goes ahead. If the cause remains, the plan only fails again. {resuming.ADMIN_RIGHT}",
        writes=resuming.WRITES,
        reads=resuming.READS,
        needs=(Controller.CATALOG_OPERATOR,),
    ),
)
