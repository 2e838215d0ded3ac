"""Has the API server judge an object, in a dry run."""

import re

from repair.model.answers import DryRun
from repair.model.cause import Cause
from repair.model.crds import CRD
from repair.model.fields import Fields, Json
from repair.model.packed import Packed
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown
from repair.preflight.parts import PlanWarning

#: Any other 403 is about the caller's rights, which are not OLM's.
_REFUSES_ANYONE = re.compile("denied (the )?request|exceeded quota|failed calling webhook|cannot be handled as")
#: Deleting helps only where the refusal comes from the object that is there now.
_ONLY_AN_UPDATE = re.compile("is immutable|cannot change|may not (be )?change")
_ONLY_AN_UPDATE_OF_A_CRD = re.compile(r"spec\.(scope|names\.kind)\b.*is immutable|caBundle")
_LONGEST_MESSAGE = 600
CORRECTED_BUNDLE = "Only a corrected bundle helps. Report it to the operator's publisher."


def dry_run(kind: Kind, namespace: str, manifest: Json, methods: tuple[str, ...], snapshot: Snapshot) -> list[Cause]:
    """Empty if the API server would accept it. Otherwise `refused` or `not_tried`."""
    meta = Fields(manifest).child("metadata")
    name = meta.text("name")
    # OLM sets the rest itself.
    kept = {"name": name} | {key: meta.raw[key] for key in ("labels", "annotations") if key in meta.raw}
    body = manifest | {"apiVersion": kind.api_version, "kind": kind.name, "metadata": kept, "status": None}
    answer = snapshot.ask(DryRun(kind, namespace, Packed.of(body), methods))
    if not answer.failure or (answer.status == 409 and methods == ("POST",)):
        return []
    if answer.status == 422 or _REFUSES_ANYONE.search(answer.failure):
        return [refused(kind, name, answer.body.text("message"))]
    # 404 is the answer to a binding whose role is not there yet, unless the caller may bind any role.
    if answer.status in (403, 404) or "does not support dry run" in answer.failure:
        return [not_tried(kind, name)]
    raise Unknown(f"the dry run of {kind.name} {name} failed: {answer.failure}")


def not_tried(kind: Kind, name: str) -> Cause:
    return PlanWarning(
        "The API server has not judged these objects, so only the known reasons for a refusal were checked.",
        "Preflight tries them in a dry run if it runs against the cluster, and may write them.",
        [f"{kind.name} {name}"],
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
    return Cause(f"The API server refuses the new {what} {name}.", advice, [why[:_LONGEST_MESSAGE]], code=code)
