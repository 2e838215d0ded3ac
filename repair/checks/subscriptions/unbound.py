"""A Subscription whose `installedCSV` names no real CSV."""

from collections.abc import Sequence
from dataclasses import replace

from repair.checks.check import Fault
from repair.checks.subscriptions import faults, rollbacks
from repair.checks.subscriptions.codes import CSV_MISSING, UNBOUND, Missing
from repair.checks.subscriptions.index import attributed_to, covering, seen_csvs
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.packages import attribute
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import names, replacement_chains


def examine(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    chains = seen_csvs(snapshot, sub.namespace)
    members = attributed_to(sub.package, sub.namespace, snapshot)
    if not members:
        return _csv_missing(sub, snapshot)
    # A predecessor may be too old to say which package it is of.
    relatives = {id(chain): chain for chain in map(chains.chain_of, members)}.values()
    if any(each.terminating for chain in relatives for each in chain):
        return None
    # Never bind to a CSV that another replaces.
    heads = [each for each in members if not chains.successors(each)]
    if len(replacement_chains(members)) > 1 or len(heads) > 1:
        return faults.unrelated(sub, members, snapshot)
    if not heads:
        newer = [successor for each in members for successor in chains.successors(each)]
        return faults.unrelated(sub, list({*members, *newer}), snapshot) if _all_succeeded(newer, members) else None
    [csv] = heads
    if csv.phase == "Replacing":
        if rolled_back := rollbacks.guard(sub, csv, [], snapshot):
            return rolled_back
    elif chains.predecessor(csv) and csv.phase != "Succeeded":
        # The new CSV is held up while the old one is still there. Binding would free nothing.
        return None
    return faults.disputed(sub, csv, snapshot) or _rebind(sub, csv, snapshot)


def _all_succeeded(newer_csvs: list[CSV], members: Sequence[CSV]) -> bool:
    """False while a CSV of unknown package is still taking over, which is an upgrade or `csv-stuck`."""
    return all(each.phase == "Succeeded" for each in newer_csvs if each not in members)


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
        plans_in(snapshot, sub.namespace)
    except Unknown as gap:
        return replace(fault, unknown=gap, advice="Binding it needs the namespace's InstallPlans.")
    return rollbacks.guard(sub, csv, sub.recorded, snapshot) or faults.should_have(fault, sub, csv, snapshot)


def _is_superseded(plan: InstallPlan, current: InstallPlan | None) -> bool:
    """OLM keeps the plans that nobody approved."""
    return plan.awaits_approval and current is not None and plan.order < current.order


def _csv_missing(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    if not sub.recorded or any(snapshot.get(CSV, sub.namespace, name) for name in sub.recorded):
        return None
    plans = plans_in(snapshot, sub.namespace)
    own = list(filter(None, dict.fromkeys([plans.named(sub.plan), *plans.concerning(sub.package, sub.recorded)])))
    own = [plan for plan in own if not _is_superseded(plan, plans.named(sub.plan))]
    # A plan that failed is the root cause, and is reported as such.
    if any(plan.under_way or (plan.name == sub.plan and plan.phase == "Failed") for plan in own):
        return None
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
    if any(plan.found_in_place(gone) for plan in own) and (elsewhere := covering(sub, snapshot)):
        # OLM takes the copy of that CSV for the one to install, so it would only come back to this state.
        return replace(
            fault,
            summary=f"It has no CSV of its own, since {elsewhere} already serves this namespace.",
            evidence=[f"It records {gone}", f"Any CSV of package {sub.package} here is only a copy"],
            advice="Delete this Subscription. The operator keeps running in the other namespace.",
            gist=f"already installed in {elsewhere.namespace}",
        )
    facts = Missing(sub, gone, names(attributed_to("", sub.namespace, snapshot)))
    return replace(fault, advice="Recreate the Subscription, or clear its status.", facts=facts)
