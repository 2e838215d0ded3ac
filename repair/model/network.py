"""The view of a NetworkPolicy."""

from collections.abc import Mapping
from typing import NamedTuple

from repair.model.fields import Fields
from repair.model.resource import Kind, Resource


class Selector:
    """A label selector, as key, operator and values. An empty one selects everything."""

    def __init__(self, selector: Fields) -> None:
        self.terms = [(key, "In", [value]) for key, value in selector.mapping("matchLabels").items()] + [
            (each.text("key"), each.text("operator"), each.texts("values"))
            for each in selector.children("matchExpressions")
        ]

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(
            (labels.get(key) in values if values else key in labels) == (operator in ("In", "Exists"))
            for key, operator, values in self.terms
        )


class Peer:
    def __init__(self, peer: Fields) -> None:
        self.pods = Selector(peer.child("podSelector"))
        #: None stands for the policy's own namespace.
        self.namespaces = Selector(peer.child("namespaceSelector")) if "namespaceSelector" in peer.raw else None
        self.is_ip_block = "ipBlock" in peer.raw


class Rule(NamedTuple):
    #: No port or no peer means any.
    ports: list[Fields]
    peers: list[Peer]

    def opens(self, number: int, name: str) -> bool:
        """Whether it covers this TCP port."""
        return not self.ports or any(
            port in (None, number, name) or (isinstance(port, int) and port <= number <= (each.number("endPort") or 0))
            for each in self.ports
            if each.text("protocol") in ("", "TCP")
            for port in [each.raw.get("port")]
        )


class NetworkPolicy(Resource):
    KIND = Kind("NetworkPolicy", "networking.k8s.io/v1", "networkpolicies")
    OPTIONAL = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec = top.child("spec")
        self.pods = Selector(spec.child("podSelector"))
        directions = spec.texts("policyTypes") or ["Ingress", *(["Egress"] if spec.children("egress") else [])]
        #: For each direction that it restricts, `Ingress` or `Egress`: what it lets through.
        self.rules = {
            direction: [
                Rule(rule.children("ports"), [Peer(each) for each in rule.children(peers)])
                for rule in spec.children(direction.lower())
            ]
            for direction, peers in (("Ingress", "from"), ("Egress", "to"))
            if direction in directions
        }
