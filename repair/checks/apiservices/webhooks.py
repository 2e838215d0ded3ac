"""Admission and conversion webhooks of OLM's that nothing answers."""

from collections.abc import Hashable

from repair.checks import services, symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.pods import context
from repair.checks.services import Outage
from repair.model import kubectl
from repair.model.apiserver import (
    MutatingByOLM,
    Service,
    ServiceName,
    ValidatingByOLM,
    WebhookConfiguration,
)
from repair.model.crds import CRD, CRDSummary
from repair.model.custom import CustomObject
from repair.model.olm import CSV_KIND
from repair.model.olm.csv import CSV
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest
from repair.model.workloads import Pod

CONFIGURATIONS = (ValidatingByOLM, MutatingByOLM)

DEAD = Code(
    "webhook-dead",
    "Nothing answers an operator's admission or conversion webhook",
    symptom='Requests fail with "Internal error occurred: failed calling webhook" or "conversion webhook for ... '
    'failed", and with "service ... not found" or "no endpoints available for service".',
    cause="The operator was removed and left the webhook behind, or its pod is not ready. A ready pod that fails to "
    "convert shows only where the tool may list the CRD's objects.",
    remedy="Get the operator running again. If it was uninstalled, delete the webhook configuration, or set the "
    "CRD's spec.conversion.strategy to None.",
    reads=may("list", *CONFIGURATIONS, CRD, CSV) + may("get", CRD) + services.READS + context.READS,
)


def examine_admission(configuration: WebhookConfiguration, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not configuration.owner or configuration.owner_kind not in ("", CSV_KIND):
        return None
    dead = [
        (hook.name, hook.service, outage)
        for hook in configuration.webhooks
        if hook.fails_closed and hook.service and (outage := _outage(hook.service, configuration, snapshot, settings))
    ]
    if not dead:
        return None
    _, service, outage = dead[0]
    return _dead(
        configuration,
        service,
        outage,
        f"Its Service {service} {outage}, so the API server refuses every request that the webhook matches.",
        [
            f"OLM made it, for CSV {configuration.owner_namespace}/{configuration.owner}",
            *(f"Webhook {name} has failurePolicy Fail, and Service {each} {how}" for name, each, how in dead),
            *context.context_behind(service, snapshot),
        ],
        "Install the operator again, or delete the webhook configuration if the operator was uninstalled.",
        symptoms.operator(configuration.owner_namespace, configuration.owner),
    )


def examine_conversion(summary: CRDSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not (summary.by_olm and summary.may_convert):
        return None
    crd = snapshot.get(CRD, None, summary.name)
    # With one version there is nothing to convert, and the webhook is never called.
    if crd is None or crd.converter is None or len({*crd.versions, *crd.stored}) < 2:
        return None
    service = crd.converter
    outage = _outage(service, crd, snapshot, settings)
    refusal = "" if outage else _failed_list(crd, service, snapshot, settings)
    outage = Outage.WRONG_ANSWER if refusal else outage
    if not outage:
        return None
    return _dead(
        crd,
        service,
        outage,
        f"Service {service} of its conversion webhook {outage}, so {crd.name} cannot be read in every version.",
        [
            f"It has the versions {', '.join(crd.versions)}, and stores {', '.join(crd.stored) or crd.storage}",
            refusal,
            *context.context_behind(service, snapshot),
        ],
        f"Install the operator again. If it was uninstalled, set spec.conversion of CRD {crd.name} to "
        "{strategy: None}. Objects are then served unconverted, which can lose fields, so save them first.",
    )


class _Converted(CustomObject):
    """Only whether the list succeeds matters, so all its objects count as one."""

    METADATA_ONLY = True
    OPTIONAL = True

    @property
    def key(self) -> str:
        return ""


def _failed_list(crd: CRD, service: ServiceName, snapshot: Snapshot, settings: CheckSettings) -> str:
    """A ready Service proves nothing, and a list of the kind does. Without the right to list it, this says nothing."""
    version = next((each for each in crd.served if {each} != {*crd.stored, crd.storage}), None)
    if not (snapshot.live and version and service.namespace in settings.scope):
        return ""
    # In an upgrade, the old pod answers for a moment.
    if any(is_young(each.changed, snapshot, settings) for each in snapshot.seen(CSV, service.namespace, optional=True)):
        return ""
    try:
        snapshot.seen(_Converted.of(crd.kind_in(version)))
    except Unknown as gap:
        return gap.reason if "conversion webhook for" in gap.reason else ""
    return ""


def _outage(service: ServiceName, hook: Resource, snapshot: Snapshot, settings: CheckSettings) -> Outage | None:
    outage = services.outage(service, snapshot) if service.namespace in settings.scope else None
    if outage is not Outage.NO_ENDPOINTS:
        return outage
    # A Service has no endpoints for a moment whenever its only pod starts: in an install, an upgrade or a restart.
    backend = snapshot.get(Service, *service)
    down_since = (each.unavailable_since for each in services.deployments_behind(service, snapshot))
    began = newest(hook.created, backend.created if backend else None, *down_since)
    return None if is_young(began, snapshot, settings) else outage


def _dead(
    on: Resource,
    service: ServiceName,
    outage: Outage,
    summary: str,
    evidence: list[str],
    if_gone: str,
    *explains: Hashable,
) -> Fault:
    gone = outage is Outage.GONE
    return Fault(
        DEAD,
        on,
        summary,
        list(filter(None, evidence)),
        if_gone if gone else f"Get the pod behind Service {service} ready, and read its log if it is.",
        gist=f"its webhook's Service {outage}",
        dated=False,
        next_steps=[kubectl.show(on), *([] if gone else [kubectl.listing(Pod.KIND, service.namespace)])],
        home=service.namespace,
        explains=[symptoms.service(*service), *explains],
    )
