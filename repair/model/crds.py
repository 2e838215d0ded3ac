"""Views of a CustomResourceDefinition."""

from base64 import b64decode
from functools import cache

from repair.model.apiserver import ServiceName, service_in
from repair.model.fields import Fields
from repair.model.olm import GROUP
from repair.model.packed import Packed
from repair.model.resource import Kind, Resource, read_conditions

#: Begins each annotation that names a CSV whose plan has written the CRD.
INSTALLED_ALONGSIDE = "operatorframework.io/installed-alongside-"
_MARKS_OF_OLM = ("olm.managed", "olm.owner", f"{GROUP}/", INSTALLED_ALONGSIDE)
#: Kinds are compared by identity.
kind_of = cache(Kind)


def _is_pem(encoded: str) -> bool:
    try:
        return b"BEGIN CERTIFICATE" in b64decode(encoded)
    except ValueError:
        return False


class CRDSummary(Resource):
    """Its metadata. All of a cluster's CRDs, whole, are tens of megabytes."""

    KIND = Kind("CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions", namespaced=False)
    METADATA_ONLY = True
    COUNTED = False

    def _read(self, top: Fields, meta: Fields) -> None:
        self.by_olm = any(key.startswith(_MARKS_OF_OLM) for key in (*self.labels, *self.annotations))
        # The API server lists in managedFields which fields are set, though not their values.
        written = [each.child("fieldsV1").child("f:spec") for each in meta.children("managedFields")]
        #: False if it surely has no conversion webhook.
        self.may_convert = not any(written) or any("f:webhook" in each.child("f:conversion").raw for each in written)


class CRD(CRDSummary):
    METADATA_ONLY = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        spec, status = top.child("spec"), top.child("status")
        versions = spec.children("versions")
        self.generation = meta.number("generation") or 0
        self.group = spec.text("group")
        names = spec.child("names")
        self.kind, self.plural = names.text("kind"), names.text("plural")
        singular, list_kind = names.text("singular") or self.kind.lower(), names.text("listKind") or f"{self.kind}List"
        #: No other CRD of its group may have one of these.
        self.names = frozenset((self.kind, list_kind, self.plural, singular, *names.texts("shortNames")))
        accepted = read_conditions(status).get("NamesAccepted")
        #: Why the API server does not accept them.
        self.names_refused = (accepted.message or accepted.reason) if accepted and not accepted.true else ""
        self.namespaced = spec.text("scope") != "Cluster"
        self.versions = [each.text("name") for each in versions]
        self.served = [each.text("name") for each in versions if each.flag("served")]
        self.storage = next((each.text("name") for each in versions if each.flag("storage")), "")
        self.schemas = {
            each.text("name"): Packed.of(each.child("schema").child("openAPIV3Schema").raw) for each in versions
        }
        self.stored = status.texts("storedVersions")
        self.established = read_conditions(status).get("Established")
        conversion = spec.child("conversion")
        self.by_webhook = conversion.text("strategy") == "Webhook"
        client = conversion.child("webhook").child("clientConfig")
        #: The Service of its conversion webhook.
        self.converter: ServiceName | None = service_in(client) if self.by_webhook else None
        #: Bundles often hold a placeholder there.
        self.has_bad_ca = bool(client.text("caBundle")) and not _is_pem(client.text("caBundle"))
        self.may_convert = self.converter is not None

    def kind_in(self, version: str) -> Kind:
        """Of its objects, as read in that version."""
        return kind_of(self.kind, f"{self.group}/{version}", self.plural, self.namespaced)
