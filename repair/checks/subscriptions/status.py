"""Subscriptions whose status no longer matches the CSVs and plans in their namespace."""

from dataclasses import replace

from repair.checks.check import CheckSettings, Fault
from repair.checks.subscriptions import ambiguous, bound, unbound
from repair.checks.subscriptions.faults import UNBOUND
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not sub.package:
        return None
    twins = neighbours_in(snapshot, sub.namespace).of_package[sub.package]
    if len(twins) > 1:
        fault = snapshot.derived(lambda: ambiguous.twins(twins, snapshot), sub.namespace, sub.package)
        return fault and replace(fault, on=sub)
    installed = snapshot.get(CSV, sub.namespace, sub.installed_csv)
    fault = bound.examine(sub, installed, snapshot) if installed else unbound.examine(sub, snapshot)
    unseen_csvs, unseen_twin = (snapshot.gap(view, sub.namespace) for view in (CSV, Subscription))
    # That it is unbound is certain once its CSV has been seen. All else rests on there being no other CSV.
    if unseen_csvs and not (fault and fault.code is UNBOUND):
        raise unseen_csvs
    if fault and fault.facts and (gap := unseen_csvs or unseen_twin):
        return replace(fault, unknown=gap, advice="Save all the namespace's Subscriptions and CSVs.")
    return fault
