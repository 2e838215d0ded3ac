"""Which CSVs claim an APIService."""

from collections import defaultdict
from collections.abc import Iterable

from repair.model.apiserver import APIService, ServiceName
from repair.model.olm import CSV_KIND
from repair.model.olm.csv import CSV
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown


def served_by(api: APIService, scope: Scope) -> ServiceName | None:
    """Its Service, unless it is none of this run's business: local, out of scope, or another kind's."""
    ours = api.service and api.service.namespace in scope and api.owner_kind in ("", CSV_KIND)
    return api.service if ours else None


def claimants(api: APIService, snapshot: Snapshot, namespaces: Iterable[str | None]) -> list[CSV]:
    def index(namespace: str | None) -> dict[str, list[CSV]]:
        by_claim = defaultdict(list)
        for csv in snapshot.list(CSV, namespace):
            for claim in csv.claims:
                by_claim[claim].append(csv)
        return by_claim

    found = []
    for namespace in namespaces:
        found += snapshot.derived(lambda: index(namespace), namespace).get(api.name, [])  # noqa: B023
    return found


def is_undisputed(api: APIService, snapshot: Snapshot, scope: Scope) -> bool:
    """Whether no CSV claims it but the one that its labels name."""
    owner = (api.owner_namespace, api.owner) if api.fully_labelled else None
    return all((each.namespace, each.name) == owner for each in claimants(api, snapshot, scope.lists))


def require_owner_in_scope(api: APIService, scope: Scope) -> None:
    if api.owner_namespace and not scope.sees(api.owner_namespace):
        raise Unknown(f"APIService {api.name} names an owner in {api.owner_namespace}, which is outside --namespace")
