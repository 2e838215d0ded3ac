"""Events that tell a namespace's owners what was done there.

The run may read the whole cluster, and the readers of an Event only its namespace. So an Event holds no evidence,
and describes a fault only if all its objects are in that namespace.
"""

import hashlib
import json
from functools import partial

from repair.engine.access import Access
from repair.engine.case import Case
from repair.gateway.failure import ApiFailure
from repair.model.change import Change
from repair.model.command import olm_repair
from repair.model.events import Event
from repair.model.fields import Json
from repair.model.masking import masked, masked_text
from repair.model.report import Outcome
from repair.model.resource import FIELD_MANAGER, Resource
from repair.model.times import stamp
from repair.registry import REPAIRS
from repair.settings import may_repair

_LONGEST_TEXT = 2048
_LONGEST_BEFORE = 16384


def record_repair(case: Case, access: Access) -> None:
    """With the values from before, whole or not at all: half of a JSON text is of no use."""
    fault = case.fault
    shown = [change for change in case.applied if _is_beside(change.target, fault.on)]
    before = json.dumps([values_before(change) for change in shown], separators=(",", ":"))
    if len(before) > _LONGEST_BEFORE:
        before = "too long for an Event. It is in the log of the run, and under `changes` in its JSON report."
    steps = [f"{change.verb} {change.target}" for change in shown]
    steps += sorted({f"{each.verb} {each.kind} objects elsewhere" for each in case.applied if each not in shown})
    text = f"{_description(case, fault.on)} Steps: {', '.join(steps)}."
    identity = f"{fault.code.name} {fault.on.version} {access.cluster.transport.now()}"
    how = ("Normal", "Repaired") if case.outcome is Outcome.REPAIRED else ("Warning", "RepairFailed")
    _record(fault.on, identity, *how, f"{text[:_LONGEST_TEXT]} Before: {before}", access)


def warn_once(case: Case, access: Access) -> None:
    """The name comes from the objects involved, so no second one is made while the first stands."""
    fault, code = case.fault, case.fault.code
    # A code that has a repair warns only of a refusal, and only where that repair is enabled.
    is_due = (case.refusal and may_repair(access.settings, code)) if code in REPAIRS else True
    if not (code.warns and is_due) or case.outcome is Outcome.WAITING:
        return
    objects = (fault.on, *fault.involves)
    identity = " ".join([code.name, *sorted(each.uid for each in objects)])
    identity += f" {case.summary} {case.refusal.why.name}" if case.refusal else ""
    reason = code.name.title().replace("-", "")
    # As a recheck, so that its reads go on after a stop.
    scan = access.new_scan(access.settings, is_recheck=True)
    for on in scan.open_to_writes(case, [each for each in objects if each.namespace in access.instance.scope]):
        # A repair that is off gives no refusal.
        details = olm_repair("--dry-run", "-n", on.namespace, *(["--repair", code.name] if case.refusal else ()))
        message = f"{_description(case, on)[:_LONGEST_TEXT]} For the details, run `{details.line(())}`."
        if access.may_write():
            _record(on, identity, "Warning", reason, message, access, of_repair=False)


def _description(case: Case, on: Resource) -> str:
    fault, steps = case.fault, case.steps
    objects = [fault.on, *fault.involves, *fault.blocks, *(change.target for change in steps.changes)]
    if not all(_is_beside(each, on) for each in objects):
        text = f"{fault.code.title}. {steps.advice or fault.code.remedy}"
    elif case.refusal:
        # Its advice may be that of a blocker, which can be about any namespace.
        text = f"{case.summary} {REPAIRS[fault.code].refused}, because {case.refusal}."
    else:
        text = f"{case.summary} {case.advice}"
    return masked_text(f"{fault.code.name}: {text}".rstrip())


def _is_beside(other: Resource, on: Resource) -> bool:
    """Whether the readers of an Event on that object may know of the other."""
    return other == on or other.namespace == on.namespace != ""


def _record(
    on: Resource, identity: str, severity: str, reason: str, message: str, access: Access, *, of_repair: bool = True
) -> None:
    """A failure is only logged. The Event of a repair is sent even after a stop, and any other only if it is new."""
    cluster = access.cluster.closing() if of_repair else access.cluster
    now = stamp(cluster.transport.now())
    name = f"{on.name[:200].rstrip('.-')}.{hashlib.sha256(f'{on.uid} {identity}'.encode()).hexdigest()[:16]}"
    # The API server keeps the Events of cluster-scoped objects in `default`.
    namespace = on.namespace or "default"
    involved = {"apiVersion": on.KIND.api_version, "kind": on.KIND.name, "name": on.name, "uid": on.uid}
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": name, "namespace": namespace},
        "involvedObject": involved | {"namespace": on.namespace},
        "type": severity,
        "reason": reason,
        "message": message,
        "source": {"component": FIELD_MANAGER},
        "reportingComponent": FIELD_MANAGER,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        if of_repair or not cluster.get(Event.KIND, namespace, name):
            cluster.retry("events", partial(cluster.create, Event.KIND, namespace, event))
    except ApiFailure as failure:
        # With 409 it is there already: an earlier attempt landed, and its answer was lost.
        if failure.status != 409:
            error = failure.as_error("create", Event.KIND, namespace)
            access.observer.warn(f"No Event was recorded on {on}: {error.message}")


def values_before(change: Change) -> Json:
    """For the log and the Events: masked, and without the bulk of `managedFields`."""
    before: Json = masked(change.before)
    metadata = {key: value for key, value in before.get("metadata", {}).items() if key != "managedFields"}
    return before | {"metadata": metadata} if metadata else before
