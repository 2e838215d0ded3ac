"""What would keep the new version's pods from being created, or from starting."""

from collections.abc import Iterator

from repair.model.fields import Fields, Json
from repair.model.locks import ConfigMap
from repair.model.olm.csv import WholeCSV
from repair.model.olm.installplan import InstallPlan
from repair.model.rbac import ServiceAccount
from repair.model.report import Concern
from repair.model.resource import Detail, Kind, Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import WholeDeployment
from repair.olm.neighbours import neighbours_in
from repair.preflight import trials
from repair.preflight.bundles import manifest_of
from repair.preflight.contents import old_csv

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


def selectors(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    for name, wanted in csv.deployments.items():
        running = snapshot.get(WholeDeployment, csv.namespace, name)
        if running and changes_selector(wanted, running):
            yield Concern(
                "selector-changed",
                f"{csv.name} changes the selector of Deployment {name}, which Kubernetes does not allow.",
                [f"It is {_as_text(running.selector)}, and would be {_as_text(wanted)}"],
                "Go on only at a time when the operator may restart. Once the new CSV has failed, delete that "
                "Deployment, and OLM creates it again. `--repair deployment-immutable` does that.",
            )


def _as_text(raw: Json) -> str:
    selector = Fields(raw)
    terms = [f"{key}={value}" for key, value in selector.mapping("matchLabels").items()]
    for each in selector.children("matchExpressions"):
        terms.append(f"{each.text('key')} {each.text('operator').lower()} ({','.join(each.texts('values'))})")
    return ",".join(terms)


def dry_runs(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern]:
    for name, spec in _as_installed(csv, csv.name, snapshot).items():
        manifest = {"metadata": {"name": name}, "spec": spec.raw}
        why = trials.refusal(WholeDeployment.KIND, csv.namespace, manifest, "", snapshot)
        if why != "":
            yield trials.refused(f"Deployment {name}", why) if why else trials.not_tried(f"Deployment {name}")


def needs(plan: InstallPlan, csv: WholeCSV, snapshot: Snapshot) -> Iterator[Concern | Unknown]:
    wanted = _needed(csv, csv.name, snapshot)
    created = _created(plan, snapshot) if wanted else set()
    for (kind, name), deployment in wanted.items():
        if (kind, name) in created:
            continue
        try:
            if not snapshot.get(_VIEWS[kind], csv.namespace, name):
                summary = f"The pod of Deployment {deployment} needs {kind} {name}, which does not exist."
                advice = f"Create it in namespace {csv.namespace}. The operator's documentation says what it must hold."
                yield Concern("pod-needs-object", summary, ["Neither the bundle nor OLM creates it"], advice)
        except Unknown as gap:
            # Few callers may ask for a Secret. A pod that runs with it shows that it has been made.
            old = old_csv(csv, snapshot)
            if not (old and old.phase == "Succeeded" and (kind, name) in _needed(old, csv.name, snapshot)):
                yield Unknown(f"whether {kind} {csv.namespace}/{name}, which the new pod needs, exists ({gap.reason})")


def _created(plan: InstallPlan, snapshot: Snapshot) -> set[tuple[str, str]]:
    """By the plan, or by the platform."""
    found = {(step.kind.removeprefix("Bundle"), step.name) for step in plan.steps} | _IN_EVERY_NAMESPACE
    for step in plan.steps:
        if step.kind == "Service":
            annotations = manifest_of(step, snapshot).child("metadata").mapping("annotations")
            found |= {("Secret", annotations[key]) for key in _SERVICE_CA if key in annotations}
    return found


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
        yield from (
            (kind, each.text("secretName") or each.text("name")) for each in sources if not each.flag("optional")
        )


def _serving(spec: Fields) -> set[str]:
    served = (*spec.children("webhookdefinitions"), *spec.child("apiservicedefinitions").children("owned"))
    return {each.text("deploymentName") for each in served}


def _as_installed(csv: WholeCSV, subscribed: str, snapshot: Snapshot) -> dict[str, Fields]:
    """Each Deployment's spec, with OLM's certificates and with the `config` of the Subscription for that CSV."""
    spec = csv.spec.open()
    subs = neighbours_in(snapshot, csv.namespace).recording(subscribed)
    config = Fields(subs[0].config if subs else {})
    found = {
        each.text("name"): each.child("spec") for each in spec.child("install").child("spec").children("deployments")
    }
    for name, deployment in found.items():
        pod = deployment.child("template").child("spec")
        for volume, path in _CERTIFICATES.items() if name in _serving(spec) else ():
            _override(pod, "volumes", [Fields({"name": volume, "emptyDir": {}})])
            for container in pod.children("containers"):
                _override(container, "volumeMounts", [Fields({"name": volume, "mountPath": path})], "mountPath")
        _override(pod, "volumes", config.children("volumes"))
        for container in pod.children("containers"):
            _override(container, "env", config.children("env"))
            _override(container, "volumeMounts", config.children("volumeMounts"))
            container.raw["envFrom"] = [
                each.raw for each in (*container.children("envFrom"), *config.children("envFrom"))
            ]
    return found


def _override(parent: Fields, field: str, entries: list[Fields], key: str = "name") -> None:
    taken = {each.text(key) for each in entries}
    kept = [each for each in parent.children(field) if each.text(key) not in taken]
    parent.raw[field] = [each.raw for each in (*kept, *entries)]
