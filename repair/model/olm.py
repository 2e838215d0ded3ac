"""Views of OLM's own kinds."""

from datetime import datetime
from typing import ClassVar, NamedTuple

from repair.model.fields import Fields, Json, embedded
from repair.model.resource import Detail, Kind, Resource, read_conditions
from repair.model.times import newest

GROUP = "operators.coreos.com"
PROPERTIES = "operatorframework.io/properties"
GENERATED_BY = "olm.generated-by"
COPIED_FROM = "olm.copiedFrom"
OWNER, OWNER_NAMESPACE, OWNER_KIND = "olm.owner", "olm.owner.namespace", "olm.owner.kind"
CSV_KIND = "ClusterServiceVersion"

#: The status fields that tie a Subscription to a CSV and a plan.
BINDING = (
    "installedCSV",
    "currentCSV",
    "state",
    "installPlanRef",
    "installplan",
    "installPlanGeneration",
    "lastUpdated",
)


class Bundle(NamedTuple):
    """What is recorded of one CSV, in the CSV itself or in a plan."""

    packages: frozenset[str] = frozenset()
    version: str = ""
    replaces: str = ""


def read_bundle(properties: str) -> Bundle | None:
    """The `olm.package` entries of a properties annotation, or None if it is not JSON."""
    document = embedded(properties) if properties else Fields({})
    if document is None:
        return None
    packages = {}
    for entry in document.children("properties"):
        if entry.text("type") == "olm.package":
            value = entry.child("value") or embedded(entry.text("value"))
            if value and value.text("packageName"):
                packages[value.text("packageName")] = value.text("version")
    return Bundle(frozenset(packages), next(iter(packages.values()), ""))


def package_label(package: str, namespace: str) -> str:
    """The label that OLM puts on an operator's objects. Its name is cut to fit 63 characters."""
    return f"{GROUP}/{f'{package}.{namespace}'[:63].rstrip('._-')}"


class Subscription(Resource):
    KIND = Kind("Subscription", f"{GROUP}/v1alpha1", "subscriptions")
    WIDE = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        self.package = spec.text("name")
        self.source = spec.text("source")
        self.source_namespace = spec.text("sourceNamespace") or self.namespace
        self.starting_csv = spec.text("startingCSV")
        self.installed_csv = status.text("installedCSV")
        self.current_csv = status.text("currentCSV")
        self.state = status.text("state")
        self.plan = status.child("installPlanRef").text("name") or status.child("installplan").text("name")
        self.generated_by = self.annotations.get(GENERATED_BY)
        self.conditions = {name: each for name, each in read_conditions(status).items() if each.true}
        self.binding: Json = {key: status.raw.get(key) for key in BINDING}
        if not self.package:
            self._warn("names no package")

    @property
    def resolution_failed(self) -> bool:
        return "ResolutionFailed" in self.conditions

    @property
    def recorded(self) -> list[str]:
        """The CSVs that its status names, the installed one first."""
        return list(dict.fromkeys(name for name in (self.installed_csv, self.current_csv) if name))


class CSVSummary(Resource):
    """A ClusterServiceVersion as `kubectl get` shows it: a twentieth of the whole object's size."""

    KIND = Kind(CSV_KIND, f"{GROUP}/v1alpha1", "clusterserviceversions")
    DETAIL = Detail.TABLE
    WIDE = True
    SELECTOR = f"!{COPIED_FROM}"
    COLUMNS: ClassVar = {"Replaces": ("spec", "replaces"), "Phase": ("status", "phase")}

    def _read(self, top: Fields, meta: Fields) -> None:
        status = top.child("status")
        self.replaces = top.child("spec").text("replaces")
        self.phase = status.text("phase")
        bundle = read_bundle(self.annotations.get(PROPERTIES, ""))
        self.bundle = bundle or Bundle()
        if bundle is None:
            self._warn(f"has broken JSON in its {PROPERTIES} annotation")
        if not self.phase:
            self._warn("has no status")

    @classmethod
    def matters(cls, raw: Json) -> bool:
        """A copy, which OLM puts in each namespace that an operator watches, is no installed operator."""
        top = Fields(raw)
        meta = top.child("metadata")
        home = meta.child("annotations").text("olm.operatorNamespace")
        return not (
            COPIED_FROM in meta.child("labels").raw
            or top.child("status").text("reason") == "Copied"
            or home not in ("", meta.text("namespace"))
        )

    @property
    def going(self) -> bool:
        return self.deleting or self.phase == "Deleting"


