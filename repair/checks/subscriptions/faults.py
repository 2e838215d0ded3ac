"""The faults that a bound and an unbound Subscription can both have."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from repair.checks import symptoms
from repair.checks.check import Code, Fault
from repair.checks.subscriptions.codes import AMBIGUOUS, Installed
from repair.model import kubectl
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in
from repair.olm.packages import attribute
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import names


def on_subscription(
    code: Code, sub: Subscription, snapshot: Snapshot, summary: str, evidence: list[str], **details: Any
) -> Fault:
    defaults: dict[str, Any] = {
        "advice": "",
        "blocks": neighbours_in(snapshot, sub.namespace).all,
        "explains": [symptoms.resolution(sub.namespace)],
        "next_steps": [kubectl.show(sub), kubectl.listing(CSV.KIND, sub.namespace)],
    }
    return Fault(code, sub, summary, evidence, **(defaults | details))


def ambiguous(
    sub: Subscription, snapshot: Snapshot, summary: str, evidence: list[str], advice: str, csvs: Sequence[CSV] = ()
) -> Fault:
    fault = on_subscription(AMBIGUOUS, sub, snapshot, summary, evidence, advice=advice, involves=csvs)
    return replace(fault, explains=[*fault.explains, *(symptoms.csv(sub.namespace, each.name) for each in csvs)])


def unrelated(sub: Subscription, csvs: Sequence[CSV], snapshot: Snapshot) -> Fault | None:
    if any(each.terminating for each in csvs):
        return None
    csvs = sorted(csvs, key=lambda each: each.name)
    return ambiguous(
        sub,
        snapshot,
        f"Package {sub.package} has CSVs here that are not one replacement chain: {names(csvs)}.",
        [f"CSV {each.name} is {each.phase or 'new'} and replaces {each.replaces or 'nothing'}" for each in csvs],
        "Delete the CSV that should not run. The next run binds the Subscription to the other.",
        csvs,
    )


def should_have(fault: Fault, sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault:
    plans = plans_in(snapshot, sub.namespace).concerning(sub.package, [*sub.recorded, csv.name])
    return replace(fault, advice=f"Bind it to {csv.name}.", facts=Installed(sub, csv), involves=[csv, *plans])


def disputed(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault | None:
    attribution = attribute(csv, snapshot)
    holders = other_holders(sub, csv, snapshot)
    if len(attribution.packages) == 1 and not holders:
        return None
    return ambiguous(
        sub,
        snapshot,
        f"Its CSV seems to be {csv.name}, but that may belong to another Subscription.",
        [attribution.evidence, *(f"Subscription {each.name} records {csv.name}" for each in holders)],
        f"Find out which package {csv.name} is of, and recreate the Subscription that is wrong.",
        [csv],
    )


def other_holders(sub: Subscription, csv: CSV, snapshot: Snapshot) -> list[Subscription]:
    return [each for each in neighbours_in(snapshot, sub.namespace).recording(csv.name) if each != sub]
