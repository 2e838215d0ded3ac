"""Keeps a binding from installing again what a person has deleted."""

from collections.abc import Sequence
from dataclasses import replace

from repair.checks.check import Fault
from repair.checks.rollback_hint import rollback_command
from repair.checks.subscriptions import faults
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.olm.packages import attribute, deleted_upgrade, is_older
from repair.olm.plans import plans_in


def guard(sub: Subscription, csv: CSV, recorded: Sequence[str], snapshot: Snapshot) -> Fault | None:
    """The fault to report in place of a binding to `csv`. `recorded` are CSVs that the status says were there."""
    # With Manual approval, a binding installs nothing.
    why = "" if sub.manual else _why_it_looks_rolled_back(sub, csv, recorded, snapshot)
    if not why:
        return None
    fault = faults.ambiguous(
        sub,
        snapshot,
        f"An upgrade from {csv.name} seems to have been deleted, and binding to {csv.name} would install it again.",
        [why, attribute(csv, snapshot).evidence],
        f"To stay on {csv.name}, finish the rollback with `{rollback_command(sub)}`. It sets Manual approval, so "
        "you can try the upgrade again by approving its plan.",
        [csv],
    )
    # A scan's list of CSVs can be a moment older than its Subscriptions, and so lack a CSV that was just created.
    plan = snapshot.get(InstallPlan, sub.namespace, sub.plan, optional=True)
    return replace(fault, involves=[csv, plan]) if plan else fault


def _why_it_looks_rolled_back(sub: Subscription, csv: CSV, recorded: Sequence[str], snapshot: Snapshot) -> str:
    if csv.phase == "Replacing":
        return f"CSV {csv.name} is Replacing, and the CSV that replaced it is gone"
    plans = plans_in(snapshot, sub.namespace)
    for name in recorded:
        if is_older(csv, name, plans) is not False:
            return f"CSV {csv.name} is not known to be newer than {name}, which the Subscription records"
    return deleted_upgrade(sub.package, csv, snapshot)
