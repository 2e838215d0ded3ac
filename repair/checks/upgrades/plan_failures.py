"""Why a plan failed, in plain words, and whether that cause can still be seen."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from repair.checks.services import outage
from repair.model.apiserver import MutatingWebhookConfiguration, ServiceName, ValidatingWebhookConfiguration
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.olm.installplan import InstallPlan
from repair.model.snapshot import Snapshot, Unknown
from repair.preflight import crds
from repair.preflight.apis import INSTALL_THE_API, crd_of_kind, is_served
from repair.preflight.contents import step_for
from repair.preflight.objects import compared
from repair.preflight.parts import run
from repair.preflight.trials import CORRECTED_BUNDLE

STORED_VERSION = re.compile(r'risk of data loss updating "?([-a-z0-9.]{1,253})"?: new CRD removes version (\w{1,63}) ')
_SCHEMA = re.compile(r"""error validating existing CRs again?st new CRD's schema(?: for|:) "?([-a-z0-9.]{1,253})""")
_MISSING_API = re.compile(r"GroupVersionKind ([-a-z0-9.]{0,253})/(\w{1,63}), Kind=(\w{1,63}) not found")
_ADMISSION = re.compile(r'failed calling webhook "([^"]{1,253})"')
_CONVERSION = re.compile(r"conversion webhook for ([-a-z0-9.]{1,253})/\w{1,63}, Kind=(\w{1,63})")
WEBHOOKS = (ValidatingWebhookConfiguration, MutatingWebhookConfiguration)
#: An object can also be invalid only beside what is there already, or by a policy that may change.
_DEPENDS_ON_THE_CLUSTER = re.compile(
    r"immutable|cannot change|may not change|already allocated|denied the request|ValidatingAdmissionPolicy"
    r"|preserveUnknownFields|status\.storedVersions"
)
_NO_SUCH_API = ("api-server resource not found", "the server could not find the requested resource")


class PlanFailure(NamedTuple):
    #: Completes "The plan failed because ...".
    because: str
    #: What a person has to do first.
    advice: str
    #: Sentences that show that the cause is still there. None if it needs no look. Empty if it has passed.
    remains: Callable[[InstallPlan, Snapshot], Sequence[str]] | None = None
    can_pass: bool = True


def cause_of(message: str) -> PlanFailure:
    if stored := STORED_VERSION.search(message):
        return PlanFailure(
            f"the new CRD {stored[1]} drops version {stored[2]}, in which objects may still be stored",
            "Store every object again, and then take that version out of the CRD's status.storedVersions.",
            lambda plan, snapshot: _still_stored(stored[1], stored[2], snapshot),
        )
    if converted := _CONVERSION.search(message):
        return PlanFailure(
            f"the conversion webhook for {converted[2]} in {converted[1]} did not answer",
            "Bring the webhook's pods back. If only the new version serves that webhook, the upgrade cannot finish.",
            lambda plan, snapshot: _conversion_fails(converted[1], converted[2], message, snapshot),
        )
    if "failed calling webhook" in message or "conversion webhook for" in message:
        return PlanFailure(
            "a webhook did not answer",
            "Bring the webhook's pods back, or remove the webhook if its operator is gone.",
            lambda plan, snapshot: _webhooks_down(message, snapshot),
        )
    if schema := _SCHEMA.search(message):
        return PlanFailure(
            f"existing objects do not fit the new schema of CRD {schema[1]}",
            crds.CORRECT_THEM,
            lambda plan, snapshot: _step_again(plan, schema[1], snapshot),
        )
    if any(words in message for words in _NO_SUCH_API):
        api = _MISSING_API.search(message)
        return PlanFailure(
            f"the cluster did not serve {f'{api[3]} in {api[1]}/{api[2]}' if api else 'an API that a step needs'}",
            INSTALL_THE_API,
            _missing_api,
        )
    if " is invalid: " in message and not _DEPENDS_ON_THE_CLUSTER.search(message):
        return PlanFailure(
            "the API server finds one of the bundle's own objects invalid",
            CORRECTED_BUNDLE,
            lambda plan, snapshot: ["The bundle does not change, so the step would fail in the same way"],
            can_pass=False,
        )
    if "the InstallPlan contains invalid data" in message:
        return PlanFailure(
            "the bundle holds a kind of object that this OLM does not install",
            "Only a corrected bundle, or a newer OLM, helps. Report it to the operator's publisher.",
            can_pass=False,
        )
    if "forbidden" in message.lower() or "denied the request" in message:
        return PlanFailure(
            "a quota, a policy or a missing right refuses one of its steps",
            "Raise the quota, change the policy, or grant the right to the OperatorGroup's service account.",
        )
    return PlanFailure("the API server refused one of its steps", "Fix what the message names.")


def _still_stored(name: str, version: str, snapshot: Snapshot) -> list[str]:
    crd = snapshot.get(CRD, None, name)
    return [f"{crd} still lists {version} as stored"] if crd and version in crd.stored else []


def _step_again(plan: InstallPlan, name: str, snapshot: Snapshot) -> list[str]:
    """The CRD that the plan failed on has to be proved right, where the later steps only must not be proved wrong."""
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


def as_lines(blockers: Sequence[Cause]) -> list[str]:
    return [line for each in blockers for line in (each.summary.removesuffix("."), *each.evidence)]


def _missing_api(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    named = _MISSING_API.search(plan.error)
    left = [(step.group, step.version, step.kind) for step in plan.steps_left]
    return [
        f"The cluster does not serve {kind} in {group}/{version}"
        for group, version, kind in ([(named[1], named[2], named[3])] if named else left[:1])
        # One of Kubernetes' own APIs does not come back.
        if "." not in group or not is_served(group, version, kind, snapshot)
    ]


def _webhooks_down(message: str, snapshot: Snapshot) -> list[str]:
    """A webhook that has been removed, or that may now be ignored, is no longer in the way."""
    named = _ADMISSION.search(message)
    if named is None:
        return []
    hooks = [hook for view in WEBHOOKS for each in snapshot.list(view) for hook in each.webhooks]
    return _outages([hook.service for hook in hooks if hook.name == named[1] and hook.fails_closed], snapshot)


def _outages(backends: list[ServiceName | None], snapshot: Snapshot) -> list[str]:
    return [f"Its Service {each} {why}" for each in dict.fromkeys(backends) if each and (why := outage(each, snapshot))]


def _conversion_fails(group: str, kind: str, message: str, snapshot: Snapshot) -> list[str]:
    """A ready Service proves nothing: the old version's pod may be behind it, and not know the new webhook."""
    updated = _SCHEMA.search(message)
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
