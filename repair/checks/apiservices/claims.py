"""Which CSVs claim an APIService."""

from collections.abc import Iterable

from repair.model.apiserver import APIService, ServiceName
from repair.model.olm import CSV_KIND
from repair.model.olm.csv import CSV
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.indexes import indexed


def served_by(api: APIService) -> ServiceName | None:
    """Its Service, unless the API server serves it itself, or its labels name an owner that is no CSV."""
    return api.service if api.owner_kind in ("", CSV_KIND) else None


def claimants(api: APIService, snapshot: Snapshot, namespaces: Iterable[str | None]) -> list[CSV]:
    return [
        csv
        for namespace in namespaces
        for csv in indexed(snapshot, CSV, namespace, lambda csv: csv.claims, complete=True)[api.name]
    ]


def require_owner_in_scope(api: APIService, scope: Scope) -> None:
    if api.owner_namespace and not scope.sees(api.owner_namespace):
        raise Unknown(f"APIService {api.name} names an owner in {api.owner_namespace}, which is outside --namespace")
