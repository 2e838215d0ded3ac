"""The view of a NetworkPolicy."""

from collections.abc import Mapping
from typing import NamedTuple

from repair.model.fields import Fields
from repair.model.resource import Kind, Resource


class Selector(NamedTuple):
    """A label selector, as key, operator and values. An empty one selects everything."""

    terms: tuple[tuple[str, str, list[str]], ...]

    @classmethod
    def read(cls, selector: Fields) -> "Selector":
        terms = [(key, "In", [value]) for key, value in selector.mapping("matchLabels").items()]
        terms += [
            (each.text("key"), each.text("operator"), each.texts("values"))
            for each in selector.children("matchExpressions")
        ]
        return cls(tuple(terms))

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(
            (labels.get(key) in values if values else key in labels) == (operator in ("In", "Exists"))
            for key, operator, values in self.terms
        )


class Peer(NamedTuple):
    pods: Selector
    #: None stands for the policy's own namespace.
    namespaces: Selector | None
    is_ip_block: bool

    @classmethod
    def read(cls, peer: Fields) -> "Peer":
        namespaces = Selector.read(peer.child("namespaceSelector")) if "namespaceSelector" in peer.raw else None
        return cls(Selector.read(peer.child("podSelector")), namespaces, "ipBlock" in peer.raw)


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
        self.pods = Selector.read(spec.child("podSelector"))
        directions = spec.texts("policyTypes") or ["Ingress", *(["Egress"] if spec.children("egress") else [])]
        #: For each direction that it restricts, `Ingress` or `Egress`: what it lets through.
        self.rules = {
            direction: [
                Rule(rule.children("ports"), [Peer.read(each) for each in rule.children(peers)])
                for rule in spec.children(direction.lower())
            ]
            for direction, peers in (("Ingress", "from"), ("Egress", "to"))
            if direction in directions
        }
