"""Points a Subscription's status at what is really there."""

from collections.abc import Hashable, Sequence

from repair.checks.subscriptions.faults import CSV_MISSING, PLAN_LOST, UNBOUND, Installed, Missing, OriginLost
from repair.model.change import Change
from repair.model.olm import GENERATED_BY
from repair.model.olm.subscription import Subscription
from repair.olm.controllers import Controller
from repair.olm.freed_upgrades import approval_in
from repair.olm.plans import plans_in
from repair.repairs import binding
from repair.repairs.repair import Context, Refused, Repair, Steps, Why

#: By the approval in the namespace.
_UPGRADES = {
    "Manual": "Upgrades in the namespace still wait for approval.",
    "Automatic": "Automatic upgrades in the namespace will then go ahead.",
}


class NotCleared(Why):
    STARTS_EARLIER = "clearing its status would go back to its startingCSV {csv}", "Remove that field first."
    MAY_BE_INSTALLED = (
        "nothing tells which package {csvs} is of",
        "Make sure that {csvs} is not this operator, then recreate the Subscription.",
    )


def bind(facts: Installed, context: Context) -> Steps:
    (sub, csv), snapshot = facts, context.snapshot
    plans = plans_in(snapshot, sub.namespace)
    plan = plans.latest_for(csv.name)
    which = f"InstallPlan {plan.name} is the latest Complete plan that" if plan else "No Complete InstallPlan"
    return _steps(
        sub,
        binding.bind(sub, csv.name, plans, snapshot.now),
        f"Bind it to {csv.name}{f' and InstallPlan {plan.name}' if plan else ''}. "
        + _UPGRADES[approval_in(sub.namespace, snapshot)],
        csv.uid,
        [f"{which} lists {csv.name}"],
    )


def find_plan(facts: Installed, context: Context) -> Steps:
    if not isinstance(facts, OriginLost):
        return bind(facts, context)
    (sub, csv), snapshot = facts, context.snapshot
    if plan := plans_in(snapshot, sub.namespace).latest_for(csv.name):
        advice, changes = f"Refer it to InstallPlan {plan.name}.", binding.refer(sub, plan, snapshot.now)
    else:
        advice, changes = f"Remove the {GENERATED_BY} annotation.", binding.forget_origin(sub)
    return _steps(sub, changes, f"{advice} {_UPGRADES[approval_in(sub.namespace, snapshot)]}")


def clear(facts: Missing, context: Context) -> Steps:
    sub, gone, unattributed = facts
    if sub.starting_csv not in ("", gone):
        raise Refused(NotCleared.STARTS_EARLIER, csv=sub.starting_csv)
    if unattributed:
        raise Refused(NotCleared.MAY_BE_INSTALLED, csvs=unattributed)
    target = sub.starting_csv or "the head of its channel"
    return _steps(
        sub,
        binding.unbind(sub, context.snapshot.now),
        f"Clear its record of {gone}, so that OLM installs {target}.",
        (gone, target),
    )


def _steps(
    sub: Subscription, changes: Sequence[Change], advice: str, aim: Hashable = None, evidence: Sequence[str] = ()
) -> Steps:
    # One that is still lost keeps the resolver in the loop that undoes the others.
    together = ("resolution", sub.namespace)
    return Steps(changes, advice, evidence, aim=aim, acceptance=binding.resolved(sub, changes), together=together)


REPAIRS = (
    Repair(
        UNBOUND,
        bind,
        remedy="Points the status at the CSV and its latest Complete InstallPlan. With no such plan, it removes the "
        f"dangling reference and the {GENERATED_BY} annotation.",
        risk="Low. The operator keeps running. Blocked Automatic upgrades start at once.",
        writes=binding.WRITES,
        default=True,
    ),
    Repair(
        PLAN_LOST,
        find_plan,
        remedy="Points the status back at the installed CSV and its plan, so that OLM plans again. It may also "
        f"remove the {GENERATED_BY} annotation.",
        risk="Low. An Automatic upgrade goes ahead. A Manual one still waits for approval.",
        writes=binding.WRITES,
        default=True,
    ),
    Repair(
        CSV_MISSING,
        clear,
        remedy="Clears the recorded CSV, state and plan reference, and OLM installs the head of the channel.",
        risk="Someone may have deleted the CSV on purpose, and the head of the channel may be newer than what ran.",
        writes=binding.WRITES,
        needs=(Controller.CATALOG_OPERATOR,),
    ),
)
