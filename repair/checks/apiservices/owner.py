"""APIServices whose owner labels keep the right CSV from adopting them.

OLM deletes an APIService when its labelled owner goes, so a wrong label is an outage.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.apiservices.claims import claimants, require_owner_in_scope, served_by
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.apiserver import APIService, Service
from repair.model.olm import OWNER, OWNER_KIND, OWNER_NAMESPACE
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.named_objects import is_terminating
from repair.olm.replacement_chains import Chains, chains_in

_READS = may("list", APIService, CSV) + may("get", Service)
_CANNOT_ADOPT = ("unable to adopt APIService", "not adoptable")


class RightfulOwner(NamedTuple):
    """The CSV that an APIService's labels should name."""

    api: APIService
    csv: CSV
    chain: list[CSV]
    #: The labelled owner exists, so OLM may still hand the API on by itself.
    has_owner: bool


OWNER_STALE = Code(
    "apiservice-owner-stale",
    "An APIService's owner labels are missing, or name the wrong CSV of its replacement chain",
    symptom='A CSV is Failed with OwnerConflict or APIServiceResourceIssue: "unable to adopt APIService", '
    '"is unadoptable" or "not adoptable".',
    cause="OLM records the owner in three labels. They were lost, or they still carry a CSV's name from before a "
    "rename.",
    reads=_READS,
)
CONTESTED = Code(
    "apiservice-contested",
    "A CSV claims an APIService that is someone else's",
    symptom='A CSV is Failed with OwnerConflict: "unable to adopt APIService".',
    cause="An unrelated CSV claims the same API, or Helm or another installer made the APIService.",
    remedy="Only one may serve an API. Uninstall the one that should not.",
    reads=_READS,
)


