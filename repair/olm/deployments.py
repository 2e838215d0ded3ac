"""The Deployments that run an operator."""

from collections.abc import Sequence
from typing import NamedTuple

from repair.model.olm import CSV_KIND, OWNER_KIND
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.indexes import indexed


class Deployments(NamedTuple):
    found: Sequence[Deployment]
    missing: Sequence[str] = ()


def deployments_of(csv: CSV, snapshot: Snapshot) -> Deployments:
    """Those that it declares. If it declares none, those that have OLM's labels."""
    namespace = csv.namespace
    if not csv.deployments:
        owned = indexed(snapshot, Deployment, namespace, lambda each: [each.owner]).get(csv.name, ())
        return Deployments([each for each in owned if each.labels.get(OWNER_KIND, CSV_KIND) == CSV_KIND])
    named = {name: snapshot.get(Deployment, namespace, name) for name in csv.deployments if name not in csv.dormant}
    return Deployments([each for each in named.values() if each], [name for name, each in named.items() if not each])
