"""Why a plan failed, in plain words, and whether that cause can still be seen."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from repair.checks.services import outage
from repair.checks.upgrades.bundles import new_crd
from repair.checks.upgrades.schemas import misfits
from repair.model.apiserver import MutatingWebhookConfiguration, ServiceName, ValidatingWebhookConfiguration
from repair.model.crds import CRD
from repair.model.olm.installplan import InstallPlan, Step
from repair.model.snapshot import Snapshot, Unknown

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
_MOST_NAMED = 10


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
    if "failed calling webhook" in message or "conversion webhook for" in message:
        return PlanFailure(
            "a webhook did not answer",
            "Bring the webhook's pods back, or remove the webhook if its operator is gone.",
            lambda plan, snapshot: _webhooks_down(message, snapshot),
        )
    if schema := _SCHEMA.search(message):
        return PlanFailure(
            f"existing objects do not fit the new schema of CRD {schema[1]}",
            "Correct or delete those objects.",
            lambda plan, snapshot: _misfits(plan, schema[1], snapshot),
        )
    if any(words in message for words in _NO_SUCH_API):
        api = _MISSING_API.search(message)
        return PlanFailure(
            f"the cluster did not serve {f'{api[3]} in {api[1]}/{api[2]}' if api else 'an API that a step needs'}",
            "Install what provides that API. If Kubernetes has removed it, you need a newer version of the operator.",
            _missing_apis,
        )
    if " is invalid: " in message and not _DEPENDS_ON_THE_CLUSTER.search(message):
        return PlanFailure(
            "the API server finds one of the bundle's own objects invalid",
            "Only a corrected bundle helps. Report it to the operator's publisher.",
            lambda plan, snapshot: ["The bundle does not change, so the step would fail in the same way"],
            can_pass=False,
        )
    if "the InstallPlan contains invalid data" in message:
        return PlanFailure(
            "the bundle holds a kind of object that this OLM does not install",
            "Only a corrected bundle, or a newer OLM, helps. Report it to the operator's publisher.",
            lambda plan, snapshot: [_unsupported(plan)],
            can_pass=False,
        )
    if "forbidden" in message.lower() or "denied the request" in message:
        return PlanFailure(
            "a quota, a policy or a missing right refuses one of its steps",
            "Raise the quota, change the policy, or grant the right to the OperatorGroup's service account.",
        )
    return PlanFailure("the API server refused one of its steps", "Fix what the message names.")


def _unsupported(plan: InstallPlan) -> str:
    kinds = {step.kind for step in plan.steps if step.status == "UnsupportedResource"}
    return f"OLM does not support {', '.join(sorted(kinds)) or 'one of its steps'}"


def _still_stored(name: str, version: str, snapshot: Snapshot) -> list[str]:
    crd = snapshot.get(CRD, None, name)
    return [f"{crd} still lists {version} as stored"] if crd and version in crd.stored else []


def _misfits(plan: InstallPlan, name: str, snapshot: Snapshot) -> list[str]:
    crd = snapshot.get(CRD, None, name)
    step = next((each for each in plan.steps if (each.kind, each.name) == (CRD.KIND.name, name)), None)
    new = step and new_crd(step, snapshot)
    if crd and not new:
        raise Unknown(f"the new schema of CRD {name} cannot be read from the plan's bundle")
    found = misfits(crd, new, plan.error, snapshot) if crd and new else []
    more = [f"{len(found) - _MOST_NAMED} more objects do not fit"] if len(found) > _MOST_NAMED else []
    return [*(f"It does not fit: {each}" for each in found[:_MOST_NAMED]), *more]


def _missing_apis(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """Of the step that failed, and of the later ones that would fail next."""
    left = [step for step in plan.steps if not step.done]
    apis = {
        _api(step)
        for step in left
        if "." in step.group and not step.group.endswith((".k8s.io", "operators.coreos.com"))
    }
    named = _MISSING_API.search(plan.error)
    apis.update([(named[1], named[2], named[3])] if named else map(_api, left[:1]))
    return [
        f"The cluster still does not serve {kind} in {group}/{version}"
        for group, version, kind in sorted(apis)
        if not _is_served(group, version, kind, snapshot)
    ]


def _api(step: Step) -> tuple[str, str, str]:
    return (step.group, step.version, step.kind)


def _is_served(group: str, version: str, kind: str, snapshot: Snapshot) -> bool:
    """Only an API that a CRD brings can come later."""
    if "." not in group:
        return False
    crd = snapshot.get(CRD, None, _crd_name(group, kind))
    return bool(
        crd and version in crd.served and not crd.deleting and (crd.established is None or crd.established.true)
    )


def _crd_name(group: str, kind: str) -> str:
    """A guess by English, as kubebuilder makes it."""
    stem = re.sub("(?<![aeiou])y$", "ie", kind.lower())
    return f"{stem}{'es' if stem.endswith(('s', 'x', 'z', 'ch', 'sh')) else 's'}.{group}"


def _webhooks_down(message: str, snapshot: Snapshot) -> list[str]:
    """A webhook that has been removed, or that may now be ignored, is no longer in the way."""
    backends: list[ServiceName | None] = []
    if named := _ADMISSION.search(message):
        hooks = [hook for view in WEBHOOKS for each in snapshot.list(view) for hook in each.webhooks]
        backends = [hook.service for hook in hooks if hook.name == named[1] and hook.fails_closed]
    elif named := _CONVERSION.search(message):
        updated = _SCHEMA.search(message)
        crd = snapshot.get(CRD, None, updated[1] if updated else _crd_name(named[1], named[2]))
        if crd is None and not updated:
            raise Unknown(f"the CRD of the kind {named[2]} was not found")
        backends = [crd.converter] if crd else []
    return [f"Its Service {each} {why}" for each in dict.fromkeys(backends) if each and (why := outage(each, snapshot))]
