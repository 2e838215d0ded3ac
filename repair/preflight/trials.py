"""Has the API server judge an object, in a dry run."""

import re
from collections.abc import Iterator

from repair.model.answers import DryRun
from repair.model.cause import Cause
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


def refusal(kind: Kind, namespace: str, manifest: Json, update: str, snapshot: Snapshot) -> str | None:
    """Empty if the API server would accept it. None if the caller may not try."""
    meta = Fields(manifest).child("metadata")
    # OLM sets the rest itself.
    kept = {key: meta.raw[key] for key in ("name", "labels", "annotations") if key in meta.raw}
    body = {key: value for key, value in manifest.items() if key != "status"}
    packed = Packed.of(body | {"apiVersion": kind.api_version, "kind": kind.name, "metadata": kept})
    members = {"TARGET": kind, "NAMESPACE": namespace, "BODY": packed, "UPDATE": update}
    view: type[DryRun] = snapshot.derived(lambda: type("DryRun", (DryRun,), members), namespace, packed)
    if not meta.text("name"):
        return None
    (answer,) = snapshot.list(view, name=meta.text("name"))
    if not answer.failure or answer.status == 422 or _REFUSES_ANYONE.search(answer.failure):
        return re.sub(r"^the server answered \d+: ", "", answer.failure)[:_LONGEST_MESSAGE]
    # 404 is the answer to a binding whose role is not there yet, unless the caller may bind any role.
    if answer.status in (403, 404) or "does not support dry run" in answer.failure:
        return None
    raise Unknown(f"the dry run of {kind.name} {meta.text('name')} failed: {answer.failure}")


def outcome(what: str, why: str | None) -> Iterator[Cause]:
    """`why` is as `refusal` gives it."""
    if why is None:
        summary = "The API server has not judged these objects, so only the known reasons for a refusal were checked."
        advice = "Preflight tries them in a dry run if it runs against the cluster, and may write them."
        yield PlanWarning(summary, advice, [what], code="not-tried")
    elif why:
        is_crd = what.startswith("CRD ")
        advice = "If a webhook, policy or quota refuses it, fix that. Otherwise only a corrected bundle helps."
        if (_ONLY_AN_UPDATE_OF_A_CRD if is_crd else _ONLY_AN_UPDATE).search(why):
            loss = "That deletes all its objects, so save them." if is_crd else "Save it before you do."
            advice = f"Wait for a corrected bundle, or delete {what} first. {loss}"
        summary = f"The API server refuses {'the new ' if is_crd else ''}{what}."
        yield Cause(summary, advice, [why], code="crd-refused" if is_crd else "object-refused")
