"""Deletes a CSV or a Deployment, and keeps what it owns.

An operator may make either the owner of its Secrets, its volumes or its operands. No list shows all of those, since
they can be of any kind and Secrets are not read. So the garbage collector is told to orphan them.
"""

from dataclasses import replace

from repair.checks.check import may
from repair.model.change import Change, delete, patch
from repair.model.snapshot import Snapshot
from repair.model.workloads import ReplicaSet, WholeDeployment

WRITES = (
    may("patch", WholeDeployment, subresource="scale")
    + may("delete", WholeDeployment, ReplicaSet)
    + may("list", ReplicaSet)
)


def remove_deployment(deployment: WholeDeployment, snapshot: Snapshot, is_enabled: bool = True) -> list[Change]:
    """Its pods are stopped first. An orphaned ReplicaSet would keep them running beside the next Deployment's."""
    stop = []
    # A run that will not write need not have the right to list them, and saved files need not have them.
    if is_enabled:
        found = snapshot.seen(ReplicaSet, deployment.namespace, None, deployment.pod_labels, optional=not snapshot.live)
        stop = [delete(it) for it in found if it.manifest and deployment.uid in [ref.uid for ref in it.owners]]
    if deployment.replicas:
        # It goes first, or the Deployment makes its ReplicaSet again.
        stop.insert(
            0,
            replace(patch(deployment, "spec", {"replicas": deployment.replicas}, {"replicas": 0}), subresource="scale"),
        )
    return [*(replace(each, prepares_delete=True) for each in stop), delete(deployment, "Orphan")]
