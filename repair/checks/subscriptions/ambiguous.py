"""The reasons why it cannot be proved which CSV a Subscription should have. Each one keeps a binding back."""

from collections.abc import Sequence
from typing import Any

from repair.checks import symptoms
from repair.checks.check import Fault
from repair.checks.rollback_hint import rollback_command
from repair.checks.subscriptions.faults import AMBIGUOUS, on_subscription
from repair.model.command import Hint
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.olm.neighbours import neighbours_in
from repair.olm.packages import attribute, deleted_upgrade, is_older
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import names


def twins(subs: Sequence[Subscription], snapshot: Snapshot) -> Fault | None:
    if any(each.deleting for each in subs):
        return None
    sub = subs[0]
    return _fault(
        sub,
        snapshot,
        f"Package {sub.package} has {len(subs)} Subscriptions here: {', '.join(each.name for each in subs)}.",
        [f"Subscription {each.name} records {each.installed_csv or 'no CSV'}" for each in subs],
        "Delete the Subscriptions that you do not want. That leaves the operator running.",
        began=newest(*(each.changed for each in subs)),
        cause=(sub.namespace, sub.package),
    )


def other_package(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault | None:
    attribution = attribute(csv, snapshot)
    if not attribution.packages or sub.package in attribution.packages:
        return None
    return _fault(
        sub,
        snapshot,
        f"It is for package {sub.package}, but records {csv.name}, a CSV of another package.",
        [attribution.evidence],
        "Recreate the Subscription for the package that you want. That leaves the operator running.",
        [csv],
    )


def unrelated(sub: Subscription, csvs: Sequence[CSV], snapshot: Snapshot) -> Fault | None:
    if any(each.terminating for each in csvs):
        return None
    csvs = sorted(csvs, key=lambda each: each.name)
    return _fault(
        sub,
        snapshot,
        f"Package {sub.package} has CSVs here that are not one replacement chain: {names(csvs)}.",
        [f"CSV {each.name} is {each.phase or 'new'} and replaces {each.replaces or 'nothing'}" for each in csvs],
        "Delete the CSV that should not run. The next run binds the Subscription to the other.",
        csvs,
    )


def disputed(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault | None:
    attribution = attribute(csv, snapshot)
    holders = other_holders(sub, csv, snapshot)
    if len(attribution.packages) == 1 and not holders:
        return None
    return _fault(
        sub,
        snapshot,
        f"Its CSV seems to be {csv.name}, but that may belong to another Subscription.",
        [attribution.evidence, *(f"Subscription {each.name} records {csv.name}" for each in holders)],
        f"Find out which package {csv.name} is of, and recreate the Subscription that is wrong.",
        [csv],
    )


def other_holders(sub: Subscription, csv: CSV, snapshot: Snapshot) -> list[Subscription]:
    return [each for each in neighbours_in(snapshot, sub.namespace).recording[csv.name] if each != sub]


def rolled_back(sub: Subscription, csv: CSV, recorded: Sequence[str], snapshot: Snapshot) -> Fault | None:
    """Keeps a binding from installing again what a person deleted. The status says that `recorded` were there."""
    # With Manual approval, a binding installs nothing.
    why = "" if sub.manual else _why_it_looks_rolled_back(sub, csv, recorded, snapshot)
    if not why:
        return None
    # A scan's list of CSVs can be a moment older than its Subscriptions, and so lack a CSV that was just created.
    plan = snapshot.get(InstallPlan, sub.namespace, sub.plan, optional=True)
    return _fault(
        sub,
        snapshot,
        f"An upgrade from {csv.name} seems to have been deleted, and binding to {csv.name} would install it again.",
        [why, attribute(csv, snapshot).evidence],
        "Finish the rollback. It sets Manual approval, so you can try the upgrade again by approving its plan.",
        [each for each in (csv, plan) if each],
        hints=[Hint(f"To stay on {csv.name}", [rollback_command(sub)])],
    )


def _why_it_looks_rolled_back(sub: Subscription, csv: CSV, recorded: Sequence[str], snapshot: Snapshot) -> str:
    if csv.phase == "Replacing":
        return f"CSV {csv.name} is Replacing, and the CSV that replaced it is gone"
    plans = plans_in(snapshot, sub.namespace)
    for name in recorded:
        if is_older(csv, name, plans) is not False:
            return f"CSV {csv.name} is not known to be newer than {name}, which the Subscription records"
    return deleted_upgrade(sub.package, csv, snapshot)


def _fault(
    sub: Subscription,
    snapshot: Snapshot,
    summary: str,
    evidence: list[str],
    advice: str,
    involves: Sequence[Resource] = (),
    **details: Any,
) -> Fault:
    stuck = [symptoms.csv(sub.namespace, each.name) for each in involves if isinstance(each, CSV)]
    return on_subscription(
        AMBIGUOUS,
        sub,
        snapshot,
        summary,
        evidence,
        advice=advice,
        involves=involves,
        explains=[symptoms.resolution(sub.namespace), *stuck],
        **details,
    )
