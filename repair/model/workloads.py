"""Views of what runs: Pods, Deployments, Jobs and Nodes."""

import re
from typing import NamedTuple

from repair.model.fields import Fields
from repair.model.olm import OWNER, PROPERTIES
from repair.model.olm.bundle import Bundle, read_bundle
from repair.model.openshift import openshift_limits
from repair.model.pods import all_containers, memory_limit, read_containers, read_mounts
from repair.model.resource import Kind, Resource, read_conditions
from repair.model.times import newest

TARGET_NAMESPACES, DEFAULT_CONTAINER = "olm.targetNamespaces", "kubectl.kubernetes.io/default-container"
_GENERATED_SUFFIX = re.compile(r"(-[a-z0-9]{5,10})?-[a-z0-9]{5}$")


def workload_of(pod_name: str) -> str:
    """A guess at the Deployment behind a pod's name. Good enough to name a pod that waits, never to write."""
    return _GENERATED_SUFFIX.sub("", pod_name)


class Pod(Resource):
    KIND = Kind("Pod", "v1", "pods")

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        self.node = spec.text("nodeName")
        self.host_network = spec.flag("hostNetwork")
        self.hostname = spec.text("hostname")
        #: It is meant to end, as the pod of a Job or of a workflow's step is.
        self.runs_to_completion = spec.text("restartPolicy") in ("Never", "OnFailure") or any(
            ref.kind == "Job" for ref in self.owners
        )
        self.replica_set = next((ref.name for ref in self.owners if ref.kind == "ReplicaSet"), "")
        self.workload = self.replica_set.rpartition("-")[0] or workload_of(self.name)
        self.phase = status.text("phase")
        self.reason = status.text("reason")
        states = [
            each.child("state")
            for key in ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses")
            for each in status.children(key)
        ]
        self.has_running_container = any(state.raw.get("running") is not None for state in states)
        conditions = read_conditions(status)
        self.phase_changed = newest(
            *(state.child("terminated").time("finishedAt") for state in states),
            *(each.since for each in conditions.values()),
        )
        self.message = status.text("message")
        self.containers = read_containers(spec, status)
        self.restarts = sum(each.restarts for each in self.containers)
        self.gates = [each.text("name") for each in spec.children("schedulingGates")]
        # Kubernetes adds that volume to every pod, and saved files seldom have its ConfigMaps.
        self.mounts = read_mounts(spec, ("kube-api-access-",)) if self.phase == "Pending" else []
        ready, placed = conditions.get("Ready"), conditions.get("PodScheduled")
        self.ready = ready is not None and ready.true
        #: Only the node controller leaves a pod like this: not ready, while all its containers are.
        self.marked_not_ready = bool(ready and not ready.true and ready.reason != "ReadinessGatesNotReady") and (
            self.phase == "Running"
            and bool(self.containers)
            and all(each.ready or each.done for each in self.containers)
        )
        #: When it last became ready, or stopped being so.
        self.readiness_changed = ready.since if ready else None
        #: The scheduler's message, if it finds no node.
        self.unschedulable = (placed.message or placed.reason) if placed and placed.status == "False" else ""

    @property
    def ended(self) -> bool:
        """The control plane can mark a pod `Failed` while an unreachable node still runs it."""
        return self.phase in ("Failed", "Succeeded") and not self.has_running_container and not self.damaged


class Node(Resource):
    KIND = Kind("Node", "v1", "nodes", namespaced=False)

    def _read(self, top: Fields, meta: Fields) -> None:
        ready = read_conditions(top.child("status")).get("Ready")
        self.not_ready = ready is not None and not ready.true
        self.message = (ready.message or ready.reason) if ready else ""
        self.phase_changed = ready.since if ready else None


class Job(Resource):
    KIND = Kind("Job", "batch/v1", "jobs")

    def _read(self, top: Fields, meta: Fields) -> None:
        template = top.child("spec").child("template")
        self.pod_labels = template.child("metadata").mapping("labels")
        containers = template.child("spec").children("containers")
        extract = next((each for each in containers if each.text("name") == "extract"), Fields({}))
        self.unpacks = "operatorframework.io/bundle-unpack-ref" in self.labels or (
            bool(extract) and any(ref.kind == "ConfigMap" for ref in self.owners)
        )
        self.bundle_image = Container(extract).env.get("CONTAINER_IMAGE", Variable()).value
        failed = read_conditions(top.child("status")).get("Failed")
        self.failed = failed is not None and failed.true
        self.phase_changed = failed.since if failed else None
        self.running = bool(top.child("status").number("active")) and not self.failed
        #: Kubernetes deletes it some time after its end.
        self.expires = top.child("spec").number("ttlSecondsAfterFinished") is not None
        if self.unpacks and self.failed:
            self.manifest = top.raw