def examine(api: APIService, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    service = served_by(api)
    if not service:
        return None
    claiming = claimants(api, snapshot, settings.scope.lists)
    # Nothing is wrong if no CSV claims it but the one that its labels name.
    if all(api.fully_labelled and (each.namespace, each.name) == (api.owner_namespace, api.owner) for each in claiming):
        return None
    require_owner_in_scope(api, settings.scope)
    owner = snapshot.get(CSV, api.owner_namespace or service.namespace, api.owner)
    if owner and api.fully_labelled:
        fault = _with_live_owner(api, owner, claiming)
    else:
        fault = _without_owner(api, owner, claiming, snapshot)
    # The policy reads the namespace too, and writes nothing without it.
    if fault is None or is_terminating(service.namespace, snapshot):
        return None
    if not fault.facts or api.owner_namespace:
        return fault
    # No label says that the owner is inside --namespace, so a claimant anywhere has to be ruled out.
    try:
        everywhere = claimants(api, snapshot, [None])
    except Unknown as gap:
        return replace(fault, unknown=gap)
    return _rival_chains(api, everywhere) if len(Chains(everywhere).all) > 1 else fault


def _with_live_owner(api: APIService, owner: CSV, claiming: list[CSV]) -> Fault | None:
    chains = Chains(list(dict.fromkeys([owner, *claiming])))
    if len(newer := chains.successors(owner)) == 1 and owner.namespace == api.home and not api.installed_by:
        [successor] = newer
        cannot_adopt = successor.phase == "Failed" and any(words in successor.message for words in _CANNOT_ADOPT)
        # Past a Failed predecessor, the successor would wait forever.
        stuck = (successor.phase == "Succeeded" and owner.phase != "Failed") or (
            owner.phase == "Replacing" and cannot_adopt
        )
        if stuck and not successor.deleting:
            return _stale(
                RightfulOwner(api, successor, [owner, successor], has_owner=True),
                f"It still names {owner.name} as its owner, so its successor {successor.name} cannot adopt it.",
            )
    outsiders = [each for each in claiming if each not in chains.chain_of(owner) and not each.terminating]
    if not outsiders or owner.terminating:
        return None
    return _contested(
        api,
        f"It belongs to {owner}, but {_list(outsiders)} claims it too and does not replace that CSV.",
        outsiders,
        [owner],
    )


def _without_owner(api: APIService, named: CSV | None, claiming: list[CSV], snapshot: Snapshot) -> Fault | None:
    """`named` is a live CSV that partial labels point to."""
    if any(each.terminating for each in claiming):
        return None
    chains = Chains(claiming)
    if len(chains.all) > 1:
        return _rival_chains(api, claiming)
    first = chains.oldest(claiming[0])
    if first is None:
        return _contested(api, f"Its claimants replace each other in a cycle: {_list(claiming)}.", claiming)
    if doubt := _why_not_ours(api, named, claiming, snapshot):
        return _contested(api, f"{first} claims it, but {doubt}.", claiming)
    before = chains_in(snapshot, first.namespace).predecessor(first)
    # Rolling a pending upgrade back would delete the API, and after a Failed predecessor it would never run.
    if before and (first.phase in ("", "Pending") or before.phase == "Failed"):
        return None
    flaw = f"names {api.owner} as its owner, which is gone" if api.fully_labelled else "has lost its owner labels"
    return _stale(RightfulOwner(api, first, claiming, has_owner=False), f"It {flaw}, so no CSV can adopt it.")


def _why_not_ours(api: APIService, named: CSV | None, chain: list[CSV], snapshot: Snapshot) -> str:
    if api.installed_by:
        return f"{api.installed_by} installed it"
    if chain[0].namespace != api.home:
        return f"its Service is in {api.home}"
    if named and named not in chain:
        return f"its labels name {named}"
    backend = None if api.fully_labelled or not api.service else snapshot.get(Service, *api.service)
    if not (api.fully_labelled or (backend and any(backend.owned_by(each.name) for each in chain))):
        return f"no CSV of that replacement chain owns its Service {api.service}, so something else installed it"
    return ""


def _stale(rightful: RightfulOwner, summary: str) -> Fault:
    api, to, chain, _ = rightful
    return Fault(
        OWNER_STALE,
        api,
        summary,
        _evidence(api, chain),
        f"Label {to} as its owner.",
        involves=chain,
        blocks=[each for each in chain if each.phase not in ("Succeeded", "Replacing")],
        facts=rightful,
        next_steps=[kubectl.show(api)],
        explains=[symptoms.api(api.name), *(symptoms.csv(each.namespace, each.name) for each in chain)],
    )


def _rival_chains(api: APIService, claiming: list[CSV]) -> Fault:
    return _contested(api, f"It has no live owner, and unrelated CSVs claim it: {_list(claiming)}.", claiming)


def _contested(api: APIService, summary: str, losers: list[CSV], owners: Sequence[CSV] = ()) -> Fault:
    return Fault(
        CONTESTED,
        api,
        summary,
        _evidence(api, [*owners, *losers]),
        CONTESTED.remedy,
        involves=[*owners, *losers],
        blocks=losers,
        next_steps=[kubectl.show(each) for each in (api, *losers)],
        explains=[symptoms.csv(each.namespace, each.name) for each in losers],
    )


def _evidence(api: APIService, csvs: list[CSV]) -> list[str]:
    labels = ", ".join(f"{key}={api.labels[key]}" for key in (OWNER, OWNER_NAMESPACE, OWNER_KIND) if key in api.labels)
    return [
        f"Its owner labels are {labels}" if labels else "It has no owner labels",
        f"Its Service is {api.service}",
        *map(_described, sorted(csvs, key=str)),
    ]


def _described(csv: CSV) -> str:
    lineage = f" replaces {csv.replaces} and" if csv.replaces else ""
    trouble = f": {csv.message}" if csv.phase == "Failed" else ""
    return f"CSV {csv.full_name}{lineage} is {csv.phase or 'new'}{trouble}"


def _list(csvs: list[CSV]) -> str:
    return ", ".join(sorted(each.full_name for each in csvs))
