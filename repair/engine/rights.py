"""The RBAC that each code takes: what its check declares, and what the engine adds around it."""

from repair.checks.check import Code, Right, may
from repair.model.locks import Lease, Lock
from repair.model.resource import Kind, Namespace
from repair.registry import CHECKS

EVENT = Kind("Event", "v1", "events")

#: What every shipped Role has granted since 0.1.0. Never add to it.
_BASIC_READS = {
    "list": {
        *("catalogsources", "clusterserviceversions", "installplans", "operatorgroups", "subscriptions"),
        *("configmaps", "endpoints", "pods", "leases", "deployments", "jobs", "apiservices"),
        *("mutatingwebhookconfigurations", "validatingwebhookconfigurations"),
    },
    "get": {
        "configmaps",
        "endpoints",
        "pods",
        "leases",
        "namespaces",
        "nodes",
        "services",
        "subscriptions",
        "apiservices",
    },
}


def is_basic_read(verb: str, kind: Kind) -> bool:
    """Whether a refusal of this read is an error. Any other only leaves something unchecked."""
    return kind.plural in _BASIC_READS[verb]


def to_look(code: Code) -> set[Right]:
    """The namespace is read for its opt-out, and its Lease for a local instance."""
    return {*code.reads, *may("get", Namespace), *(may("get", Lease) if code.writes or code.warns else ())}


def to_repair(code: Code) -> set[Right]:
    """The subject is read again before a write, and what was written is read back."""
    if not code.writes:
        return {Right("get", EVENT), Right("create", EVENT)} if code.warns else set()
    views = [view for check in CHECKS if code in check.codes for view in check.subjects]
    subjects = [view for view in views if issubclass(view, Lock) or not view.KIND.namespaced]
    return {
        *code.writes,
        *may("get", *subjects),
        *(Right("get", each.kind) for each in code.writes if Right("list", each.kind) not in code.writes),
        Right("create", EVENT),
    }
