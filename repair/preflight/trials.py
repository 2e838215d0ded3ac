"""Has the API server judge an object, in a dry run."""

import re
from collections.abc import Sequence
from itertools import takewhile

from repair.model.answers import AccessReview, DryRun, Get
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.fields import Fields, Json
from repair.model.packed import Packed
from repair.model.rbac import ServiceAccount
from repair.model.resource import Kind
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import shortened
from repair.olm.controllers import Controller, deployments_running
from repair.preflight.parts import PlanWarning

#: Any other 403 is about the caller's rights, which are not OLM's, or about a state that the plan will change.
_REFUSES = re.compile(
    "denied (the )?request|failed calling webhook|cannot be handled as"
    "|is forbidden: (?![Uu]ser |cannot set|must have cluster-admin|status unknown|error looking up service account)"
)
_NAMES_A_USER = re.compile(r"""denied the request.*(\b[Uu]ser(name)?:? ["']|system:serviceaccount:|kube:admin)""")
_POLICY = re.compile(r"ValidatingAdmissionPolicy '([-.a-z0-9]+)'")
_POLICY_KIND = Kind(
    "ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1", "validatingadmissionpolicies", False
)
_OLM_ACCOUNT = "olm-operator-serviceaccount"
_VERBS = {"POST": ["create"], "PATCH": ["patch"], "PUT": ["get", "update"]}
#: A second `PUT` is for an object that changes meanwhile.
CREATE, REPLACE = ("POST",), ("PUT", "PUT")
#: Deleting helps only where the refusal comes from the object that is there now.
_ONLY_AN_UPDATE = re.compile("is immutable|cannot change|may not (be )?change")
_ONLY_AN_UPDATE_OF_A_CRD = re.compile(r"spec\.(scope|names\.kind)\b.*is immutable|caBundle")
_LONGEST_MESSAGE = 600
CORRECTED_BUNDLE = "Only a corrected bundle helps. Report it to the operator's publisher."


def dry_run(
    kind: Kind,
    namespace: str,
    manifest: Json,
    wanted: tuple[str, ...],
    snapshot: Snapshot,
    *,
    user: str = "",
    excuses: Sequence[str] = (),
) -> list[Cause]:
    """Empty if the API server would accept it. Otherwise `refused` or `not_tried`.

    It uses the `wanted` methods as far as the caller may, or all as the `user` to impersonate. `excuses` are the words
    of refusals that may no longer hold when the plan has run.
    """
    meta = Fields(manifest).child("metadata")
    name = meta.text("name")
    methods = tuple(
        takewhile(lambda how: user or all(_may(verb, kind, namespace, snapshot) for verb in _VERBS[how]), wanted)
    )
    if not methods:
        return [not_tried(kind, name)]
    # OLM sets the rest itself.
    kept = {"name": name} | {key: meta.raw[key] for key in ("labels", "annotations") if key in meta.raw}
    body = manifest | {"apiVersion": kind.api_version, "kind": kind.name, "metadata": kept, "status": None}
    answer = snapshot.ask(DryRun(kind, namespace, Packed.of(body), methods, user))
    why = answer.body.text("message")
    if not answer.failure or (answer.status == 409 and wanted == CREATE):
        return []
    if not user and _depends_on_the_user(why, snapshot):
        olm = deployments_running(Controller.OLM_OPERATOR, snapshot, Scope())
        if olm and (account := impersonated(olm[0].namespace, _OLM_ACCOUNT, snapshot)):
            return dry_run(kind, namespace, manifest, wanted, snapshot, user=account, excuses=excuses)
        return [not_tried(kind, name, why)]
    if (answer.status == 422 or _REFUSES.search(why)) and not any(each in why for each in excuses):
        return [refused(kind, name, why)]
    # 404 is the answer to a binding whose role is not there yet, unless the caller may bind any role.
    if answer.status in (403, 404) or (answer.status == 409 and methods != wanted) or "does not support dry run" in why:
        return [not_tried(kind, name, why)]
    raise Unknown(f"the dry run of {kind.name} {name} failed: {answer.failure}")


def impersonated(namespace: str, account: str, snapshot: Snapshot) -> str:
    """The user name of that service account. Empty if the caller may not impersonate it."""
    is_allowed = _may("impersonate", ServiceAccount.KIND, namespace, snapshot, account)
    return f"system:serviceaccount:{namespace}:{account}" if is_allowed else ""


def _may(verb: str, kind: Kind, namespace: str, snapshot: Snapshot, name: str = "") -> bool:
    answer = snapshot.ask(AccessReview(verb, kind, namespace if kind.namespaced else "", name))
    if answer.failure and answer.status != 403:
        raise Unknown(f"the right to {verb} {kind.resource} could not be checked: {answer.failure}")
    return answer.body.child("status").flag("allowed")


def _depends_on_the_user(refusal: str, snapshot: Snapshot) -> bool:
    """Such a refusal of the caller says nothing about OLM. Of a webhook's rules, only its message can be seen."""
    policy = _POLICY.search(refusal)
    if policy is None:
        return bool(_NAMES_A_USER.search(refusal))
    rules = _may("get", _POLICY_KIND, "", snapshot) and snapshot.ask(Get(_POLICY_KIND.path(name=policy[1])))
    if not rules or rules.failure:
        raise Unknown(
            f"whether a policy that could not be read refuses OLM too: {shortened(refusal, _LONGEST_MESSAGE)}"
        )
    return bool(re.search(r"\.userInfo\b|\bauthorizer\.", str(rules.body.child("spec").raw)))


def not_tried(kind: Kind, name: str, why: str = "") -> Cause:
    return PlanWarning(
        "The API server has not judged these objects, so only the known reasons for a refusal were checked.",
        "`preflight` and an approval try them in a dry run, where the caller may write them.",
        [": ".join(filter(None, (f"{kind.name} {name}", shortened(why, _LONGEST_MESSAGE))))],
        code="not-tried",
    )


def refused(kind: Kind, name: str, why: str) -> Cause:
    code, what, only_an_update, loss = "object-refused", kind.name, _ONLY_AN_UPDATE, "Save it before you do."
    if kind is CRD.KIND:
        code, what, only_an_update = "crd-refused", "CRD", _ONLY_AN_UPDATE_OF_A_CRD
        loss = "That deletes all its objects, so save them."
    advice = "If a webhook, policy or quota refuses it, fix that. Otherwise only a corrected bundle helps."
    if only_an_update.search(why):
        advice = f"Wait for a corrected bundle, or delete {what} {name} first. {loss}"
    return Cause(
        f"The API server refuses the new {what} {name}.", advice, [shortened(why, _LONGEST_MESSAGE)], code=code
    )
