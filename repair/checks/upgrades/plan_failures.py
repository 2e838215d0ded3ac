"""Why a plan failed, in plain words, and whether that cause can still be seen."""

import re
from collections.abc import Callable
from functools import partial

from repair.checks.services import outage
from repair.model.apiserver import MutatingWebhookConfiguration, ServiceName, ValidatingWebhookConfiguration
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.messages import MISSING_RIGHT, explain
from repair.preflight import crds
from repair.preflight.apis import INSTALL_THE_API, crd_of_kind, is_served
from repair.preflight.contents import step_for
from repair.preflight.objects import compared
from repair.preflight.parts import PlanWarning, run
from repair.preflight.steps import secret_type
from repair.preflight.trials import CORRECTED_BUNDLE

STORED_VERSION = re.compile(
    r'risk of data loss updating "?(?P<crd>[-a-z0-9.]{1,253})"?: new CRD removes version (?P<version>\w{1,63}) '
)
_SCHEMA = re.compile(
    r"""error validating existing CRs again?st new CRD's schema(?: for|:) "?(?P<crd>[-a-z0-9.]{1,253})"""
)
_MISSING_API = re.compile(
    r"GroupVersionKind (?P<group>[-a-z0-9.]{0,253})/(?P<version>\w{1,63}), Kind=(?P<kind>\w{1,63}) not found"
)
_SECRET_TYPE = re.compile(r'Secret "(?P<name>[-a-z0-9.]{1,253})" is invalid: \[?type: Invalid value')
_ADMISSION = re.compile(r'failed calling webhook "([^"]{1,253})"')
_CONVERSION = re.compile(r"conversion webhook for (?P<group>[-a-z0-9.]{1,253})/\w{1,63}, Kind=(?P<kind>\w{1,63})")
WEBHOOKS = (ValidatingWebhookConfiguration, MutatingWebhookConfiguration)
#: An object can also be invalid only beside what is there already, or by a policy that may change.
_DEPENDS_ON_THE_CLUSTER = (
    r"immutable|cannot change|may not change|already allocated|denied the request|ValidatingAdmissionPolicy"
    r"|preserveUnknownFields|status\.storedVersions"
)

#: A cause is `retryable` if the plan can succeed once that cause has passed.
_KNOWN = {
    STORED_VERSION.pattern: Cause(
        "The new CRD {crd} drops version {version}, in which objects may still be stored.",
        "Store every object again, and then take that version out of the CRD's status.storedVersions.",
        code=crds.STORED_VERSION,
        brief="CRD {crd} drops the stored version {version}",
        retryable=True,
    ),
    _CONVERSION.pattern: Cause(
        "The conversion webhook for {kind} in {group} did not answer.",
        "Bring the webhook's pods back. If only the new version serves that webhook, the upgrade cannot finish.",
        code="conversion-fails",
        brief="the conversion webhook for {kind} did not answer",
        retryable=True,
    ),
    "failed calling webhook|conversion webhook for": Cause(
        "A webhook did not answer.",
        "Bring the webhook's pods back, or remove the webhook if its operator is gone.",
        code="webhook-down",
        brief="a webhook did not answer",
        retryable=True,
    ),
    **MISSING_RIGHT,
    _SCHEMA.pattern: Cause(
        "Existing objects do not fit the new schema of CRD {crd}.",
        crds.CORRECT_THEM,
        code="objects-do-not-fit",
        brief="existing objects do not fit CRD {crd}",
        retryable=True,
    ),
    _MISSING_API.pattern: Cause(
        "The cluster did not serve {kind} in {group}/{version}.",
        INSTALL_THE_API,
        code="api-missing",
        brief="the cluster did not serve {kind}",
        retryable=True,
    ),
    "api-server resource not found|the server could not find the requested resource": Cause(
        "The cluster did not serve an API that a step needs.",
        INSTALL_THE_API,
        code="api-missing",
        brief="an API was missing",
        retryable=True,
    ),
    "resourceVersion should not be set on objects to be created": Cause(
        "One of the bundle's manifests has a resourceVersion, so the API server does not create it.",
        CORRECTED_BUNDLE,
        brief="a manifest has a resourceVersion",
    ),
    _SECRET_TYPE.pattern: Cause(
        "The bundle changes the type of Secret {name}, which Kubernetes does not allow.",
        "Wait for a corrected bundle, or save that Secret and delete it.",
        code="secret-type",
        brief="it changes the type of Secret {name}",
        retryable=True,
    ),
    rf"(?s)\A(?!.*(?:{_DEPENDS_ON_THE_CLUSTER})).* is invalid: ": Cause(
        "The API server finds one of the bundle's own objects invalid.",
        CORRECTED_BUNDLE,
        ["The bundle does not change, so the step would fail in the same way"],
        brief="an object of the bundle is invalid",
    ),
    "the InstallPlan contains invalid data": Cause(
        "The bundle holds a kind of object that this OLM does not install.",
        "Only a corrected bundle, or a newer OLM, helps. Report it to the operator's publisher.",
        brief="OLM does not install one of its kinds",
    ),
    "(?i)forbidden|denied the request": Cause(
        "A quota, a policy or a missing right refuses one of its steps.",
        "Raise the quota, change the policy, or grant the right to the OperatorGroup's service account.",
        brief="a step is forbidden",
        retryable=True,
    ),
}
_OTHER = Cause(
    "The API server refused one of its steps.",
    "Fix what the message names.",
    brief="a step was refused",
    retryable=True,
)


