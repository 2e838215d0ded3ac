"""The Deployments and pods of one operator, under either OLM."""

from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment, Pod
from repair.olm.installations import Installation
from repair.olm.pods import pods_of


def operator_pods(installation: Installation, snapshot: Snapshot) -> dict[Deployment, list[Pod]]:
    """Each Deployment that exists, with its pods, the oldest first."""
    return {each: pods_of(each, snapshot) for each in installation.deployments(snapshot)}
