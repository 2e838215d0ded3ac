"""Views of the kinds that extend the API server, and of the Services behind them."""

from typing import NamedTuple

from repair.model.fields import Fields
from repair.model.olm import CSV_KIND, OWNER, OWNER_KIND, OWNER_NAMESPACE
from repair.model.resource import FIELD_MANAGER, Kind, Resource, last_written, read_conditions


class ServiceName(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def service_in(parent: Fields) -> ServiceName | None:
    found = ServiceName(parent.child("service").text("namespace"), parent.child("service").text("name"))
    return found if all(found) else None


def service_of(deployment_name: str) -> str:
    """OLM names the Service of an API or a webhook after its Deployment."""
    return f"{deployment_name.replace('.', '-')}-service"


class Labelled(Resource):
    """An object whose owning CSV OLM records in three labels."""

    def _read(self, top: Fields, meta: Fields) -> None:
        self.owner = self.labels.get(OWNER, "")
        self.owner_namespace = self.labels.get(OWNER_NAMESPACE, "")
        self.owner_kind = self.labels.get(OWNER_KIND, "")
        self.fully_labelled = bool(self.owner and self.owner_namespace) and self.owner_kind == CSV_KIND


class Service(Labelled):
    KIND = Kind("Service", "v1", "services")

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        spec = top.child("spec")
        self.external = spec.text("type") == "ExternalName"
        self.selects_pods = bool(spec.child("selector"))

    def owned_by(self, csv_name: str) -> bool:
        by_label = self.fully_labelled and (self.owner_namespace, self.owner) == (self.namespace, csv_name)
        return by_label or any(ref.kind == CSV_KIND and ref.name == csv_name for ref in self.owners)


class EndpointSlice(Resource):
    KIND = Kind("EndpointSlice", "discovery.k8s.io/v1", "endpointslices")
    SERVICE = "kubernetes.io/service-name"

    def _read(self, top: Fields, meta: Fields) -> None:
        # An endpoint that does not say is ready.
        self.serving = any(each.child("conditions").raw.get("ready") is not False for each in top.children("endpoints"))


class APIService(Labelled):
    KIND = Kind("APIService", "apiregistration.k8s.io/v1", "apiservices", namespaced=False)
    WIDE = True

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.manifest = top.raw
        self.service = service_in(top.child("spec"))
        self.home = self.service.namespace if self.service else None
        self.available = read_conditions(top.child("status")).get("Available")
        #: When this tool last set labels that are still in place.
        self.relabelled = last_written(meta, manager=FIELD_MANAGER)

    @property
    def installed_by(self) -> str:
        """What other than OLM is known to have made it."""
        if self.labels.get("app.kubernetes.io/managed-by") == "Helm" or "meta.helm.sh/release-name" in self.annotations:
            return "Helm"
        return next((f"{ref.kind} {ref.name}" for ref in self.owners if ref.kind != CSV_KIND), "")


class Webhook(NamedTuple):
    name: str
    service: ServiceName | None
    fails_closed: bool


class WebhookConfiguration(Labelled):
    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        self.webhooks = [
            Webhook(
                hook.text("name"), service_in(hook.child("clientConfig")), hook.text("failurePolicy") in ("", "Fail")
            )
            for hook in top.children("webhooks")
        ]


def _webhook_kind(name: str) -> Kind:
    return Kind(name, "admissionregistration.k8s.io/v1", f"{name.lower()}s", namespaced=False)


class ValidatingWebhookConfiguration(WebhookConfiguration):
    KIND = _webhook_kind("ValidatingWebhookConfiguration")


class MutatingWebhookConfiguration(WebhookConfiguration):
    KIND = _webhook_kind("MutatingWebhookConfiguration")


class ValidatingByOLM(ValidatingWebhookConfiguration):
    WIDE = True
    SELECTOR = OWNER


class MutatingByOLM(MutatingWebhookConfiguration):
    WIDE = True
    SELECTOR = OWNER
