"""Upgrades that wait for a reason which their own Subscription does not show."""

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.olm.messages import quoted
from repair.olm.plans import plan_that_matters
from repair.olm.victims import blocked_by
from repair.preflight.requirements import OperatorCondition

HELD = Code(
    "upgrade-held",
    "A neighbour or the operator itself holds an upgrade back",
    symptom="A Subscription with Automatic approval is UpgradePending, and its plan is RequiresApproval. Or the new "
    'CSV stays Pending with OperatorConditionNotUpgradeable: "operator is not upgradeable".',
    cause="OLM makes one plan for a whole namespace, so one Manual Subscription makes all of them wait. Or the "
    "running operator has set Upgradeable=False in its OperatorCondition.",
    remedy="Approve the plan, or move the Manual operator to a namespace of its own. For Upgradeable=False, do what "
    "the operator's message asks, or override it in the OperatorCondition's spec.overrides.",
    reads=may("list", Subscription, CSV, InstallPlan, OperatorGroup),
)


def examine_subscription(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if sub.manual or not (sub.plan and sub.waits_for_plan):
        return None
    manual = snapshot.derived(
        lambda: some([each.name for each in snapshot.seen(Subscription, sub.namespace) if each.manual], 5),
        sub.namespace,
    )
    plan = plan_that_matters(sub, snapshot) if manual else None
    if plan is None or not plan.awaits_approval or sub.current_csv == sub.installed_csv != "":
        return None
    return Fault(
        HELD,
        sub,
        f"It is Automatic, but waits for approval because Subscription {manual} in its namespace is Manual.",
        [f"InstallPlan {plan.name} for {sub.current_csv or sub.package} is RequiresApproval"],
        f"Review InstallPlan {plan.name}, and set its spec.approved to true. To avoid the wait, set "
        f"spec.installPlanApproval of {manual} to Automatic, or move that operator to a namespace of its own.",
        gist=f"held by Manual Subscription {manual}",
        involves=[plan],
        state=State.AWAITING_APPROVAL,
        next_steps=[kubectl.show(plan)],
    )


def examine_csv(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if csv.phase != "Pending" or not csv.is_held or is_young(csv.unsettled_since, snapshot, settings):
        return None
    said = quoted(csv.message.rpartition("operator is not upgradeable: ")[2]) or "it gives no reason"
    if said.endswith("is outdated"):
        summary = f"It waits until {csv.replaces} reports its Upgradeable condition again: {said}."
    else:
        summary = f"It waits, because the OperatorCondition of {csv.replaces} says Upgradeable=False: {said}."
    return Fault(
        HELD,
        csv,
        summary,
        [f"{csv.reason}: {csv.message}"],
        "Do what the operator asks, or let it finish. If you are sure that the upgrade is safe, add Upgradeable=True "
        f"to spec.overrides of OperatorCondition {csv.replaces}.",
        gist="the operator says Upgradeable=False",
        began=csv.unsettled_since,
        dated=csv.dated,
        blocks=blocked_by(csv, snapshot),
        next_steps=[kubectl.command("get", OperatorCondition.KIND, csv.namespace, csv.replaces, "-o", "yaml")],
        explains=[symptoms.stuck(csv.namespace, csv.name), symptoms.mid_upgrade(csv.namespace)],
    )
