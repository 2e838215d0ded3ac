"""Finds the InstallPlans that await approval, and judges them."""

from collections.abc import Iterable
from functools import partial

from repair.checks.evaluator import Evaluator
from repair.engine.scanning.scan import Results, Scan
from repair.engine.scanning.subjects import Subjects, list_subjects
from repair.model.olm.installplan import InstallPlan, WaitingPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import Error, Judged, Operator, Preflight, Report, Unchecked, Verdict
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some
from repair.preflight.verdict import judge


def _judged(
    plans: Iterable[InstallPlan], evaluator: Evaluator, *, dry_runs: bool, missing: set[Kind] | None = None
) -> list[Preflight]:
    """One entry for each that awaits approval. A stop or a bug makes it `unknown`."""

    def verdict(plan: InstallPlan, snapshot: Snapshot, _: object) -> Preflight:
        return judge(plan, snapshot, dry_runs=dry_runs, missing=missing)

    waiting = sorted({each for each in plans if each.awaits_approval and not each.deleting}, key=str)
    results = evaluator.evaluate([partial(evaluator.guarded, verdict, plan, plan) for plan in waiting])
    return [
        Preflight(plan.namespace, plan.name, list(plan.bundles), Verdict.UNKNOWN, [], [], [result.reason])
        if isinstance(result, Unknown)
        else result
        for plan, result in zip(waiting, results, strict=True)
    ]


def diagnose(scan: Scan) -> Report:
    """What is wrong, and what a repair would change. It only reads."""
    results = scan.everything()
    return scan.report(results, waiting_plans(scan, results.operators))


def waiting_plans(scan: Scan, operators: Iterable[Operator]) -> list[Preflight]:
    """The checks have listed the plans wherever one waits. So with none, this reads nothing."""
    held = {each.namespace for each in operators if each.namespace and scan.snapshot.holds(InstallPlan, each.namespace)}
    lists = scan.evaluate([partial(scan.snapshot.seen, InstallPlan, each, optional=True) for each in held])
    # A job that may only read would set off alarms with its refused dry runs.
    plans = (plan for each in lists if not isinstance(each, Unknown) for plan in each)
    return _judged(plans, scan.evaluator, dry_runs=False)


def preflight(scan: Scan, subscription: str | None = None) -> Report:
    """Judges the plans that await approval, or the one that a Subscription of that name waits for."""
    view = Subscription if subscription else WaitingPlan
    subjects = list_subjects([view], scan.evaluator)
    plans = [each for each in subjects.by_view[view] if isinstance(each, InstallPlan)]
    if subscription:
        for sub in the_one_named(subscription, subjects, scan):
            [plan] = scan.evaluate([partial(scan.snapshot.get, InstallPlan, sub.namespace, sub.plan)])
            subjects.gaps = [(InstallPlan, sub.namespace, plan)] if isinstance(plan, Unknown) else []
            plans = [plan] if isinstance(plan, InstallPlan) else []
        subjects.not_judged = next((gap.reason for *_, gap in subjects.gaps), subjects.not_judged)
    results = preflight_results(subjects, "plans")
    return scan.report(results, _judged(plans, scan.evaluator, dry_runs=True, missing=results.missing))


def preflight_results(subjects: Subjects, judged: Judged) -> Results:
    """With no verdict yet, and with what could not be read."""
    return Results(
        unchecked={Unchecked("preflight", namespace, gap.reason) for _, namespace, gap in subjects.gaps},
        missing={gap.kind for *_, gap in subjects.gaps if gap.kind},
        not_judged=subjects.not_judged,
        judged=judged,
    )


def the_one_named(name: str, subjects: Subjects, scan: Scan) -> list[Subscription]:
    """Empty if there is not just one. That is an error, unless it may be in a list that could not be read."""
    subs = [each for each in subjects.by_view[Subscription] if isinstance(each, Subscription) and each.name == name]
    if len(subs) == 1:
        return subs
    if subs or not subjects.gaps:
        several = f"Subscription {name} is in {some([each.namespace for each in subs])}; choose one with --namespace"
        scan.source.errors.append(
            Error(
                "list", Subscription.KIND.plural, None, None, several if subs else f"no Subscription {name} was found"
            )
        )
    return []
