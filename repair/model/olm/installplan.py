"""The view of an InstallPlan."""

from datetime import datetime, timedelta
from typing import NamedTuple

from repair.model.fields import Fields, Json, embedded
from repair.model.olm import CSV_KIND, GROUP, PROPERTIES
from repair.model.olm.bundle import Bundle, read_bundle
from repair.model.resource import Condition, Kind, Resource, last_written, read_conditions
from repair.model.times import LONG_AGO, newest

#: The default of OLM's --bundle-unpack-timeout.
UNPACK_DEADLINE = timedelta(minutes=10)
#: The fields of its status that running it again changes.
_PROGRESS = ("phase", "startTime", "conditions", "message", "plan")
_RETRYING = "retrying execution due to error: "


class Step:
    """One object that the plan creates or updates."""

    def __init__(self, step: Fields) -> None:
        self.raw = step.raw
        #: The CSV that it belongs to.
        self.resolving = step.text("resolving")
        resource = step.child("resource")
        self.group, self.version, self.kind, self.name = map(resource.text, ("group", "version", "kind", "name"))
        self.status = step.text("status")
        self.done = self.status in ("Created", "Present")
        self.manifest_text = resource.text("manifest")

    @property
    def manifest(self) -> Fields:
        """The object itself, or a reference to the ConfigMap that holds it."""
        return embedded(self.manifest_text) or Fields({})

    @property
    def config_map(self) -> tuple[str, str] | None:
        """The namespace and name of the ConfigMap that its bundle was unpacked into."""
        kind, namespace, name = map(self.manifest.text, ("kind", "namespace", "name"))
        return (namespace, name) if kind == "ConfigMap" and namespace and name else None

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Unpack(NamedTuple):
    image: str
    catalog_namespace: str
    condition: Condition
    is_pending: bool

    def has_failed(self, now: datetime) -> bool:
        return not self.is_pending or now - (self.condition.since or now) > UNPACK_DEADLINE


class InstallPlan(Resource):
    KIND = Kind("InstallPlan", f"{GROUP}/v1alpha1", "installplans")
    FROM_LIST = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        self.generation = spec.number("generation") or 0
        self.approved = spec.flag("approved")
        self.phase = status.text("phase")
        self.complete = self.phase == "Complete"
        self.under_way = self.phase not in ("Complete", "Failed")
        self.awaits_approval = self.phase == "RequiresApproval" and not self.approved
        #: When OLM began to run its steps.
        self.started = status.time("startTime")
        conditions = read_conditions(status).values()
        self.phase_changed = newest(*(each.since for each in conditions))
        #: OLM records its start only after a first pass. Until then, only the last write can date its approval.
        self.running_since = newest(self.changed, self.started or last_written(meta))
        #: Sorts the oldest first.
        self.order = (self.generation, self.created or LONG_AGO, self.name)
        self.message = status.text("message") or next((c.message for c in conditions if c.message), "")
        retried = self.message.removeprefix(_RETRYING) if self.under_way and self.message.startswith(_RETRYING) else ""
        #: Why it failed, or why OLM tries it again and again. Empty if neither.
        self.error = self.message if self.phase == "Failed" else retried
        self.steps = [Step(each) for each in status.children("plan")]
        self.steps_left = [step for step in self.steps if not step.done]
        self.progress: Json = {key: status.raw.get(key) for key in _PROGRESS}
        #: Before 0.25, OLM unpacked bundles for a plan, and recorded a failure there.
        self.unfinished_unpacks: list[Unpack] = []
        #: The CSVs that it lists, by name.
        self.bundles = dict.fromkeys(spec.texts("clusterServiceVersionNames"), Bundle())
        for lookup in status.children("bundleLookups"):
            self._note_lookup(lookup)
        for step in self.steps:
            if step.kind == CSV_KIND:
                self._note_step(step.name, step.manifest)
        if not self.phase:
            self._warn("has no status")

    def _note_lookup(self, lookup: Fields) -> None:
        self._note(lookup.text("identifier"), lookup.text("properties"), lookup.text("replaces"))
        conditions = {name: each for name, each in read_conditions(lookup).items() if each.true}
        failed = conditions.get("BundleLookupFailed")
        if condition := failed or conditions.get("BundleLookupPending"):
            self.unfinished_unpacks.append(
                Unpack(
                    lookup.text("path"),
                    lookup.child("catalogSourceRef").text("namespace"),
                    condition,
                    is_pending=not failed,
                )
            )

    def _note_step(self, name: str, manifest: Fields) -> None:
        inline = manifest.child("metadata").child("annotations").text(PROPERTIES)
        replaces = manifest.child("spec").text("replaces") or manifest.text("replaces")
        self._note(name, inline or manifest.text("properties"), replaces)

    def _note(self, name: str, properties: str, replaces: str) -> None:
        old, new = self.bundles.get(name, Bundle()), read_bundle(properties) or Bundle()
        if name:
            self.bundles[name] = Bundle(
                old.packages | new.packages, old.version or new.version, old.replaces or replaces
            )

    def installed(self, csv_name: str) -> bool:
        """Whether it has created that CSV. A plan creates the CSV first, and may fail afterwards."""
        created = any(step.kind == CSV_KIND and step.name == csv_name and step.done for step in self.steps)
        return created or (self.complete and csv_name in self.bundles)

    def found_in_place(self, csv_name: str) -> bool:
        """Whether a CSV of that name was there already, so that it created none."""
        return any((step.kind, step.name, step.status) == (CSV_KIND, csv_name, "Present") for step in self.steps)


class WaitingPlan(InstallPlan):
    """Plans are big, and few of a cluster's wait."""

    @classmethod
    def matters(cls, raw: Json) -> bool:
        return Fields(raw).child("status").text("phase") == "RequiresApproval"


class FailedPlan(Resource):
    """Just that it has failed. No selector can ask for that, so the others are dropped as they arrive."""

    KIND = InstallPlan.KIND
    WIDE = True

    @classmethod
    def matters(cls, raw: Json) -> bool:
        return Fields(raw).child("status").text("phase") == "Failed"

    @classmethod
    def lists(cls, resource: Resource) -> bool:
        return not isinstance(resource, InstallPlan) or resource.phase == "Failed"
