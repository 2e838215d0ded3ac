"""What would keep the new version's pods from being created, or from starting."""

from collections.abc import Iterator
from functools import partial

from repair.model.cause import Cause
from repair.model.fields import Fields, Json
from repair.model.locks import ConfigMap
from repair.model.olm import OWNER
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.rbac import ServiceAccount
from repair.model.resource import Detail, Kind, Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import WholeDeployment
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import stem
from repair.preflight import trials
from repair.preflight.contents import existing, manifest_of, old_csv
from repair.preflight.parts import PlanWarning, Result

#: The volumes that OLM gives a Deployment that serves a webhook or an API, each with its path.
_CERTIFICATES = {
    "apiservice-cert": "/apiserver.local.config/certificates",
    "webhook-cert": "/tmp/k8s-webhook-server/serving-certs",
}
_SERVICE_CA = [f"service.{level}.openshift.io/serving-cert-secret-name" for level in ("alpha", "beta")]
_IN_EVERY_NAMESPACE = {("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default")}
_SOURCES = (("Secret", "secret"), ("ConfigMap", "configMap"))


class SecretName(Resource):
    """Only that it exists. An annotation can hold a copy of its data."""

    KIND = Kind("Secret", "v1", "secrets")
    DETAIL = Detail.METADATA

    def _read(self, top: Fields, meta: Fields) -> None:
        self.annotations = {}


_VIEWS: dict[str, type[Resource]] = {view.KIND.name: view for view in (SecretName, ConfigMap, ServiceAccount)}


def changes_selector(wanted: Json, deployment: WholeDeployment) -> bool:
    def set_parts(selector: Json) -> Json:
        return {key: value for key, value in selector.items() if value}

    return not deployment.deleting and set_parts(wanted) not in ({}, set_parts(deployment.selector))