def cause_of(message: str) -> Cause:
    return explain(message, _KNOWN) or _OTHER


def remaining(cause: Cause, plan: InstallPlan, snapshot: Snapshot) -> list[str] | None:
    """What shows that the cause is still there. Empty if it has passed, and None if only another run can tell."""
    return _REMAINING[cause.code](plan, snapshot) if cause.code in _REMAINING else None


def _still_stored(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    name, version = STORED_VERSION.findall(plan.error)[0]
    crd = snapshot.get(CRD, None, name)
    return [f"{crd} still lists {version} as stored"] if crd and version in crd.stored else []


def _still_misfit(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """The CRD that the plan failed on has to be proved right, where the later steps only must not be proved wrong."""
    name = _SCHEMA.findall(plan.error)[0]
    step = step_for(plan, CRD.KIND.name, name, snapshot)
    if snapshot.get(CRD, None, name) is None:
        return []
    if step is None:
        raise Unknown(f"the new schema of CRD {name} cannot be read from the plan's bundle")
    found = run([(step.resolving, partial(crds.examine, plan, step, False, snapshot))], (plan, name), snapshot)
    lines = as_lines([each for each in found.blockers if each.code != crds.STORED_VERSION])
    if found.gaps and not lines:
        raise found.gaps[0]
    return lines


def _still_another_type(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    name = _SECRET_TYPE.findall(plan.error)[0]
    step = step_for(plan, "BundleSecret", name, snapshot)
    found = list(secret_type(plan, step, snapshot)) if step else []
    if step is None or any(isinstance(each, PlanWarning) for each in found):
        raise Unknown(f"the type of Secret {name} cannot be read")
    return as_lines(found)


def as_lines(blockers: list[Cause]) -> list[str]:
    return [line for each in blockers for line in (each.summary, *each.evidence)]


def _missing_api(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    left = [(step.group, step.version, step.kind) for step in plan.steps_left]
    return [
        f"The cluster does not serve {kind} in {group}/{version}"
        for group, version, kind in (_MISSING_API.findall(plan.error) or left)[:1]
        # One of Kubernetes' own APIs does not come back.
        if "." not in group or not is_served(group, version, kind, snapshot)
    ]


def _webhooks_down(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """A webhook that has been removed, or that may now be ignored, is no longer in the way."""
    backends = [
        hook.service
        for name in _ADMISSION.findall(plan.error)[:1]
        for view in WEBHOOKS
        for each in snapshot.list(view)
        for hook in each.webhooks
        if hook.name == name and hook.fails_closed
    ]
    return _outages(backends, snapshot)


def _outages(backends: list[ServiceName | None], snapshot: Snapshot) -> list[str]:
    return [f"Its Service {each} {why}" for each in dict.fromkeys(backends) if each and (why := outage(each, snapshot))]


def _conversion_fails(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """A ready Service proves nothing: the old version's pod may be behind it, and not know the new webhook."""
    (group, kind), updated = _CONVERSION.findall(plan.error)[0], _SCHEMA.search(plan.error)
    crd = snapshot.get(CRD, None, updated[1]) if updated else crd_of_kind(group, kind, snapshot)
    if crd is None and not updated:
        raise Unknown(f"the CRD of the kind {kind} was not found")
    if crd is None or not crd.by_webhook:
        return []
    if down := _outages([crd.converter], snapshot):
        return down
    if not snapshot.live:
        raise Unknown(f"only the cluster can show whether the conversion of {crd.name} works again")
    try:
        for version in crd.served:
            compared(crd, version, crd.schemas[version], snapshot)
    except Unknown as gap:
        return as_lines([crds.conversion_down(crd, gap)])
    return []


_REMAINING: dict[str, Callable[[InstallPlan, Snapshot], list[str]]] = {
    crds.STORED_VERSION: _still_stored,
    "conversion-fails": _conversion_fails,
    "webhook-down": _webhooks_down,
    "objects-do-not-fit": _still_misfit,
    "api-missing": _missing_api,
    "secret-type": _still_another_type,
}
