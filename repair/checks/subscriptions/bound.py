"""A Subscription whose `installedCSV` names a real CSV."""

from repair.checks.check import Fault
from repair.checks.subscriptions import ambiguous
from repair.checks.subscriptions.faults import PLAN_LOST, OriginLost, on_subscription, should_have
from repair.model.olm import GENERATED_BY
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.indexes import indexed
from repair.olm.packages import attribute, labelled_packages
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import seen_chains


def examine(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    chains = seen_chains(snapshot, sub.namespace)
    # Only the CSVs that say by themselves which package they are of.
    of_package = indexed(
        snapshot, CSV, sub.namespace, lambda csv: csv.bundle.packages or labelled_packages(csv, snapshot)
    )[sub.package]
    others = [each for each in of_package if each.name not in sub.recorded]
    linked = set(chains.chain_of(installed)) if others else set()
    unrelated = [each for each in others if each not in linked]
    lacks_plan = sub.generated_by is not None and not sub.plan
    # Plans are big, and so are read only if something else looks wrong.
    looks_wrong = (
        (installed.bundle.packages and sub.package not in installed.bundle.packages)
        or ambiguous.other_holders(sub, installed, snapshot)
        or unrelated
        or sub.current_csv not in ("", installed.name)
        or lacks_plan
    )
    if not looks_wrong or any(each.terminating for each in (installed, *of_package)):
        return None
    if fault := ambiguous.other_package(sub, installed, snapshot):
        return fault
    if unrelated:
        return ambiguous.unrelated(sub, [installed, *unrelated], snapshot)
    if chains.successors(installed):
        return None
    lost = _origin_lost(sub, installed, snapshot) if lacks_plan else _upgrade_lost(sub, installed, snapshot)
    if lost:
        doubt = ambiguous.disputed(sub, installed, snapshot) or ambiguous.rolled_back(sub, installed, [], snapshot)
        return doubt or lost
    # If the CSV is surely this package's, another Subscription's claim on it matters only before a write.
    return ambiguous.disputed(sub, installed, snapshot) if len(attribute(installed, snapshot).packages) > 1 else None


def _upgrade_lost(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    if not (sub.plan and sub.current_csv) or snapshot.get(CSV, sub.namespace, sub.current_csv):
        return None
    plans = plans_in(snapshot, sub.namespace)
    # An upgrade that awaits approval is healthy. Binding again would make a new plan every run.
    if plans.named(sub.plan) or any(plan.under_way for plan in plans.listing[sub.current_csv]):
        return None
    fault = on_subscription(
        PLAN_LOST,
        sub,
        snapshot,
        f"It waits to upgrade to {sub.current_csv} through InstallPlan {sub.plan}, which is gone.",
        [f"CSV {installed.name} is installed", f"Neither CSV {sub.current_csv} nor InstallPlan {sub.plan} exists"],
        blocks=[],
    )
    return should_have(fault, sub, installed, snapshot)


def _origin_lost(sub: Subscription, installed: CSV, snapshot: Snapshot) -> Fault | None:
    plans = plans_in(snapshot, sub.namespace)
    if not plans.named(sub.generated_by or ""):
        lost = f"InstallPlan {sub.generated_by}, which generated it,"
    elif sub.starting_csv and snapshot.get(CSV, sub.namespace, sub.starting_csv) is None:
        lost = f"its starting CSV {sub.starting_csv}"
    else:
        return None
    return on_subscription(
        PLAN_LOST,
        sub,
        snapshot,
        f"It has no plan reference and {lost} is gone, so OLM stalls the namespace.",
        [f"CSV {installed.name} is installed", f"It has the annotation {GENERATED_BY}: {sub.generated_by}"],
        advice="Refer it to the plan that installed its CSV, or remove that annotation.",
        facts=OriginLost(sub, installed),
        involves=[installed, *plans.concerning(sub.package, [*sub.recorded, installed.name])],
    )
