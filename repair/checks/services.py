"""Whether a Service has anything behind it."""

from repair.checks.check import may
from repair.model.apiserver import EndpointSlice, Service, ServiceName
from repair.model.locks import Endpoints
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Deployment

GONE, NO_ENDPOINTS = "is gone", "has no ready endpoints"
READS = may("get", Service, Endpoints) + may("list", EndpointSlice)


def service_of(deployment: Deployment) -> str:
    """OLM names the Service of an API or a webhook after its Deployment."""
    return f"{deployment.name.replace('.', '-')}-service"


def outage(name: ServiceName, snapshot: Snapshot) -> str:
    """`GONE`, `NO_ENDPOINTS`, or nothing if it may answer."""
    service = snapshot.get(Service, *name)
    if service is None:
        return GONE
    if service.external:
        return ""
    # Every Role may get Endpoints. They are deprecated, so the slices have the last word.
    endpoints = snapshot.get(Endpoints, *name, optional=True)
    if endpoints and endpoints.serving:
        return ""
    try:
        slices = snapshot.list(EndpointSlice, name.namespace, labels={EndpointSlice.SERVICE: name.name})
    except Unknown:
        if endpoints is None:
            raise
        slices = ()
    if any(each.serving for each in slices):
        return ""
    return NO_ENDPOINTS if endpoints or slices or service.selects_pods else ""
