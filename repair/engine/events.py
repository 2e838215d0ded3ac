"""Events that tell a namespace's owners what was done there."""

import hashlib
import json
from datetime import datetime

from repair.engine.case import Case
from repair.engine.rights import EVENT
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure
from repair.model.fields import Json
from repair.model.report import Outcome
from repair.model.resource import FIELD_MANAGER, Resource
from repair.model.times import stamp

_LONGEST_MESSAGE = 4096


def record_repair(cluster: Cluster, case: Case) -> None:
    """With the values from before, which are all that it takes to undo the repair."""
    fault = case.fault
    before = json.dumps([_without_managed_fields(change.before) for change in case.applied], separators=(",", ":"))
    kept = case.outcome is Outcome.REPAIRED
    message = f"{fault.code.name}: {fault.summary} Repair: {fault.advice} Before: {before}"
    identity = f"{fault.code.name} {fault.on.version} {cluster.transport.now()}"
    how = ("Normal", "Repaired") if kept else ("Warning", "RepairFailed")
    _create(cluster, _event(fault.on, identity, *how, message, cluster.transport.now()))


def warn_once(cluster: Cluster, case: Case, on: Resource) -> None:
    """The name comes from the objects involved, so no second one is made while the first stands."""
    fault = case.fault
    identity = " ".join([fault.code.name, *sorted(each.uid for each in (fault.on, *fault.involves))])
    reason = fault.code.name.title().replace("-", "")
    message = f"{fault.code.name}: {fault.summary} {fault.advice}"
    event = _event(on, identity, "Warning", reason, message, cluster.transport.now())
    if cluster.get(EVENT, event["metadata"]["namespace"], event["metadata"]["name"]) is None:
        _create(cluster, event)


def _create(cluster: Cluster, event: Json) -> None:
    try:
        cluster.retry("events", lambda attempt: cluster.create(EVENT, event["metadata"]["namespace"], event, attempt))
    except ApiFailure as failure:
        # It is there already: an earlier attempt landed, and its answer was lost.
        if failure.status != 409:
            raise


def _event(on: Resource, identity: str, severity: str, reason: str, message: str, now: datetime) -> Json:
    digest = hashlib.sha256(f"{on.uid} {identity}".encode()).hexdigest()[:16]
    involved = {"apiVersion": on.KIND.api_version, "kind": on.KIND.name, "name": on.name, "uid": on.uid}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        # The API server keeps the Events of cluster-scoped objects in `default`.
        "metadata": {"name": f"{on.name[:200].rstrip('.-')}.{digest}", "namespace": on.namespace or "default"},
        "involvedObject": involved | ({"namespace": on.namespace} if on.namespace else {}),
        "type": severity,
        "reason": reason,
        "message": message[:_LONGEST_MESSAGE],
        "source": {"component": FIELD_MANAGER},
        "reportingComponent": FIELD_MANAGER,
        "firstTimestamp": stamp(now),
        "lastTimestamp": stamp(now),
        "count": 1,
    }


def _without_managed_fields(before: Json) -> Json:
    metadata = {key: value for key, value in before.get("metadata", {}).items() if key != "managedFields"}
    return before | {"metadata": metadata} if metadata else before
