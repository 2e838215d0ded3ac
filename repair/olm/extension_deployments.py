"""The Deployments that a ClusterExtension has installed."""

from collections import defaultdict
from collections.abc import Sequence

from repair.model.olm_v1 import ClusterExtension, owning_extension
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment


def deployments_of(extension: ClusterExtension, snapshot: Snapshot) -> Sequence[Deployment]:
    """Those that can be seen. An extension does not list what it installs, so none can be missed."""
    namespace = extension.install_namespace

    def by_extension() -> dict[str, list[Deployment]]:
        index = defaultdict(list)
        # Saved files show what a person chose to save. On a cluster, a read that failed may hide a failing pod.
        for each in snapshot.seen(Deployment, namespace, optional=not snapshot.live):
            if not each.deleting:
                index[owning_extension(each)].append(each)
        return index

    return snapshot.derived(by_extension, namespace).get(extension.name, [])
