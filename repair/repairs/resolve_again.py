"""Makes OLM resolve a namespace again."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from repair.checks.check import may
from repair.checks.installs.resolution import RESOLUTION_FAILED
from repair.model.change import patch
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import parse_time, stamp
from repair.olm.controllers import Controller
from repair.olm.stale_failure import unpacks_now
from repair.repairs.repair import Context, Reaction, Repair, Sign, Steps, as_it_is_now

WRITES = may("patch", Subscription, subresource="status")


def touch(sub: Subscription, context: Context) -> Steps:
    """Any write to a Subscription will do. One to its status leaves nothing for a GitOps tool to undo."""
    # Earlier and not later: before 0.20, OLM does not resolve while this is later than the catalog's last change.
    earlier = (parse_time(sub.binding["lastUpdated"]) or sub.created or context.snapshot.now) - timedelta(seconds=1)
    return Steps(
        [
            replace(
                patch(sub, "status", sub.binding, {"lastUpdated": stamp(earlier)}),
                description="Set status.lastUpdated one second back, which OLM notices",
            )
        ],
        "Touch the Subscription's status, so that OLM resolves the namespace again.",
        acceptance=partial(_reaction, sub),
        frees_upgrades=True,
    )


def _reaction(before: Subscription, snapshot: Snapshot) -> Reaction:
    sub = as_it_is_now(before, snapshot)
    if sub is None:
        return Reaction(Sign.STANDS)
    if not sub.resolution_failed or sub.plan != before.plan:
        return Reaction(Sign.ACCEPTED, "OLM has resolved the namespace")
    if unpacks_now(sub, snapshot):
        return Reaction(Sign.WORKING, "OLM is unpacking a bundle")
    was, now = (each.conditions["ResolutionFailed"].message for each in (before, sub))
    return Reaction(Sign.NONE) if was == now else Reaction(Sign.REJECTED, f"OLM has resolved again, and says: {now}")


REPAIRS = (
    Repair(
        RESOLUTION_FAILED,
        touch,
        remedy="If the message names a deleted CSV, sets the Subscription's status.lastUpdated one second back, so "
        "that OLM resolves again. Other failures are only reported.",
        risk="Low. The next Automatic upgrade starts now, and not up to 15 minutes later.",
        writes=WRITES,
        needs=(Controller.CATALOG_OPERATOR,),
    ),
)
