"""The Deployments that run an operator."""

from collections.abc import Sequence

from repair.model.olm import CSV_KIND, OWNER_KIND
from repair.model.olm.csv import CSV
from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.indexes import indexed


def deployments_of(owner: CSV | ClusterExtension, snapshot: Snapshot) -> Sequence[Deployment]:
    """Those that a CSV declares, and that exist. Where none is declared, those that have OLM's labels."""
    if isinstance(owner, ClusterExtension):
        # Saved files show what a person chose to save. On a cluster, a read that failed may hide a failing pod.
        index = indexed(
            snapshot, Deployment, owner.install_namespace, lambda it: [owning_extension(it)], optional=not snapshot.live
        )
        return [each for each in index[owner.name] if not each.deleting]
    if not owner.deployments:
        owned = indexed(snapshot, Deployment, owner.namespace, lambda each: [each.owner])[owner.name]
        return [each for each in owned if each.labels.get(OWNER_KIND, CSV_KIND) == CSV_KIND]
    return [each for name in owner.active if (each := snapshot.get(Deployment, owner.namespace, name))]
