"""Whom a CSV that does not succeed holds up."""

from collections.abc import Sequence

from repair.checks.olm.neighbours import neighbours_in
from repair.model.olm.csv import CSVSummary
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot


def is_replaced(csv: CSVSummary, snapshot: Snapshot) -> bool:
    def replaced() -> set[str]:
        return {each.replaces for each in snapshot.seen(CSVSummary, csv.namespace) if each.replaces != each.name}

    return csv.name in snapshot.derived(("replaced", csv.namespace), replaced)


def csv_names(snapshot: Snapshot, namespace: str) -> set[str]:
    return snapshot.derived(
        ("csv names", namespace), lambda: {each.name for each in snapshot.seen(CSVSummary, namespace)}
    )


def is_upgrade(csv: CSVSummary, snapshot: Snapshot) -> bool:
    """Whether the CSV that it replaces is still there."""
    return csv.replaces != csv.name and csv.replaces in csv_names(snapshot, csv.namespace)


def fails_forward(namespace: str, snapshot: Snapshot) -> bool:
    """The resolver then leaves the CSVs that a failed one replaces out, and so goes on working."""
    groups = snapshot.seen_or_none(OperatorGroup, namespace)
    return len(groups) == 1 and groups[0].fails_forward


def blocked_by(csv: CSVSummary, snapshot: Snapshot) -> Sequence[Subscription]:
    """While both CSVs of an upgrade exist, the resolver fails for the whole namespace."""
    subs = snapshot.seen_or_none(Subscription, csv.namespace)
    if is_upgrade(csv, snapshot) and not fails_forward(csv.namespace, snapshot):
        return subs
    return neighbours_in(snapshot, csv.namespace).recording(csv.name) if subs else ()
