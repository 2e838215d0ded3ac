"""Views of catalogs, and of what they offer."""

from repair.model.fields import Fields
from repair.model.olm import GROUP
from repair.model.openshift import openshift_limits
from repair.model.resource import Kind, Resource
from repair.model.times import newest

CATALOG, CATALOG_NAMESPACE = "catalog", "catalog-namespace"


class CatalogSource(Resource):
    KIND = Kind("CatalogSource", f"{GROUP}/v1alpha1", "catalogsources")
    FROM_LIST = True
    WIDE = True

    def _read(self, top: Fields, meta: Fields) -> None:
        status = top.child("status")
        connection = status.child("connectionState")
        self.state = connection.text("lastObservedState")
        self.phase_changed = connection.time("lastConnect")
        self.message = status.text("message")
        #: OLM looks for a dependency in the catalog with the highest priority first.
        self.priority = top.child("spec").number("priority") or 0
        #: When OLM last made its pod, or looked for a newer image.
        self.renewed = newest(status.child("registryService").time("createdAt"), status.time("latestImageRegistryPoll"))


class Channel:
    def __init__(self, channel: Fields) -> None:
        described = channel.child("currentCSVDesc")
        self.name = channel.text("name")
        #: The version of each of its CSVs, by name. Older package servers do not list them.
        self.entries = {each.text("name"): each.text("version") for each in channel.children("entries")}
        #: The newest CSV, and its version.
        self.head = channel.text("currentCSV")
        self.version = described.text("version") or self.entries.get(self.head, "")
        #: The head's `olm.maxOpenShiftVersion`, if its CSV declares one. The bundle's own properties are not shown.
        self.openshift_limits = openshift_limits(described.mapping("annotations"))


class PackageManifest(Resource):
    KIND = Kind("PackageManifest", f"packages.{GROUP}/v1", "packagemanifests")
    OPTIONAL = True

    def _read(self, top: Fields, meta: Fields) -> None:
        status = top.child("status")
        self.labels.setdefault(CATALOG, status.text("catalogSource"))
        self.labels.setdefault(CATALOG_NAMESPACE, status.text("catalogSourceNamespace"))
        self.channels = {each.name: each for each in map(Channel, status.children("channels"))}
        self.default_channel = status.text("defaultChannel")

    @property
    def key(self) -> str:
        """Each catalog that has the package gives one of the same name."""
        return f"{self.name}/{self.labels.get(CATALOG_NAMESPACE)}/{self.labels.get(CATALOG)}"
