"""The Deployments that run an operator."""

from collections.abc import Sequence
from typing import NamedTuple

from repair.model.grouping import grouped
from repair.model.olm import CSV_KIND, OWNER_KIND
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment


class Deployments(NamedTuple):
    found: Sequence[Deployment]
    missing: Sequence[str] = ()


def deployments_of(csv: CSV, snapshot: Snapshot) -> Deployments:
    """Those that it declares. If it declares none, those that have OLM's labels."""
    namespace = csv.namespace

    def by_owner() -> dict[str, list[Deployment]]:
        seen = snapshot.seen(Deployment, namespace)
        return grouped((each.owner, each) for each in seen if each.labels.get(OWNER_KIND, CSV_KIND) == CSV_KIND)

    if not csv.deployments:
        return Deployments(snapshot.derived(by_owner, namespace).get(csv.name, []))
    named = {name: snapshot.get(Deployment, namespace, name) for name in csv.deployments if name not in csv.dormant}
    return Deployments([each for each in named.values() if each], [name for name, each in named.items() if not each])
