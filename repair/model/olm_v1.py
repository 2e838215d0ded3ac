"""Views of OLM v1's objects."""

import re

from repair.model.fields import Fields, Json
from repair.model.olm.subscription import DEPRECATIONS
from repair.model.resource import Kind, Resource, last_written, read_conditions
from repair.model.times import newest

API_VERSION = "olm.operatorframework.io/v1"
#: Where operator-controller runs upstream, and on OpenShift.
CONTROLLER_NAMESPACES = ("olmv1-system", "openshift-operator-controller")
_OWNER_KIND, _OWNER_NAME = "olm.operatorframework.io/owner-kind", "olm.operatorframework.io/owner-name"
_RECORD_LABELS = {"owner": "operator-controller", "type": "index"}


def owning_extension(each: Resource) -> str:
    """The name of the ClusterExtension that installed this object, if one did."""
    return each.labels.get(_OWNER_NAME, "") if each.labels.get(_OWNER_KIND) == ClusterExtension.KIND.name else ""


class ClusterExtension(Resource):
    KIND = Kind("ClusterExtension", API_VERSION, "clusterextensions", namespaced=False)
    ADD_ON = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        catalog, bundle = spec.child("source").child("catalog"), status.child("install").child("bundle")
        self.install_namespace = self.home = spec.text("namespace")
        self.service_account = spec.child("serviceAccount").text("name")
        #: Only the experimental CRD has that field.
        self.has_config = "config" in spec.raw
        self.package = catalog.text("packageName")
        self.wanted_version = catalog.text("version")
        self.channels = catalog.texts("channels")
        self.bundle, self.bundle_version = bundle.text("name"), bundle.text("version")
        conditions = read_conditions(status)
        self.installed, self.progressing = conditions.get("Installed"), conditions.get("Progressing")
        self.is_installed = self.installed is not None and self.installed.true
        #: The catalog's message for each thing that it has deprecated.
        self.deprecations = {
            name: each.message for name, each in conditions.items() if name in DEPRECATIONS and each.true
        }
        available = [read_conditions(each).get("Available") for each in (status, *status.children("activeRevisions"))]
        #: With the newer applier: which objects are not ready.
        self.unready = next((each.message for each in reversed(available) if each and not each.true), "")
        self.generation = meta.number("generation") or 0
        self._observed = {
            each.text("type"): each.number("observedGeneration") for each in status.children("conditions")
        }
        has_succeeded = self.progressing and self.progressing.true and self.progressing.reason == "Succeeded"
        #: What the controller says, of the current spec, while it has not reached it.
        self.failure = self.progressing if self.is_current("Progressing") and not has_succeeded else None
        #: Its words. They may be 32 KiB of anything, so bound each repetition in a pattern for them.
        self.error = (self.failure.message or self.failure.reason) if self.failure else ""
        # With this one, the error itself goes into the other condition.
        if self.error == "retrying to get installed bundle" and self.installed and self.installed.message:
            self.error += f": {self.installed.message}"
        self.spec_written, self.status_written = (last_written(meta, subresource=each) for each in ("", "status"))
        self.phase_changed = self.progressing.since if self.progressing else None
        self.installed_changed = self.installed.since if self.installed else None
        #: The last time that the controller is known to have written its status.
        self.answered = newest(self.status_written, self.phase_changed, self.installed_changed)

    def is_current(self, condition: str) -> bool:
        """Whether the controller wrote that condition for the spec as it is now."""
        return condition in self._observed and (self._observed[condition] or 0) >= self.generation


class ClusterCatalog(Resource):
    KIND = Kind("ClusterCatalog", API_VERSION, "clustercatalogs", namespaced=False)
    ADD_ON = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, conditions = top.child("spec"), read_conditions(top.child("status"))
        self.image = spec.child("source").child("image").text("ref")
        #: A person has switched it off, so resolution passes over it.
        self.disabled = spec.text("availabilityMode") == "Unavailable"
        self.serving, self.progressing = conditions.get("Serving"), conditions.get("Progressing")
        self.is_served = self.serving is not None and self.serving.true
        self.phase_changed = newest(*(each.since for each in conditions.values()))


class ReleaseRecord(Resource):
    """The Secret in which Helm records one release of an extension. Only its metadata is ever read or kept."""

    KIND = Kind("Secret", "v1", "secrets")
    METADATA_ONLY = True
    SELECTOR = ",".join(f"{key}={value}" for key, value in _RECORD_LABELS.items())
    LIST_ONLY = True

    @classmethod
    def matters(cls, raw: Json) -> bool:
        return _RECORD_LABELS.items() <= Fields(raw).child("metadata").mapping("labels").items()

    def _read(self, top: Fields, meta: Fields) -> None:
        self.release, self.status = self.labels.get("name", ""), self.labels.get("status", "")
        found = re.fullmatch("[0-9]{1,9}", self.labels.get("version", ""))
        #: None if its name and labels are not as Helm writes them.
        self.revision = (
            int(found[0]) if found and self.name == f"sh.helm.release.v1.{self.release}.v{found[0]}" else None
        )
        self.pending = self.status in ("pending-install", "pending-upgrade", "pending-rollback")
        # Helm writes no annotation, and the one that `kubectl apply` leaves holds a copy of the data.
        self.annotations = {key: value for key, value in self.annotations.items() if key.startswith("olm-repair/")}
        self.manifest = {"metadata": {key: value for key, value in meta.raw.items() if key != "annotations"}}