class CSV(CSVSummary):
    DETAIL = Detail.WHOLE
    WIDE = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        spec, status = top.child("spec"), top.child("status")
        self.release = spec.text("version") or self.bundle.version
        self.claims = frozenset(
            f"{api.text('version')}.{api.text('group')}"
            for api in spec.child("apiservicedefinitions").children("owned")
        )
        self.deployments = [each.text("name") for each in spec.child("install").child("spec").children("deployments")]
        self.reason = status.text("reason")
        self.message = status.text("message")
        self.phase_changed = status.time("lastTransitionTime")
        self.unsettled_since = self._unsettled_since(status.children("conditions"))
        self.unmet = [
            f"{each.text('kind')} {each.text('name')}: {each.text('message') or each.text('status')}"
            for each in status.children("requirementStatus")
            if each.text("status") not in ("Present", "DeploymentFound")
        ]

    def _unsettled_since(self, history: list[Fields]) -> datetime | None:
        """When it last stopped being `Succeeded`.

        An operator that never gets ready circles through Installing, Failed and Pending every five minutes,
        so its last change of phase is always recent.
        """
        since = self.phase_changed
        if history and history[-1].time("lastTransitionTime") == since:
            for entry in reversed(history):
                if entry.text("phase") == "Succeeded":
                    break
                since = entry.time("lastTransitionTime") or since
        return newest(self.created, since)


class InstallPlan(Resource):
    KIND = Kind("InstallPlan", f"{GROUP}/v1alpha1", "installplans")

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        self.generation = spec.number("generation") or 0
        self.phase = status.text("phase")
        conditions = read_conditions(status).values()
        self.phase_changed = newest(*(each.since for each in conditions))
        self.message = status.text("message") or next((c.message for c in conditions if c.message), "")
        #: The CSVs that it lists, by name.
        self.bundles = dict.fromkeys(spec.texts("clusterServiceVersionNames"), Bundle())
        for lookup in status.children("bundleLookups"):
            self._note(lookup.text("identifier"), lookup.text("properties"), lookup.text("replaces"))
        for step in status.children("plan"):
            resource = step.child("resource")
            if resource.text("kind") == CSV_KIND:
                self._note_step(resource.text("name"), embedded(resource.text("manifest")) or Fields({}))
        if not self.phase:
            self._warn("has no status")

    def _note_step(self, name: str, manifest: Fields) -> None:
        """A step's manifest is the CSV itself, or a reference to the ConfigMap that holds it."""
        inline = manifest.child("metadata").child("annotations").text(PROPERTIES)
        replaces = manifest.child("spec").text("replaces") or manifest.text("replaces")
        self._note(name, inline or manifest.text("properties"), replaces)

    def _note(self, name: str, properties: str, replaces: str) -> None:
        old, new = self.bundles.get(name, Bundle()), read_bundle(properties) or Bundle()
        if name:
            self.bundles[name] = Bundle(
                old.packages | new.packages, old.version or new.version, old.replaces or replaces
            )

    @property
    def complete(self) -> bool:
        return self.phase == "Complete"

    @property
    def under_way(self) -> bool:
        return self.phase not in ("Complete", "Failed")

    def concerns(self, package: str, csv_names: list[str]) -> bool:
        return any(name in csv_names or package in each.packages for name, each in self.bundles.items())


class CatalogSource(Resource):
    KIND = Kind("CatalogSource", f"{GROUP}/v1alpha1", "catalogsources")
    WIDE = True

    def _read(self, top: Fields, meta: Fields) -> None:
        status = top.child("status")
        connection = status.child("connectionState")
        self.state = connection.text("lastObservedState")
        self.phase_changed = connection.time("lastConnect")
        self.message = status.text("message")


class OperatorGroup(Resource):
    KIND = Kind("OperatorGroup", f"{GROUP}/v1", "operatorgroups")
    DETAIL = Detail.METADATA
    WIDE = True
