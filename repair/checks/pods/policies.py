"""The NetworkPolicies that cut a pod off. They add up, so one that may let the traffic through clears them all."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from repair.checks.pods.failure import FailingPod
from repair.model.network import NetworkPolicy, Peer
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.model.workloads import Deployment, Pod
from repair.olm.controllers import Controller

CATALOG_PORT = 50051
ALLOW_API = "Add a NetworkPolicy that lets the pod reach the API server."
_OLM_NAMESPACES = ("olm", "openshift-operator-lifecycle-manager")
_NAME_LABEL = "kubernetes.io/metadata.name"


def with_policy(why: FailingPod, pod: Pod, snapshot: Snapshot) -> FailingPod:
    """A catalog's pod does without the API server."""
    needs_api = not pod.host_network and not any(ref.kind == "CatalogSource" for ref in pod.owners)
    if cut := needs_api and cut_off_from_api(pod.namespace, pod.labels, snapshot):
        why = replace(why, advice=f"{ALLOW_API} {why.advice}").with_more(evidence=[cut])
    return why


def cut_off_from_api(namespace: str, labels: Mapping[str, str], snapshot: Snapshot) -> str:
    """A clause that names the policies, or nothing."""
    # A policy sees the API server's own port, and not that of its Service. These are the usual ones.
    ports = [(443, "https"), (6443, "https"), (8443, "https")]
    names = _blocking(namespace, labels, "Egress", ports, lambda peer: peer.namespaces is not None, snapshot)
    return names and f"NetworkPolicy {names} selects the pod, and no policy lets it reach the API server"


def cut_off_from_olm(pod: Pod, snapshot: Snapshot) -> str:
    """A clause that names the policies that keep OLM from a catalog's pod, or nothing."""
    may_be_olm = partial(_may_be_olm, pod.namespace, snapshot)
    names = _blocking(pod.namespace, pod.labels, "Ingress", [(CATALOG_PORT, "grpc")], may_be_olm, snapshot)
    return names and f"NetworkPolicy {names} selects the pod, and no policy lets OLM in on port {CATALOG_PORT}"


def _blocking(
    namespace: str,
    labels: Mapping[str, str],
    direction: str,
    ports: list[tuple[int, str]],
    may_be_meant: Callable[[Peer], bool],
    snapshot: Snapshot,
) -> str:
    policies = snapshot.seen(NetworkPolicy, namespace, optional=True)
    selecting = [each for each in policies if direction in each.rules and each.pods.selects(labels)]
    passes = any(
        not rule.peers or any(peer.is_ip_block or may_be_meant(peer) for peer in rule.peers)
        for each in selecting
        for rule in each.rules[direction]
        if any(rule.opens(*port) for port in ports)
    )
    return "" if passes else some([each.name for each in selecting], 3)


def _may_be_olm(home: str, snapshot: Snapshot, peer: Peer) -> bool:
    found = [
        each for each in snapshot.seen(Deployment, optional=True) if each.name == Controller.CATALOG_OPERATOR.value
    ]
    places = [each.namespace for each in found] or _OLM_NAMESPACES
    if not peer.pods.selects({"app": Controller.CATALOG_OPERATOR.value}):
        return False
    if peer.namespaces is None:
        return home in places
    for name in places:
        namespace = snapshot.get(Namespace, None, name, optional=True)
        cannot_tell = namespace is None and any(key != _NAME_LABEL for key, _, _ in peer.namespaces.terms)
        if cannot_tell or peer.namespaces.selects((namespace.labels if namespace else {}) | {_NAME_LABEL: name}):
            return True
    return False
