"""The Secrets, ConfigMaps and service accounts that the new pods cannot start without."""

from collections.abc import Iterator
from functools import partial

from repair.model.apiserver import service_of
from repair.model.cause import Cause
from repair.model.fields import Fields
from repair.model.locks import ConfigMap
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.pods import all_containers, read_mounts, required
from repair.model.rbac import ServiceAccount
from repair.model.resource import Kind, Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.preflight.contents import manifest_of, old_csv
from repair.preflight.installed import deployments_of, pod_of
from repair.preflight.parts import Result

_SERVICE_CA = [f"service.{level}.openshift.io/serving-cert-secret-name" for level in ("alpha", "beta")]
_IN_EVERY_NAMESPACE = {("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default")}


class SecretName(Resource):
    """Only that it exists. An annotation can hold a copy of its data."""

    KIND = Kind("Secret", "v1", "secrets")
    METADATA_ONLY = True

    def _read(self, top: Fields, meta: Fields) -> None:
        self.annotations = {}


_VIEWS: dict[str, type[Resource]] = {view.KIND.name: view for view in (SecretName, ConfigMap, ServiceAccount)}


def examine(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    created = {(step.kind.removeprefix("Bundle"), step.name) for step in plan.steps} | _IN_EVERY_NAMESPACE
    wanted = {each: deployment for each, deployment in _needed(csv, csv.name, snapshot).items() if each not in created}
    services = [manifest_of(step, snapshot) for step in plan.steps if wanted and step.kind == "Service"]
    signed = {("Secret", it.child("metadata").child("annotations").text(key)) for it in services for key in _SERVICE_CA}
    # Few callers may ask for a Secret. A pod that runs with it shows that it has been made.
    old = old_csv(csv, snapshot)
    in_use = _needed(old, csv.name, snapshot) if wanted and old and old.phase == "Succeeded" else {}

    def one(kind: str, name: str, deployment: str) -> Iterator[Result]:
        need = f"The pod of Deployment {deployment} needs {kind} {name}"
        advice = f"Create it in namespace {csv.namespace}. The operator's documentation says what it must hold."
        if (kind, name) not in signed:
            try:
                if not snapshot.get(_VIEWS[kind], csv.namespace, name):
                    yield Cause(
                        f"{need}, which does not exist.",
                        advice,
                        ["Neither the bundle nor OLM creates it"],
                        code="pod-needs-object",
                    )
            except Unknown as gap:
                if (kind, name) not in in_use:
                    yield Unknown(
                        f"whether {kind} {csv.namespace}/{name}, which the new pod needs, exists ({gap.reason})"
                    )
        elif not (
            (kind, name) in in_use
            or snapshot.get(ConfigMap, plan.namespace, "openshift-service-ca.crt")
            or snapshot.get(SecretName, csv.namespace, name, optional=True)
        ):
            yield Cause(
                f"{need}, which only OpenShift's service CA creates.",
                advice,
                ["The namespace has no ConfigMap openshift-service-ca.crt, and the Secret could not be found"],
                code="needs-service-ca",
            )

    return (partial(one, *each, deployment) for each, deployment in wanted.items())


def _needed(csv: WholeCSV, subscribed: str, snapshot: Snapshot) -> dict[tuple[str, str], str]:
    """The kind and name of each object that a pod cannot start without, with its Deployment."""
    made_by_olm = {("Secret", f"{service_of(name)}-cert") for name in csv.servers}
    return {
        each: name
        for name, deployment in deployments_of(csv, subscribed, snapshot).items()
        if name in csv.active
        for each in _references(pod_of(deployment))
        if each[1] and each not in made_by_olm
    }


def _references(pod: Fields) -> Iterator[tuple[str, str]]:
    yield "ServiceAccount", pod.text("serviceAccountName") or pod.text("serviceAccount")
    yield from read_mounts(pod)
    for container in all_containers(pod):
        yield from required(container.children("envFrom"), "Ref")
        yield from required([each.child("valueFrom") for each in container.children("env")], "KeyRef")
