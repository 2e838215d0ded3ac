"""A Subscription whose `installedCSV` names no real CSV."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from repair.checks.check import Fault
from repair.checks.subscriptions import ambiguous
from repair.checks.subscriptions.faults import CSV_MISSING, UNBOUND, Missing, on_subscription, should_have
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.indexes import indexed
from repair.olm.packages import attribute
from repair.olm.plans import plans_in
from repair.olm.replacement_chains import Chains, names, seen_chains

_NO_PACKAGE = "?"


def examine(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    chains = seen_chains(snapshot, sub.namespace)
    members = _by_package(sub.namespace, snapshot).get(sub.package)
    if not members:
        return _csv_missing(sub, snapshot)
    # A predecessor may be too old to say which package it is of.
    relatives = {id(chain): chain for chain in map(chains.chain_of, members)}.values()
    if any(each.terminating for chain in relatives for each in chain):
        return None
    # Never bind to a CSV that another replaces.
    heads = [each for each in members if not chains.successors(each)]
    if len(Chains(members).all) > 1 or len(heads) > 1:
        return ambiguous.unrelated(sub, members, snapshot)
    if not heads:
        strangers = {newer for each in members for newer in chains.successors(each)} - set(members)
        # While a CSV of unknown package is still taking over, this is an upgrade or `csv-stuck`.
        if any(each.phase != "Succeeded" for each in strangers):
            return None
        return ambiguous.unrelated(sub, [*members, *strangers], snapshot)
    [csv] = heads
    if csv.phase == "Replacing" and (rolled_back := ambiguous.rolled_back(sub, csv, [], snapshot)):
        return rolled_back
    if chains.predecessor(csv) and csv.phase not in ("Succeeded", "Replacing"):
        # The new CSV is held up while the old one is still there. Binding would free nothing.
        return None
    return ambiguous.disputed(sub, csv, snapshot) or _rebind(sub, csv, snapshot)


def _by_package(namespace: str, snapshot: Snapshot) -> Mapping[str, Sequence[CSV]]:
    """The CSVs that any evidence gives to each package."""
    return indexed(snapshot, CSV, namespace, lambda csv: attribute(csv, snapshot).packages or [_NO_PACKAGE])


def _rebind(sub: Subscription, csv: CSV, snapshot: Snapshot) -> Fault:
    recorded = f"names {sub.installed_csv}, which is not installed" if sub.installed_csv else "is empty"
    fault = on_subscription(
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
    return ambiguous.rolled_back(sub, csv, sub.recorded, snapshot) or should_have(fault, sub, csv, snapshot)


def _csv_missing(sub: Subscription, snapshot: Snapshot) -> Fault | None:
    if not sub.recorded or any(snapshot.get(CSV, sub.namespace, name) for name in sub.recorded):
        return None
    plans = plans_in(snapshot, sub.namespace)
    own = plans.concerning(sub.package, sub.recorded)
    if current := plans.named(sub.plan):
        # OLM keeps the earlier plans that nobody approved.
        own = [
            plan for plan in dict.fromkeys([current, *own]) if not (plan.awaits_approval and plan.order < current.order)
        ]
    # A plan that failed is the root cause, and is reported as such.
    if any(plan.under_way or (plan.name == sub.plan and plan.phase == "Failed") for plan in own):
        return None
    gone = sub.recorded[0]
    fault = on_subscription(
        CSV_MISSING,
        sub,
        snapshot,
        f"Its CSV {gone} is gone, and OLM will not install it again.",
        [f"No CSV of package {sub.package} is left", "No InstallPlan for it is under way"],
        involves=own,
        blocks=[],
    )
    if any(plan.found_in_place(gone) for plan in own) and (elsewhere := _covering(sub, snapshot)):
        # OLM takes the copy of that CSV for the one to install, so it would only come back to this state.
        return replace(
            fault,
            summary=f"It has no CSV of its own, since {elsewhere} already serves this namespace.",
            evidence=[f"It records {gone}", f"Any CSV of package {sub.package} here is only a copy"],
            advice="Delete this Subscription. The operator keeps running in the other namespace.",
            gist=f"already installed in {elsewhere.namespace}",
        )
    return replace(
        fault,
        advice="Recreate the Subscription, or clear its status.",
        facts=Missing(sub, gone, names(_by_package(sub.namespace, snapshot).get(_NO_PACKAGE, ()))),
    )


def _covering(sub: Subscription, snapshot: Snapshot) -> CSV | None:
    """A running install of its package in another namespace that watches this one, if one is seen."""
    others = indexed(snapshot, CSV, None, _packages_served_elsewhere, optional=True)[sub.package]
    return next((each for each in others if each.namespace != sub.namespace and each.watches(sub.namespace)), None)


def _packages_served_elsewhere(csv: CSV) -> frozenset[str]:
    # A long list of targets is not kept, and reads like the empty one that stands for all namespaces.
    is_wide = csv.annotations.get("olm.targetNamespaces", csv.namespace) != csv.namespace
    return csv.bundle.packages if is_wide and csv.phase == "Succeeded" and not csv.deleting else frozenset()