class Variable(NamedTuple):
    """An environment variable: a value, or where the value comes from."""

    value: str | None = None
    field: str = ""
    config_map: str = ""
    key: str = ""

    @classmethod
    def read(cls, entry: Fields) -> "Variable":
        source = entry.child("valueFrom")
        if not source:
            return cls(entry.text("value"))
        reference = source.child("configMapKeyRef")
        return cls(None, source.child("fieldRef").text("fieldPath"), reference.text("name"), reference.text("key"))


class Container:
    def __init__(self, entry: Fields) -> None:
        self.name, self.image = entry.text("name"), entry.text("image")
        self.command, self.args = entry.texts("command"), entry.texts("args")
        self.env = {each.text("name"): Variable.read(each) for each in entry.children("env")}
        #: The ConfigMaps of `envFrom`, each with its prefix.
        self.env_from = [
            (name, each.text("prefix"))
            for each in entry.children("envFrom")
            if (name := each.child("configMapRef").text("name"))
        ]
        self.memory_limit = memory_limit(entry)


class Deployment(Resource):
    KIND = Kind("Deployment", "apps/v1", "deployments")
    FROM_LIST = True
    WIDE = True

    def _read(self, top: Fields, meta: Fields) -> None:
        spec, status = top.child("spec"), top.child("status")
        template = spec.child("template")
        annotations = template.child("metadata").mapping("annotations")
        self.owner = self.labels.get(OWNER, "")
        self.packages = (read_bundle(annotations.get(PROPERTIES, "")) or Bundle()).packages
        self.openshift_limits = openshift_limits(annotations) if annotations else ()
        self.pod_annotations = {
            key: annotations[key] for key in (TARGET_NAMESPACES, DEFAULT_CONTAINER) if key in annotations
        }
        self.containers = [Container(each) for each in template.child("spec").children("containers")]
        self.container_names = [each.text("name") for each in all_containers(template.child("spec"))]
        self.selector = spec.child("selector").raw
        self.pod_labels = spec.child("selector").mapping("matchLabels")
        wanted = spec.number("replicas")
        self.replicas = 1 if wanted is None else wanted
        self._read_status(status)

    def _read_status(self, status: Fields) -> None:
        conditions = read_conditions(status)
        available, progressing = conditions.get("Available"), conditions.get("Progressing")
        refusals = [
            each.message or each.reason
            for name, each in conditions.items()
            if (name == "ReplicaFailure" and each.true) or each.reason == "ReplicaSetCreateError"
        ]
        #: Why the API server does not create its pods.
        self.refusal = next(iter(refusals), "")
        pods, updated = status.number("replicas"), status.number("updatedReplicas")
        self.ready_pods = status.number("availableReplicas") or status.number("readyReplicas") or 0
        # The condition alone is no proof: it is true with no pod at all, if maxUnavailable allows that.
        uncounted = pods is None and available is not None and not refusals
        serves = bool(self.replicas and (self.ready_pods or uncounted))
        self.available = serves and (available is None or available.true)
        self.unavailable_since = available.since if available and not available.true else None
        self.timed_out = progressing is not None and progressing.reason == "ProgressDeadlineExceeded"
        self.rolling_out = self.timed_out or (updated is not None and updated < (pods or 0))
        lacking = refusals or status.number("unavailableReplicas") or 0 < self.ready_pods < self.replicas
        #: Every pod that it should have is ready.
        self.complete = self.available and not (lacking or self.rolling_out)


class WholeDeployment(Deployment):
    """For the one Deployment that a repair may delete."""

    WIDE = False

    def _read(self, top: Fields, meta: Fields) -> None:
        super()._read(top, meta)
        if OWNER in self.labels:
            self.manifest = top.raw


class ReplicaSet(Resource):
    KIND = Kind("ReplicaSet", "apps/v1", "replicasets")
    LIST_ONLY = True

    def _read(self, top: Fields, meta: Fields) -> None:
        # Only one that still asks for pods is ever deleted.
        if top.child("spec").number("replicas") != 0 and not self.deleting:
            self.manifest = top.raw
