"""What keeps a write away from a fault's objects: an opt-out, or a tenant's own instance."""

from repair.engine.case import Case, WriteRestrictions
from repair.engine.instance import Instance
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot, Unknown
from repair.settings import Settings, may_repair


def restrictions_of(case: Case, snapshot: Snapshot, settings: Settings, instance: Instance) -> WriteRestrictions | None:
    """None if it is in a terminating namespace, where everything is on its way out."""
    fault, changes = case.fault, case.steps.changes
    objects = [case.subject, fault.on, *(change.target for change in changes)]
    inside = {each.namespace for each in objects} - {""}
    names = sorted((inside | {fault.namespace}) - {""})
    opted_out, unknown = any(each.opted_out for each in objects), None
    for name in names:
        try:
            namespace = snapshot.get(Namespace, None, name)
        except Unknown as gap:
            unknown = Unknown(f"whether namespace {name} has opted out ({gap.reason})", gap.kind)
            continue
        if namespace and namespace.terminating and name in inside and not fault.code.terminating:
            return None
        opted_out = opted_out or bool(namespace and namespace.opted_out)
    would_write = fault.code.warns or (changes and may_repair(settings, fault.code))
    has_local_instance = bool(would_write) and any(instance.yields_in(name, snapshot) for name in names)
    return WriteRestrictions(opted_out, has_local_instance, unknown)
