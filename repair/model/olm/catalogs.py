"""Views of catalogs, and of what they offer."""

from typing import NamedTuple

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


class Channel(NamedTuple):
    name: str
    #: The newest CSV, and its version.
    head: str
    version: str
    #: The head's `olm.maxOpenShiftVersion`, if its CSV declares one. The bundle's own properties are not shown.
    openshift_limits: tuple[str, ...]
    #: The names of its CSVs. Older package servers do not list them.
    entries: tuple[str, ...]

    @classmethod
    def read(cls, channel: Fields) -> "Channel":
        head, described = channel.text("currentCSV"), channel.child("currentCSVDesc")
        entries = {each.text("name"): each.text("version") for each in channel.children("entries")}
        version = described.text("version") or entries.get(head, "")
        limit = openshift_limits(described.mapping("annotations"))
        return cls(channel.text("name"), head, version, limit, tuple(entries))


class PackageManifest(Resource):
    KIND = Kind("PackageManifest", f"packages.{GROUP}/v1", "packagemanifests")
    OPTIONAL = True

    def _read(self, top: Fields, meta: Fields) -> None:
        status = top.child("status")
        self.labels.setdefault(CATALOG, status.text("catalogSource"))
        self.labels.setdefault(CATALOG_NAMESPACE, status.text("catalogSourceNamespace"))
        self.channels = {each.name: each for each in map(Channel.read, status.children("channels"))}
        self.default_channel = status.text("defaultChannel")

    @property
    def key(self) -> str:
        """Each catalog that has the package gives one of the same name."""
        return f"{self.name}/{self.labels.get(CATALOG_NAMESPACE)}/{self.labels.get(CATALOG)}"
