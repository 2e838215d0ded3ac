"""Points to `olm-repair rollback` from the findings that it would fix."""

from contextlib import suppress
from dataclasses import replace

from repair.checks.check import Fault
from repair.model.command import Command, Hint, olm_repair
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.neighbours import neighbours_in

#: The faults of a new CSV itself. Going back does not help with a fault of the namespace or the cluster.
_CODES = ("csv-stuck", "pod-failing", "operator-unexplained", "operatorgroup-mismatch", "deployment-immutable")


def rollback_command(sub: Subscription) -> Command:
    return olm_repair("rollback", sub.name, "-n", sub.namespace)


def way_back(older: CSV, sub: Subscription) -> Hint:
    return Hint(f"To go back to {older.name} instead", [rollback_command(sub)])


def with_rollback_hint(fault: Fault, snapshot: Snapshot) -> Fault:
    if fault.code.name not in _CODES:
        return fault
    # The finding stands without the hint.
    with suppress(Unknown):
        for csv in (each for each in (fault.on, *fault.involves, *fault.blocks) if isinstance(each, CSV)):
            older = csv if csv.phase == "Replacing" else snapshot.get(CSV, csv.namespace, csv.replaces)
            neighbours = neighbours_in(snapshot, csv.namespace)
            subs = neighbours.recording[csv.name] or neighbours.recording[csv.replaces]
            if older and csv.phase != "Succeeded" and len(subs) == 1:
                return replace(fault, hints=[*fault.hints, way_back(older, subs[0])])
    return fault
