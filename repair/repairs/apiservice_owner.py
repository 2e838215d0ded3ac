"""Sets an APIService's owner labels."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from repair.checks.apiservices.owner import OWNER_STALE, RightfulOwner
from repair.checks.check import may
from repair.model.apiserver import APIService
from repair.model.change import patch
from repair.model.olm import CSV_KIND, OWNER, OWNER_KIND, OWNER_NAMESPACE
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.repairs.repair import Context, Reaction, Repair, Sign, Steps, as_it_is_now

#: After this tool has set the labels, OLM gets this long to move them along the replacement chain by itself.
_HANDOVER_TIME = timedelta(minutes=5)


def relabel(rightful: RightfulOwner, context: Context) -> Steps:
    api, csv, chain, has_owner = rightful
    labels = {OWNER: csv.name, OWNER_NAMESPACE: csv.namespace, OWNER_KIND: CSV_KIND}
    steps = Steps([patch(api, "metadata.labels", api.labels, labels)], acceptance=partial(_reaction, api, csv, chain))
    if has_owner and api.relabelled:
        return replace(
            steps, began=newest(api.relabelled, *(each.changed for each in (api, *chain))), patience=_HANDOVER_TIME
        )
    return steps


def _reaction(before: APIService, owner: CSV, chain: list[CSV], snapshot: Snapshot) -> Reaction:
    api = as_it_is_now(before, snapshot)
    if api is None or api.labels == before.labels:
        # The writer's own read tells what has become of it.
        return Reaction(Sign.STANDS)
    if api.owner != owner.name and api.owner in [each.name for each in chain]:
        return Reaction(Sign.ACCEPTED, f"OLM has handed it on to {api.owner}")
    blocked = [each for each in chain if each.phase not in ("Succeeded", "Replacing")]
    now = [snapshot.get(CSV, each.namespace, each.name) for each in blocked]
    if adopted := next((each for each in now if each and each.phase == "Succeeded"), None):
        return Reaction(Sign.ACCEPTED, f"CSV {adopted.name} has Succeeded")
    if any(
        each and each.phase == "Installing" and each.phase != was.phase for each, was in zip(now, blocked, strict=True)
    ):
        return Reaction(Sign.WORKING, "OLM is installing the CSV, which is not ready yet")
    return Reaction(Sign.NONE if blocked else Sign.STANDS)


REPAIRS = (
    Repair(
        OWNER_STALE,
        relabel,
        remedy=f"Sets {OWNER}, {OWNER_NAMESPACE} and {OWNER_KIND} to the oldest existing CSV of the replacement "
        "chain, or to the owner's direct successor if OLM has not moved them.",
        risk="Low. The labels never leave the replacement chain.",
        writes=may("patch", APIService),
        default=True,
    ),
)
