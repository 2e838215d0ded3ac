"""The view of a Subscription."""

from repair.model.fields import Fields, Json, embedded
from repair.model.olm import GENERATED_BY, GROUP
from repair.model.pods import memory_limit
from repair.model.resource import LAST_APPLIED, Kind, Resource, read_conditions
from repair.model.times import newest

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
DEPRECATIONS = ("PackageDeprecated", "ChannelDeprecated", "BundleDeprecated")


class Subscription(Resource):
    KIND = Kind("Subscription", f"{GROUP}/v1alpha1", "subscriptions")
    FROM_LIST = True
    WIDE = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        self.package = spec.text("name")
        self.source = spec.text("source")
        self.source_namespace = spec.text("sourceNamespace") or self.namespace
        self.channel = spec.text("channel")
        self.approval = spec.text("installPlanApproval")
        self.manual = self.approval == "Manual"
        self.config = spec.child("config").raw
        self.starting_csv = spec.text("startingCSV")
        #: What it asks OLM to set on each of the operator's containers.
        self.memory_limit = memory_limit(spec.child("config"))
        self.installed_csv = status.text("installedCSV")
        self.current_csv = status.text("currentCSV")
        #: The CSVs that its status names, the installed one first.
        self.recorded = list(dict.fromkeys(name for name in (self.installed_csv, self.current_csv) if name))
        self.state = status.text("state")
        self.plan = status.child("installPlanRef").text("name") or status.child("installplan").text("name")
        self.generated_by = self.annotations.get(GENERATED_BY)
        self.conditions = {name: each for name, each in read_conditions(status).items() if each.true}
        self.waits_for_plan = self.state != "AtLatestKnown" or "InstallPlanPending" in self.conditions
        self.resolution_failed = "ResolutionFailed" in self.conditions
        #: The catalog's message for each thing that it has deprecated.
        self.deprecations = {name: self.conditions[name].message for name in DEPRECATIONS if name in self.conditions}
        self.binding: Json = {key: status.raw.get(key) for key in BINDING}
        #: OLM writes a status as soon as it sees a Subscription, whatever is wrong with it.
        self.touched = bool(status)
        #: The namespace and name of each CatalogSource that OLM may use for it, and whether that is healthy.
        self.catalogs = {
            (ref.text("namespace"), ref.text("name")): each.flag("healthy")
            for each in status.children("catalogHealth")
            for ref in [each.child("catalogSourceRef")]
        }
        self.catalog_healthy = self.catalogs.get((self.source_namespace, self.source), False)
        if not self.package:
            self._warn("names no package")

        entries = meta.children("managedFields")
        self.managers = [each.text("manager") for each in entries]
        owners = [each for each in entries if "f:installPlanApproval" in each.child("fieldsV1").child("f:spec").raw]
        #: When `approval` was last set, at the latest.
        self.approval_set = newest(*(each.time("time") for each in owners))
        #: The approval in the manifest that was last applied. A server-side apply leaves no copy of that.
        self.applied_approval = self.approval
        applied = embedded(self.annotations.get(LAST_APPLIED, ""))
        if applied and not any(each.text("operation") == "Apply" for each in owners):
            self.applied_approval = applied.child("spec").text("installPlanApproval")
