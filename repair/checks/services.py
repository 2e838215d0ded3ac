"""Whether a Service has anything behind it."""

from enum import StrEnum

from repair.checks.check import may
from repair.model.apiserver import EndpointSlice, Service, ServiceName, service_of
from repair.model.locks import Endpoints
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Deployment
from repair.olm.indexes import indexed

READS = may("get", Service, Endpoints) + may("list", EndpointSlice)


class Outage(StrEnum):
    GONE = "is gone"
    NO_ENDPOINTS = "has no ready endpoints"
    WRONG_ANSWER = "has ready endpoints that do not convert"


def deployments_behind(service: ServiceName, snapshot: Snapshot) -> list[Deployment]:
    """For a Service that OLM has made. Empty where they cannot be read."""
    index = indexed(snapshot, Deployment, service.namespace, lambda each: [service_of(each.name)], optional=True)
    return index[service.name]


def outage(name: ServiceName, snapshot: Snapshot) -> Outage | None:
    """None if it may answer."""
    service = snapshot.get(Service, *name)
    if service is None:
        return Outage.GONE
    # Endpoints are deprecated, so the slices have the last word. Saved files often have only one of the two.
    endpoints = snapshot.get(Endpoints, *name, optional=True)
    if service.external or (endpoints and endpoints.serving):
        return None
    try:
        slices = snapshot.list(EndpointSlice, name.namespace, labels={EndpointSlice.SERVICE: name.name})
    except Unknown:
        if endpoints is None:
            raise
        slices = ()
    if any(each.serving for each in slices):
        return None
    return Outage.NO_ENDPOINTS if endpoints or slices or service.selects_pods else None
