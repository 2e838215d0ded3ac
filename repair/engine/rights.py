"""The RBAC that each code takes: what its check declares, and what the engine adds around it."""

from repair.checks.check import Code, Right, may
from repair.checks.registry import CHECKS
from repair.model.locks import Lease
from repair.model.resource import Kind, Namespace

EVENT = Kind("Event", "v1", "events")


def to_look(code: Code) -> set[Right]:
    """The namespace is read for its opt-out, and its Lease for a local instance."""
    return {*code.reads, *may("get", Namespace), *(may("get", Lease) if code.writes or code.warns else ())}


def to_repair(code: Code) -> set[Right]:
    """The subject is read again before a write, and what was written is read back."""
    if not code.writes:
        return {Right("get", EVENT), Right("create", EVENT)} if code.warns else set()
    subjects = [view for check in CHECKS if code in check.codes for view in check.subjects]
    return {
        *code.writes,
        *may("get", *subjects),
        *(Right("get", each.kind) for each in code.writes),
        Right("create", EVENT),
    }
