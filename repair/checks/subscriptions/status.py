"""Subscriptions whose status no longer matches the CSVs and plans in their namespace."""

from collections.abc import Sequence
from dataclasses import replace

from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.subscriptions import bound, faults, unbound
from repair.checks.subscriptions.codes import AMBIGUOUS, CSV_MISSING, PLAN_LOST, UNBOUND
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.olm.neighbours import neighbours_in


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not sub.package:
        return None
    twins = neighbours_in(snapshot, sub.namespace).of_package(sub.package)
    if len(twins) > 1:
        fault = snapshot.derived(lambda: _twins(twins, snapshot), sub.namespace, sub.package)
        return fault and replace(fault, on=sub)
    fault = _examine_only_one(sub, snapshot)
    unseen_csvs, unseen_twin = (snapshot.gap(view, sub.namespace) for view in (CSV, Subscription))
    # That it is unbound is certain once its CSV has been seen. All else rests on there being no other CSV.
    if unseen_csvs and not (fault and fault.code is UNBOUND):
        raise unseen_csvs
    if fault and fault.facts and (gap := unseen_csvs or unseen_twin):
        return replace(fault, unknown=gap, advice="Save all the namespace's Subscriptions and CSVs.")
    return fault


def _examine_only_one(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    installed = snapshot.get(CSV, sub.namespace, sub.installed_csv)
    if installed and not bound.looks_wrong(sub, installed, snapshot):
        return None
    return bound.examine(sub, installed, snapshot) if installed else unbound.examine(sub, snapshot)


def _twins(twins: Sequence[Subscription], snapshot: Snapshot) -> Fault | None:
    if any(each.deleting for each in twins):
        return None
    sub = twins[0]
    fault = faults.ambiguous(
        sub,
        snapshot,
        f"Package {sub.package} has {len(twins)} Subscriptions here: {', '.join(each.name for each in twins)}.",
        [f"Subscription {each.name} records {each.installed_csv or 'no CSV'}" for each in twins],
        "Delete the Subscriptions that you do not want. That leaves the operator running.",
    )
    began = newest(*(each.changed for each in twins))
    return replace(fault, began=began, cause=(sub.namespace, sub.package))


CHECKS = (Check((UNBOUND, PLAN_LOST, AMBIGUOUS, CSV_MISSING), (Subscription,), examine),)
