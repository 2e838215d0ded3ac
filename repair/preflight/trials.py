"""Has the API server judge an object, in a dry run."""

import re

from repair.model.answers import DryRun
from repair.model.fields import Fields, Json
from repair.model.packed import Packed
from repair.model.report import Concern
from repair.model.resource import Kind
from repair.model.snapshot import Snapshot, Unknown

#: Any other 403 is about the caller's rights, which are not OLM's.
_REFUSES_ANYONE = re.compile(r"denied the request|denied request|exceeded quota|failed calling webhook")
_LONGEST_MESSAGE = 600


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
    if answer.status == 403 or "does not support dry run" in answer.failure:
        return None
    raise Unknown(f"the dry run of {kind.name} {meta.text('name')} failed: {answer.failure}")


def refused(what: str, why: str) -> Concern:
    return Concern(
        "object-refused",
        f"The API server refuses {what}.",
        [why],
        "If a field cannot be changed, save the object and delete it first. If a webhook, policy or quota refuses it, "
        "fix that. Otherwise only a corrected bundle helps.",
    )


def not_tried(what: str) -> Concern:
    return Concern(
        "not-tried",
        "The API server has not judged these objects, so only the known reasons for a refusal were checked.",
        [what],
        "Run `olm-repair preflight` as someone who may create and update them. It changes nothing.",
    )
