"""What a pod's spec and status say about why it does not run."""

import re
from datetime import timedelta

from repair.model.fields import Fields

_PROBES = ("startup", "liveness", "readiness")
_QUANTITY = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?)(?:([kKMGTPE])(i?))?")


class Probe:
    def __init__(self, kind: str, probe: Fields) -> None:
        #: `startup`, `liveness` or `readiness`.
        self.kind = kind
        if http := probe.child("httpGet"):
            self._action = f"GET {http.text('path') or '/'} on port {http.raw.get('port')}"
        elif socket := probe.child("grpc") or probe.child("tcpSocket"):
            self._action = f"{'gRPC' if probe.child('grpc') else 'TCP'} on port {socket.raw.get('port')}"
        else:
            # Its arguments can hold a password.
            self._action = " ".join(["exec", *probe.child("exec").texts("command")[:1]])
        self.period = timedelta(seconds=probe.number("periodSeconds") or 10)
        #: It counts as failed after this many failures in a row.
        self.threshold = probe.number("failureThreshold") or 3

    def is_failure(self, event_message: str) -> bool:
        return event_message.startswith(f"{self.kind.title()} probe")

    def __str__(self) -> str:
        return f"{self.kind} probe ({self._action})"


class Exit:
    """How one run of a container ended."""

    def __init__(self, ended: Fields) -> None:
        self.code = ended.number("exitCode") or 0
        self.reason = ended.text("reason") or ("Error" if self.code else "Completed")
        self.failed = bool(self.code) or self.reason == "OOMKilled"
        #: SIGKILL or SIGTERM has ended it.
        self.signalled = self.code in (137, 143)
        #: Its termination message, or why it could not be started.
        self.message = ended.text("message").strip()
        started, self.finished = ended.time("startedAt"), ended.time("finishedAt")
        # The kubelet gives a container that never started the time 0.
        self.started = started if started and started.year > 1970 else self.finished

    def __str__(self) -> str:
        return f"{self.reason}, exit code {self.code}"


class ContainerStatus:
    def __init__(self, entry: Fields, declared: Fields, is_init: bool) -> None:
        state = entry.child("state")
        waiting, ended = state.child("waiting"), state.child("terminated")
        self.name = entry.text("name")
        self.image = declared.text("image") or entry.text("image")
        self.ready = entry.flag("ready")
        self.restarts = entry.number("restartCount") or 0
        #: The reason why it waits, with its message.
        self.waiting, self.message = waiting.text("reason"), waiting.text("message")
        self.running = state.raw.get("running") is not None
        self.running_since = state.child("running").time("startedAt")
        #: The last run that has ended.
        self.last_exit = Exit(last) if (last := ended or entry.child("lastState").child("terminated")) else None
        #: An init container that is no sidecar, and whether it has done its work.
        self.runs_once = is_init and declared.text("restartPolicy") != "Always"
        self.done = self.runs_once and bool(ended and self.last_exit and not self.last_exit.failed)
        #: Its startup probe has not passed yet.
        self.starting = entry.raw.get("started") is False
        self.memory_limit = memory_limit(declared)
        self.probes = {kind: Probe(kind, probe) for kind in _PROBES if (probe := declared.child(f"{kind}Probe"))}


def memory_limit(parent: Fields) -> str:
    """Of a container, or of a Subscription's `spec.config`. A quantity may be a number."""
    return str(parent.child("resources").child("limits").raw.get("memory") or "") if "resources" in parent.raw else ""


def in_bytes(quantity: str) -> float | str:
    """So that `1Gi` equals `1024Mi`. A rarer form stays text."""
    match = _QUANTITY.fullmatch(quantity)
    if not match:
        return quantity
    return float(match[1]) * (1024.0 if match[3] else 1000.0) ** " KMGTPE".index((match[2] or " ").upper())


def all_containers(spec: Fields) -> list[Fields]:
    return [*spec.children("initContainers"), *spec.children("containers")]


def read_containers(spec: Fields, status: Fields) -> list[ContainerStatus]:
    """The init containers first, since the others wait for them."""
    declared = {each.text("name"): each for each in all_containers(spec)}
    return [
        ContainerStatus(each, declared.get(each.text("name"), Fields({})), key == "initContainerStatuses")
        for key in ("initContainerStatuses", "containerStatuses")
        for each in status.children(key)
    ]


def read_mounts(spec: Fields, ignored_prefixes: tuple[str, ...] = ()) -> list[tuple[str, str]]:
    """The Secrets and ConfigMaps that its volumes need. The kubelet sets up only those that a container mounts."""
    mounted = {mount.text("name") for each in all_containers(spec) for mount in each.children("volumeMounts")}
    volumes = [
        each
        for each in spec.children("volumes")
        if each.text("name") in mounted and not each.text("name").startswith(ignored_prefixes)
    ]
    return required([*volumes, *(source for each in volumes for source in each.child("projected").children("sources"))])


def required(sources: list[Fields], suffix: str = "") -> list[tuple[str, str]]:
    """The kind and name of each Secret and ConfigMap that they refer to, unless that is optional."""
    return [
        (kind, reference.text("secretName") or reference.text("name"))
        for kind, field in (("Secret", "secret"), ("ConfigMap", "configMap"))
        for each in sources
        if (reference := each.child(field + suffix)) and not reference.flag("optional")
    ]
