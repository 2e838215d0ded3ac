"""APIServices that nothing serves and nothing will."""

from dataclasses import replace

from repair.checks.apiservices.claims import claimants, require_owner_in_scope, served_by
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.apiserver import APIService, Service
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.model.times import newest

DEAD = Code(
    "apiservice-dead",
    "An APIService's Service is gone, and no CSV claims it",
    symptom='kubectl says "unable to retrieve the complete list of server APIs" or "the server is currently unable '
    'to handle the request". Namespaces hang in Terminating with NamespaceDeletionDiscoveryFailure.',
    cause="A removed operator left its APIService behind, which breaks API discovery.",
    reads=may("list", APIService, CSV) + may("get", Service),
)


def examine(api: APIService, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    service = served_by(api)
    if not service or snapshot.get(Service, *service):
        return None
    require_owner_in_scope(api, settings.scope)
    places = dict.fromkeys([*settings.scope.lists, service.namespace, api.owner_namespace or service.namespace])
    claiming = list(dict.fromkeys(claimants(api, snapshot, places)))
    # A CSV that was deleted never brings its Service back. Any other may.
    if not all(each.deleting for each in claiming):
        return None
    fault = Fault(
        DEAD,
        api,
        f"Its Service {service} is gone, which breaks discovery and hangs the deletion of every namespace.",
        [
            f"Service {service} does not exist",
            *([f"{each} claims the API, but was deleted" for each in claiming] or ["No CSV claims the API"]),
        ],
        "OLM did not make it. Bring back what served it, or delete it with the tool that installed it.",
        began=newest(api.created, api.available.since if api.available else None, *(each.deleted for each in claiming)),
        next_steps=[kubectl.show(api)],
    )
    if not api.fully_labelled or api.installed_by:
        return fault
    made_by_olm = f"OLM made it, for CSV {api.owner_namespace}/{api.owner}"
    return replace(fault, evidence=[*fault.evidence, made_by_olm], advice="Delete the APIService.", facts=api)
