"""A Subscription whose `installedCSV` names no real CSV."""

from dataclasses import replace

from repair.checks.check import Fault
from repair.checks.lines import lines, names, predecessor, successors
from repair.checks.subscriptions import binding, faults
from repair.checks.subscriptions.codes import CSV_MISSING, UNBOUND
from repair.checks.subscriptions.packages import attribute, is_older
from repair.model.olm import CSV, InstallPlan, Subscription
from repair.model.snapshot import Snapshot, Unknown


def examine(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    csvs = snapshot.list(CSV, sub.namespace)
    members = [each for each in csvs if sub.package in attribute(each, snapshot).packages]
    if not members:
        return _csv_missing(sub, snapshot)
    # A predecessor may be too old to say which package it is of.
    relatives = [each for line in lines(csvs) if not set(line).isdisjoint(members) for each in line]
    if any(each.going for each in relatives):
        return None
    # Never bind to a CSV that another replaces.
    heads = [each for each in members if not successors(each, csvs)]
    if len(lines(members)) > 1 or len(heads) > 1:
        return faults.unrelated(sub, members, snapshot)
    if not heads:
        heirs = [heir for each in members for heir in successors(each, csvs)]
        return faults.unrelated(sub, list({*members, *heirs}), snapshot) if _all_succeeded(heirs, members) else None
    [csv] = heads
    if csv.phase == "Replacing":
        return faults.rolled_back(sub, csv, snapshot)
    if predecessor(csv, csvs) and csv.phase != "Succeeded":
        # The new CSV is held up while the old one is still there. Binding would free nothing.
        return None
    return faults.disputed(sub, csv, snapshot) or _rebind(sub, csv, snapshot)


def _all_succeeded(heirs: list[CSV], members: list[CSV]) -> bool:
    """False while a CSV of unknown package is still taking over, which is an upgrade or `csv-stuck`."""
    return all(each.phase == "Succeeded" for each in heirs if each not in members)


def _rebind(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault:
    recorded = f"names {sub.installed_csv}, which is not installed" if sub.installed_csv else "is empty"
    fault = faults.on_subscription(
        UNBOUND,
        sub,
        snapshot,
        f"It has lost track of its CSV {csv.name}, which stops every install and upgrade in the namespace.",
        [f"status.installedCSV {recorded}", attribute(csv, snapshot).evidence],
        involves=[csv],
    )
    try:
        plans = snapshot.list(InstallPlan, sub.namespace)
    except Unknown as gap:
        return replace(fault, unknown=gap, advice="Binding it needs the namespace's InstallPlans.")
    if sub.installed_csv:
        snapshot.require_all(CSV, sub.namespace)
    for name in sub.recorded:
        if is_older(csv, name, plans) is not False:
            return faults.rolled_back(sub, csv, snapshot, name)
    return faults.with_binding(fault, sub, csv, plans, snapshot)


def _csv_missing(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    if not sub.recorded or any(each.name in sub.recorded for each in snapshot.list(CSV, sub.namespace)):
        return None
    plans = snapshot.list(InstallPlan, sub.namespace)
    own = [plan for plan in plans if plan.name == sub.plan or plan.concerns(sub.package, sub.recorded)]
    # A plan that failed is the root cause, and is reported as such.
    if any(plan.under_way or (plan.name == sub.plan and plan.phase == "Failed") for plan in own):
        return None
    snapshot.require_all(CSV, sub.namespace)
    gone = sub.recorded[0]
    fault = faults.on_subscription(
        CSV_MISSING,
        sub,
        snapshot,
        f"Its CSV {gone} is gone, and OLM will not install it again.",
        [f"No CSV of package {sub.package} is left", "No InstallPlan for it is under way"],
        involves=own,
        blocks=[],
    )
    if sub.starting_csv not in ("", gone):
        advice = f"Clearing its status would go back to its startingCSV {sub.starting_csv}. Remove that field first."
    elif untold := [each for each in snapshot.list(CSV, sub.namespace) if not attribute(each, snapshot).packages]:
        advice = f"Make sure that {names(untold)} is not this operator, then make the Subscription anew."
    else:
        target = sub.starting_csv or "the head of its channel"
        advice = f"Clear its record of {gone}, so that OLM installs {target}."
        return replace(fault, advice=advice, changes=binding.unbind(sub, snapshot.now))
    return replace(fault, advice=advice)
