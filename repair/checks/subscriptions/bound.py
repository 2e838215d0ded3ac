"""A Subscription whose `installedCSV` names a real CSV."""

from repair.checks.check import Fault
from repair.checks.subscriptions import faults, rollbacks
from repair.checks.subscriptions.codes import PLAN_LOST, OriginLost
from repair.checks.subscriptions.index import declaring, seen_csvs
from repair.model.olm import GENERATED_BY
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.packages import attribute
from repair.olm.plans import plans_in


def looks_wrong(sub: Subscription, installed: CSV, snapshot: Snapshot) -> bool:
    """What can be told without reading plans."""
    return bool(
        (installed.bundle.packages and sub.package not in installed.bundle.packages)
        or faults.other_holders(sub, installed, snapshot)
        or _unrelated_csvs(sub, installed, snapshot)
        or sub.current_csv not in ("", installed.name)
        or (sub.generated_by is not None and not sub.plan)
    )


def examine(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    if any(each.terminating for each in (installed, *declaring(sub.package, sub.namespace, snapshot))):
        return None
    attribution = attribute(installed, snapshot)
    if attribution.packages and sub.package not in attribution.packages:
        return faults.ambiguous(
            sub,
            snapshot,
            f"It is for package {sub.package}, but records {installed.name}, a CSV of another package.",
            [attribution.evidence],
            "Recreate the Subscription for the package that you want. That leaves the operator running.",
            [installed],
        )
    if unrelated_csvs := _unrelated_csvs(sub, installed, snapshot):
        return faults.unrelated(sub, [installed, *unrelated_csvs], snapshot)
    if seen_csvs(snapshot, sub.namespace).successors(installed):
        return None
    fault = None
    if sub.generated_by is not None and not sub.plan:
        fault = _origin_lost(sub, installed, snapshot)
    elif sub.plan and sub.current_csv and not snapshot.get(CSV, sub.namespace, sub.current_csv):
        fault = _upgrade_lost(sub, installed, snapshot)
    # If the CSV is surely this package's, another Subscription's claim on it matters only before a write.
    return (faults.disputed(sub, installed, snapshot) if fault or len(attribution.packages) > 1 else None) or fault


def _unrelated_csvs(sub: Subscription, installed: CSV, snapshot: Snapshot) -> list[CSV]:
    """Other CSVs of the package that no upgrade links to the installed one."""
    others = [each for each in declaring(sub.package, sub.namespace, snapshot) if each.name not in sub.recorded]
    linked = set(seen_csvs(snapshot, sub.namespace).chain_of(installed)) if others else set()
    return [each for each in others if each not in linked]


def _upgrade_lost(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    plans = plans_in(snapshot, sub.namespace)
    # An upgrade that awaits approval is healthy. Binding again would make a new plan every run.
    if plans.named(sub.plan) or any(plan.under_way for plan in plans.listing(sub.current_csv)):
        return None
    if rolled_back := rollbacks.guard(sub, installed, [], snapshot):
        return rolled_back
    fault = faults.on_subscription(
        PLAN_LOST,
        sub,
        snapshot,
        f"It waits to upgrade to {sub.current_csv} through InstallPlan {sub.plan}, which is gone.",
        [f"CSV {installed.name} is installed", f"Neither CSV {sub.current_csv} nor InstallPlan {sub.plan} exists"],
        blocks=[],
    )
    return faults.should_have(fault, sub, installed, snapshot)


def _origin_lost(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    plans = plans_in(snapshot, sub.namespace)
    if not plans.named(sub.generated_by):
        lost = f"InstallPlan {sub.generated_by}, which generated it,"
    elif sub.starting_csv and snapshot.get(CSV, sub.namespace, sub.starting_csv) is None:
        lost = f"its starting CSV {sub.starting_csv}"
    else:
        return None
    return faults.on_subscription(
        PLAN_LOST,
        sub,
        snapshot,
        f"It has no plan reference and {lost} is gone, so OLM stalls the namespace.",
        [f"CSV {installed.name} is installed", f"It has the annotation {GENERATED_BY}: {sub.generated_by}"],
        advice="Refer it to the plan that installed its CSV, or remove that annotation.",
        facts=OriginLost(sub, installed),
        involves=[installed, *plans.concerning(sub.package, [*sub.recorded, installed.name])],
    )