def selectors(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    def examine(name: str, wanted: Json) -> Iterator[Cause]:
        running = snapshot.get(WholeDeployment, csv.namespace, name)
        if running and changes_selector(wanted, running):
            owner = running.labels.get(OWNER, "")
            is_ours = owner and (owner == csv.replaces or stem(owner) == stem(csv.name))
            yield Cause(
                f"{csv.name} changes the selector of Deployment {name}, which Kubernetes does not allow.",
                (
                    "Go on only at a time when the operator may restart. Once the new CSV has failed, delete that "
                    "Deployment, and OLM creates it again. `--repair deployment-immutable` does that."
                    if is_ours
                    else f"That Deployment belongs to {owner or 'something other than OLM'}. Use another namespace, or "
                    "uninstall that first."
                ),
                [f"It is {_as_text(running.selector)}, and would be {_as_text(wanted)}"],
                code="selector-changed",
            )

    return (partial(examine, *each) for each in csv.deployments.items())


def _as_text(raw: Json) -> str:
    selector = Fields(raw)
    terms = [f"{key}={value}" for key, value in selector.mapping("matchLabels").items()]
    for each in selector.children("matchExpressions"):
        terms.append(f"{each.text('key')} {each.text('operator').lower()} ({','.join(each.texts('values'))})")
    return ",".join(terms)


def dry_runs(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    def examine(name: str, spec: Fields) -> Iterator[Cause]:
        manifest = {"metadata": {"name": name}, "spec": spec.raw}
        yield from trials.dry_run(WholeDeployment.KIND, csv.namespace, manifest, ("POST",), snapshot)

    return (partial(examine, *each) for each in _as_installed(csv, csv.name, snapshot).items())


def needs(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Result]:
    created = {(step.kind.removeprefix("Bundle"), step.name) for step in plan.steps} | _IN_EVERY_NAMESPACE
    wanted = {each: deployment for each, deployment in _needed(csv, csv.name, snapshot).items() if each not in created}
    services = [manifest_of(step, snapshot) for step in plan.steps if wanted and step.kind == "Service"]
    signed = {("Secret", it.child("metadata").child("annotations").text(key)) for it in services for key in _SERVICE_CA}
    # Few callers may ask for a Secret. A pod that runs with it shows that it has been made.
    old = old_csv(csv, snapshot)
    in_use = _needed(old, csv.name, snapshot) if old and old.phase == "Succeeded" else {}

    def examine(kind: str, name: str, deployment: str) -> Iterator[Result]:
        need = f"The pod of Deployment {deployment} needs {kind} {name}"
        advice = f"Create it in namespace {csv.namespace}. The operator's documentation says what it must hold."
        try:
            if (kind, name) in signed:
                if not ((kind, name) in in_use or existing(ConfigMap, plan, "openshift-service-ca.crt", snapshot)):
                    summary = f"{need}, which only OpenShift's service CA creates. No sign of that was found."
                    yield PlanWarning(summary, advice, code="needs-service-ca")
            elif not snapshot.get(_VIEWS[kind], csv.namespace, name):
                evidence = ["Neither the bundle nor OLM creates it"]
                yield Cause(f"{need}, which does not exist.", advice, evidence, code="pod-needs-object")
        except Unknown as gap:
            if (kind, name) not in in_use:
                yield Unknown(f"whether {kind} {csv.namespace}/{name}, which the new pod needs, exists ({gap.reason})")

    return (partial(examine, *each, deployment) for each, deployment in wanted.items())


def _needed(csv: WholeCSV, subscribed: str, snapshot: Snapshot) -> dict[tuple[str, str], str]:
    """The kind and name of each object that a pod cannot start without, with its Deployment."""
    deployments = _as_installed(csv, subscribed, snapshot)
    made_by_olm = {("Secret", f"{name.replace('.', '-')}-service-cert") for name in _serving(csv.spec.open())}
    return {
        each: name
        for name, spec in deployments.items()
        if spec.number("replicas") != 0
        for each in _references(spec.child("template").child("spec"))
        if each[1] and each not in made_by_olm
    }


def _references(pod: Fields) -> Iterator[tuple[str, str]]:
    yield "ServiceAccount", pod.text("serviceAccountName") or pod.text("serviceAccount")
    containers = [*pod.children("initContainers"), *pod.children("containers")]
    mounted = {mount.text("name") for each in containers for mount in each.children("volumeMounts")}
    volumes = [each for each in pod.children("volumes") if each.text("name") in mounted]
    volumes += [source for each in volumes for source in each.child("projected").children("sources")]
    for kind, field in _SOURCES:
        sources = [each.child(field) for each in volumes]
        for container in containers:
            sources += [each.child(f"{field}Ref") for each in container.children("envFrom")]
            sources += [each.child("valueFrom").child(f"{field}KeyRef") for each in container.children("env")]
        needed = [each for each in sources if not each.flag("optional")]
        yield from ((kind, each.text("secretName") or each.text("name")) for each in needed)


def _serving(spec: Fields) -> set[str]:
    served = (*spec.children("webhookdefinitions"), *spec.child("apiservicedefinitions").children("owned"))
    return {each.text("deploymentName") for each in served}


def _as_installed(csv: WholeCSV, subscribed: str, snapshot: Snapshot) -> dict[str, Fields]:
    """Each Deployment's spec, with OLM's certificates and with the `config` of the Subscription for that CSV."""
    spec = csv.spec.open()
    subs = neighbours_in(snapshot, csv.namespace).recording(subscribed)
    config = Fields(subs[0].config if subs else {})
    declared = spec.child("install").child("spec").children("deployments")
    found = {each.text("name"): each.child("spec") for each in declared}
    serving = _serving(spec)
    for name, deployment in found.items():
        pod = deployment.child("template").child("spec")
        for volume, path in _CERTIFICATES.items() if name in serving else ():
            _override(pod, "volumes", [Fields({"name": volume, "emptyDir": {}})])
            for container in pod.children("containers"):
                _override(container, "volumeMounts", [Fields({"name": volume, "mountPath": path})], "mountPath")
        _override(pod, "volumes", config.children("volumes"))
        for container in pod.children("containers"):
            _override(container, "env", config.children("env"))
            _override(container, "volumeMounts", config.children("volumeMounts"))
            container.raw["envFrom"] = [each.raw for of in (container, config) for each in of.children("envFrom")]
    return found


def _override(parent: Fields, field: str, entries: list[Fields], key: str = "name") -> None:
    taken = {each.text(key) for each in entries}
    kept = [each for each in parent.children(field) if each.text(key) not in taken]
    parent.raw[field] = [each.raw for each in (*kept, *entries)]
