"""Finds the InstallPlans that await approval, and judges them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from repair.checks.evaluator import Evaluator
from repair.engine.scanning.subjects import list_subjects
from repair.model.olm.installplan import InstallPlan, WaitingPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import Error, Preflight, Unchecked, Verdict
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some
from repair.preflight.verdict import judge
from repair.settings import Settings


class PreflightSettings(Settings):
    """A run with these judges the waiting plans, and does nothing else."""

    #: Only the plan that a Subscription of this name waits for.
    subscription: str | None = None
    dry_run: Literal["client"] = "client"


class Judged(NamedTuple):
    plans: list[Preflight]
    unchecked: set[Unchecked]
    #: The kinds that were wanted and unknown.
    missing: set[Kind]


def judge_plans(
    plans: Iterable[InstallPlan], evaluator: Evaluator, *, dry_runs: bool, missing: set[Kind] | None = None
) -> list[Preflight]:
    """One entry for each that awaits approval. A stop or a bug makes it `unknown`."""

    def look(plan: InstallPlan, snapshot: Snapshot, _: object) -> Preflight:
        return judge(plan, snapshot, dry_runs=dry_runs, missing=missing)

    waiting = sorted({each for each in plans if each.awaits_approval and not each.deleting}, key=str)
    results = evaluator.evaluate([partial(evaluator.guarded, look, plan, plan) for plan in waiting])
    return [
        Preflight(plan.namespace, plan.name, list(plan.bundles), Verdict.UNKNOWN, [], [], [result.reason])
        if isinstance(result, Unknown)
        else result
        for plan, result in zip(waiting, results, strict=True)
    ]


def seen_by_a_scan(namespaces: Iterable[str], evaluator: Evaluator) -> list[Preflight]:
    """The checks have listed the plans wherever one waits. So with none, this reads nothing."""
    snapshot = evaluator.snapshot
    held = [each for each in set(namespaces) if each and snapshot.holds(InstallPlan, each)]
    lists = evaluator.evaluate([partial(snapshot.seen, InstallPlan, each) for each in held])
    # A job that may only read would set off alarms with its refused dry runs.
    return judge_plans(
        (plan for each in lists if not isinstance(each, Unknown) for plan in each), evaluator, dry_runs=False
    )


def asked_for(settings: PreflightSettings, evaluator: Evaluator) -> Judged:
    view = Subscription if settings.subscription else WaitingPlan
    subjects = list_subjects([view], evaluator.settings.scope, evaluator)
    gaps = [(namespace, gap) for _, namespace, gap in subjects.gaps]
    plans = [each for each in subjects.by_view[view] if isinstance(each, InstallPlan)]
    if name := settings.subscription:
        subs = [each for each in subjects.by_view[view] if isinstance(each, Subscription) and each.name == name]
        if len(subs) > 1 or not (subs or gaps):
            evaluator.errors.append(_not_one(name, subs))
            subs = []
        lookups = [partial(evaluator.snapshot.get, InstallPlan, sub.namespace, sub.plan) for sub in subs]
        for sub, plan in zip(subs, evaluator.evaluate(lookups), strict=True):
            gaps = [(sub.namespace, plan)] if isinstance(plan, Unknown) else []
            plans = [plan] if isinstance(plan, InstallPlan) else []
    missing = {gap.kind for _, gap in gaps if gap.kind}
    return Judged(
        judge_plans(plans, evaluator, dry_runs=True, missing=missing),
        {Unchecked("preflight", namespace, gap.reason) for namespace, gap in gaps},
        missing,
    )


def _not_one(name: str, subs: Sequence[Subscription]) -> Error:
    where = some([each.namespace for each in subs])
    message = (
        f"Subscription {name} is in {where}; choose one with --namespace"
        if subs
        else f"no Subscription {name} was found"
    )
    return Error("list", Subscription.KIND.plural, None, None, message)
