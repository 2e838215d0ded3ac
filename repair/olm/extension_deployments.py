"""The Deployments that a ClusterExtension has installed."""

from collections.abc import Sequence

from repair.model.grouping import grouped
from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment


def deployments_of(extension: ClusterExtension, snapshot: Snapshot) -> Sequence[Deployment]:
    """Those that can be seen. An extension does not list what it installs, so none can be missed."""
    namespace = extension.install_namespace

    def by_extension() -> dict[str, list[Deployment]]:
        # Saved files show what a person chose to save. On a cluster, a read that failed may hide a failing pod.
        seen = snapshot.seen(Deployment, namespace, optional=not snapshot.live)
        return grouped((owning_extension(each), each) for each in seen if not each.deleting)

    return snapshot.derived(by_extension, namespace).get(extension.name, [])
