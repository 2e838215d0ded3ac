"""The Deployments and pods of one operator, under either OLM."""

from repair.model.olm.csv import CSV
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment, Pod
from repair.olm import extension_deployments
from repair.olm.deployments import deployments_of
from repair.olm.installations import Installation
from repair.olm.pods import pods_of


def operator_deployments(installation: Installation, snapshot: Snapshot) -> list[Deployment]:
    subject = installation.subject
    if isinstance(subject, ClusterExtension):
        return list(extension_deployments.deployments_of(subject, snapshot))
    csvs = [each for each in (subject, *installation.parts) if isinstance(each, CSV)]
    return list(dict.fromkeys(each for csv in csvs for each in deployments_of(csv, snapshot).found))


def operator_pods(installation: Installation, snapshot: Snapshot) -> dict[Deployment, list[Pod]]:
    """Each Deployment that exists, with its pods, the oldest first."""
    return {each: pods_of(each, snapshot) for each in operator_deployments(installation, snapshot)}
