"""Operators' aggregated APIs that have their Service, and do not answer."""

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.apiservices.claims import claimants, served_by
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.pods import context
from repair.model import kubectl
from repair.model.apiserver import APIService, Service
from repair.model.cause import Cause
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Pod
from repair.olm.messages import explain

_NO_ENDPOINTS = ("MissingEndpoints", "EndpointsNotFound")
_RENEW = (
    "Delete Secret {name}-cert in {namespace}, so that OLM issues a new certificate. Then restart the operator's pod "
    "if it does not restart by itself."
)
#: By the reason and the message of the condition Available.
_KNOWN = {
    f"^({'|'.join(_NO_ENDPOINTS)}):": Cause(
        "Its Service {namespace}/{name} has no ready endpoints.",
        "Get the operator's pod running and ready.",
        brief="no ready endpoints",
    ),
    r"bad status from \S{1,2000}: (?P<status>40[13])\b": Cause(
        "The API server reaches it, and is refused with status {status}.",
        "It does not know the API server by the front proxy's client certificate. Check the API server's "
        "--proxy-client-cert-file and --requestheader-* flags, and ConfigMap extension-apiserver-authentication in "
        "kube-system. Restart the operator's pod if that certificate has changed.",
        brief="it refuses the API server with {status}",
    ),
    r"bad status from \S{1,2000}: (?P<status>[0-9]{3})\b": Cause(
        "The API server reaches it, and gets status {status}.",
        "Read the operator's log. The network is not the cause.",
        brief="it answers with {status}",
    ),
    "certificate has expired": Cause("Its certificate has expired.", _RENEW, brief="its certificate has expired"),
    "x509": Cause("Its certificate is not trusted.", _RENEW, brief="its certificate is not trusted"),
    "^ServicePortError:": Cause(
        "Its Service {namespace}/{name} lacks its port.",
        "Delete Service {namespace}/{name}, so that OLM makes it again.",
        brief="its Service lacks its port",
    ),
}

UNAVAILABLE = Code(
    "apiservice-unavailable",
    "An operator's aggregated API does not answer",
    symptom="The APIService is not Available, with MissingEndpoints or FailedDiscoveryCheck. kubectl says "
    '"unable to retrieve the complete list of server APIs", and namespaces hang in Terminating.',
    cause="No pod is ready behind its Service, its certificate has expired or is not trusted, it refuses the "
    "front proxy's certificate, or the API server cannot reach it.",
    remedy="Get the operator's pod ready, renew its certificate, or let the API server reach it.",
    reads=may("list", APIService, CSV) + may("get", Service) + context.READS,
)


def examine(api: APIService, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    service, condition = served_by(api), api.available
    if not service or condition is None or condition.true or api.installed_by or not snapshot.get(Service, *service):
        return None
    owners = [api.owner] if api.owner else [each.name for each in claimants(api, snapshot, [service.namespace])]
    began = newest(api.created, condition.since)
    # Every API starts without endpoints.
    if not owners or (condition.reason in _NO_ENDPOINTS and is_young(began, snapshot, settings)):
        return None
    said = f"{condition.reason}: {condition.message}"
    cause = explain(said, _KNOWN, **service._asdict()) or Cause(
        f"The API server cannot reach it through Service {service}.",
        "Read the operator's log. Make sure that no NetworkPolicy or firewall keeps the API server from its pod.",
        brief="the API server cannot reach it",
    )
    home = api.owner_namespace or service.namespace
    return Fault(
        UNAVAILABLE,
        api,
        f"It is not available, which breaks discovery and hangs the deletion of every namespace. {cause.summary}",
        [said, f"It belongs to CSV {home}/{', '.join(owners)}", *context.context_behind(service, snapshot)],
        cause.advice,
        gist=f"its API is down: {cause.brief}",
        began=began,
        dated=bool(condition.since),
        next_steps=[kubectl.show(api), kubectl.listing(Pod.KIND, service.namespace)],
        explains=[key(home, name) for name in owners for key in (symptoms.not_ready, symptoms.operator)],
        explained_by=[symptoms.api(api.name)],
    )
