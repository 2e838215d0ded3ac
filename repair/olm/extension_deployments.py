"""The Deployments that a ClusterExtension has installed."""

from collections.abc import Sequence

from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.indexes import indexed


def deployments_of(extension: ClusterExtension, snapshot: Snapshot) -> Sequence[Deployment]:
    """Those that can be seen. An extension does not list what it installs, so none can be missed."""
    # Saved files show what a person chose to save. On a cluster, a read that failed may hide a failing pod.
    by_extension = indexed(
        snapshot,
        Deployment,
        extension.install_namespace,
        lambda each: [owning_extension(each)],
        optional=not snapshot.live,
    )
    return [each for each in by_extension.get(extension.name, ()) if not each.deleting]
