"""Whom a CSV that does not succeed holds up."""

from collections.abc import Sequence

from repair.model.olm.csv import CSV
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in
from repair.olm.replacement_chains import seen_chains


def is_replaced(csv: CSV, snapshot: Snapshot) -> bool:
    return bool(seen_chains(snapshot, csv.namespace).successors(csv))


def csv_names(snapshot: Snapshot, namespace: str) -> set[str]:
    return snapshot.derived(lambda: {each.name for each in snapshot.seen(CSV, namespace)}, namespace)


def is_upgrade(csv: CSV, snapshot: Snapshot) -> bool:
    """Whether the CSV that it replaces is still there."""
    return seen_chains(snapshot, csv.namespace).predecessor(csv) is not None


def fails_forward(namespace: str, snapshot: Snapshot) -> bool:
    """The resolver then leaves the CSVs that a failed one replaces out, and so goes on working."""
    groups = snapshot.seen(OperatorGroup, namespace, optional=True)
    return len(groups) == 1 and groups[0].fails_forward


def blocked_by(csv: CSV, snapshot: Snapshot) -> Sequence[Subscription]:
    """While both CSVs of an upgrade exist, the resolver fails for the whole namespace."""
    subs = snapshot.seen(Subscription, csv.namespace, optional=True)
    if is_upgrade(csv, snapshot) and not fails_forward(csv.namespace, snapshot):
        return subs
    return neighbours_in(snapshot, csv.namespace).recording[csv.name] if subs else ()
