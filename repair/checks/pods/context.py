"""What may be behind any failure of a pod, and does not show in its own status."""

from repair.checks.check import may
from repair.checks.services import deployments_behind
from repair.model.apiserver import ServiceName
from repair.model.snapshot import Snapshot, unless_unknown
from repair.model.words import some
from repair.model.workloads import Deployment, Node, Pod
from repair.olm.pods import pods_of

READS = may("list", Deployment, Pod) + may("get", Node)


def context_of(pod: Pod, snapshot: Snapshot) -> list[str]:
    """Evidence: its node, if that is not ready, and the containers that its Deployment does not list."""
    node = snapshot.get(Node, None, pod.node, optional=True)
    lines = [f"Pod {pod.name} is on node {pod.node}, which is not ready"] if node and node.not_ready else []
    deployment = snapshot.get(Deployment, pod.namespace, pod.workload, optional=True) if pod.replica_set else None
    if added := deployment and [each.name for each in pod.containers if each.name not in deployment.container_names]:
        lines.append(
            f"Pod {pod.name} has container {some(added)}, which its Deployment does not list: an injected sidecar"
        )
    return lines


def context_behind(service: ServiceName, snapshot: Snapshot) -> list[str]:
    """The same, for the first pods behind a Service that OLM has made."""
    pods = unless_unknown(
        lambda: [pod for each in deployments_behind(service, snapshot) for pod in pods_of(each, snapshot)[:3]], ()
    )
    return [line for pod in pods for line in context_of(pod, snapshot)]
