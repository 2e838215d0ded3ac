"""The objects that OLM makes out of a CSV."""

from repair.model.apiserver import service_of
from repair.model.fields import Fields, Json, plain
from repair.model.olm import CSV_KIND, OWNER
from repair.model.olm.csv import WholeCSV
from repair.model.snapshot import Snapshot
from repair.olm.neighbours import neighbours_in

#: The volumes that OLM gives a Deployment that serves a webhook or an API, each with its path.
_CERTIFICATES = {
    "apiservice-cert": "/apiserver.local.config/certificates",
    "webhook-cert": "/tmp/k8s-webhook-server/serving-certs",
}
_COPIED_TO_A_WEBHOOK = (
    *("rules", "failurePolicy", "matchPolicy", "objectSelector", "sideEffects", "timeoutSeconds"),
    *("admissionReviewVersions", "reinvocationPolicy"),
)


def pod_of(deployment: Fields) -> Fields:
    return deployment.child("spec").child("template").child("spec")


def deployments_of(csv: WholeCSV, subscribed: str, snapshot: Snapshot) -> dict[str, Fields]:
    """By name, as OLM sends them. `subscribed` is the CSV that the Subscription with the `config` refers to."""
    subs = neighbours_in(snapshot, csv.namespace).recording[subscribed]
    spec, config = csv.spec.shared(), Fields(subs[0].config if subs else {})
    found = {}
    for declared in spec.child("install").child("spec").children("deployments"):
        each = Fields(plain(declared.raw))
        name, template, pod = each.text("name"), each.child("spec").child("template"), pod_of(each)
        for volume, path in _CERTIFICATES.items() if name in csv.servers else ():
            _override(pod, "volumes", [{"name": volume, "secret": {"secretName": f"{service_of(name)}-cert"}}])
            for container in pod.children("containers"):
                _override(container, "volumeMounts", [{"name": volume, "mountPath": path}], "mountPath")
        _configure(pod, config, csv)
        meta, annotations = template.child("metadata"), config.mapping("annotations")
        template.raw["metadata"] = meta.raw | {
            "annotations": annotations | meta.mapping("annotations") | csv.annotations
        }
        metadata = {"name": name, "labels": each.mapping("label") | _owner_labels(csv), "annotations": annotations}
        found[name] = Fields({"metadata": metadata, "spec": each.child("spec").raw | {"revisionHistoryLimit": 1}})
    return found


def _configure(pod: Fields, config: Fields, csv: WholeCSV) -> None:
    """With a Subscription's `spec.config`."""
    _override(pod, "volumes", config.objects("volumes"))
    pod.raw["tolerations"] = pod.objects("tolerations") + config.objects("tolerations")
    pod.raw["nodeSelector"] = config.raw.get("nodeSelector", pod.raw.get("nodeSelector"))
    pod.raw["affinity"] = pod.child("affinity").raw | config.child("affinity").raw
    for container in pod.children("containers"):
        _override(container, "env", [*config.objects("env"), {"name": "OPERATOR_CONDITION_NAME", "value": csv.name}])
        _override(container, "volumeMounts", config.objects("volumeMounts"))
        container.raw["envFrom"] = container.objects("envFrom") + config.objects("envFrom")
        container.raw["resources"] = config.raw.get("resources", container.raw.get("resources"))


def _override(parent: Fields, field: str, entries: list[Json], key: str = "name") -> None:
    taken = {Fields(each).text(key) for each in entries}
    parent.raw[field] = [*(each.raw for each in parent.children(field) if each.text(key) not in taken), *entries]


def webhook_configuration(csv: WholeCSV, hooks: list[Fields]) -> Json:
    """OLM makes one for each webhook. One for all of them needs a single dry run."""

    def webhook(hook: Fields) -> Json:
        service = {"name": service_of(hook.text("deploymentName")), "namespace": csv.namespace}
        where = service | {"path": hook.raw.get("webhookPath"), "port": hook.number("containerPort") or 443}
        copied = {key: hook.raw.get(key) for key in _COPIED_TO_A_WEBHOOK}
        return copied | {"name": hook.text("generateName"), "clientConfig": {"service": where}}

    name = f"{hooks[0].text('generateName')}-preflight"
    return {"metadata": {"name": name, "labels": _owner_labels(csv)}, "webhooks": list(map(webhook, hooks))}


def _owner_labels(csv: WholeCSV) -> dict[str, str]:
    return {"olm.managed": "true", OWNER: csv.name, f"{OWNER}.kind": CSV_KIND, f"{OWNER}.namespace": csv.namespace}
