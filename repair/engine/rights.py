"""The RBAC that each code takes: what its check and its repair declare, and what the engine adds around it."""

from collections.abc import Set
from functools import cache

from repair.checks.check import Code, Right, may
from repair.model.events import Event
from repair.model.locks import Lease, Lock
from repair.model.resource import Namespace
from repair.model.workloads import Deployment
from repair.registry import CHECKS, CODES, REPAIRS

#: OLM gives a namespace's admin no right to these, so a run with `--namespace` is not expected to have one.
NOT_FOR_TENANTS = ("operatorconditions.operators.coreos.com",)


@cache
def to_check(code: Code) -> Set[Right]:
    """The namespace is read for its opt-out, and its Lease for a local instance."""
    repair = REPAIRS.get(code)
    if repair and repair.reads_as_a_scan:
        others = (each for each in CODES.values() if not (each in REPAIRS and REPAIRS[each].reads_as_a_scan))
        return {right for each in others for right in to_check(each)}
    rights = {*code.reads, *may("get", Namespace), *(may("get", Lease) if repair or code.warns else ())}
    return {*rights, *repair.reads, *(may("list", Deployment) if repair.needs else ())} if repair else rights


@cache
def to_repair(code: Code) -> Set[Right]:
    """The subject is read again before a write, and what was written is read back."""
    rights = {*may("get", Event), *may("create", Event)} if code.warns else set()
    if code not in REPAIRS:
        return rights
    writes = REPAIRS[code].writes
    views = [view for check in CHECKS if code in check.codes for view in check.subjects]
    subjects = [view for view in views if issubclass(view, Lock) or not view.KIND.namespaced]
    read_back = [Right("get", each.kind) for each in writes if Right("list", each.kind) not in writes]
    return {*rights, *writes, *read_back, *may("get", *subjects), *may("create", Event)}
