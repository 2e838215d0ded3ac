"""What a pod's spec and status say about why it does not run."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from repair.model.fields import Fields

_PROBES = ("startup", "liveness", "readiness")
_QUANTITY = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?)(?:([kKMGTPE])(i?))?")


class Probe(NamedTuple):
    #: `startup`, `liveness` or `readiness`.
    kind: str
    #: What it asks, such as `GET /healthz on port 8081`.
    action: str
    period: timedelta
    #: It counts as failed after this many failures in a row.
    threshold: int

    @classmethod
    def read(cls, kind: str, probe: Fields) -> "Probe":
        if http := probe.child("httpGet"):
            action = f"GET {http.text('path') or '/'} on port {http.raw.get('port')}"
        elif socket := probe.child("grpc") or probe.child("tcpSocket"):
            action = f"{'gRPC' if probe.child('grpc') else 'TCP'} on port {socket.raw.get('port')}"
        else:
            # Its arguments can hold a password.
            action = " ".join(["exec", *probe.child("exec").texts("command")[:1]])
        period = timedelta(seconds=probe.number("periodSeconds") or 10)
        return cls(kind, action, period, probe.number("failureThreshold") or 3)

    def is_failure(self, event_message: str) -> bool:
        return event_message.startswith(f"{self.kind.title()} probe")

    def __str__(self) -> str:
        return f"{self.kind} probe ({self.action})"


class Exit(NamedTuple):
    """How one run of a container ended."""

    reason: str
    code: int
    #: Its termination message, or why it could not be started.
    message: str
    started: datetime | None
    finished: datetime | None

    @classmethod
    def read(cls, ended: Fields) -> "Exit":
        code, started, finished = ended.number("exitCode") or 0, ended.time("startedAt"), ended.time("finishedAt")
        # The kubelet gives a container that never started the time 0.
        started = started if started and started.year > 1970 else finished
        reason = ended.text("reason") or ("Error" if code else "Completed")
        return cls(reason, code, ended.text("message").strip(), started, finished)

    @property
    def failed(self) -> bool:
        return bool(self.code) or self.reason == "OOMKilled"

    @property
    def signalled(self) -> bool:
        """SIGKILL or SIGTERM has ended it."""
        return self.code in (137, 143)

    def __str__(self) -> str:
        return f"{self.reason}, exit code {self.code}"


class ContainerStatus(NamedTuple):
    name: str
    image: str
    ready: bool
    restarts: int
    #: The reason why it waits, with its message.
    waiting: str
    message: str
    running: bool
    running_since: datetime | None
    #: The runs that have ended, the last first. The kubelet keeps at most two.
    exits: tuple[Exit, ...]
    #: An init container that is no sidecar, and whether it has done its work.
    runs_once: bool
    done: bool
    #: Its startup probe has not passed yet.
    starting: bool
    memory_limit: str
    probes: tuple[Probe, ...]

    @classmethod
    def read(cls, entry: Fields, declared: Fields, is_init: bool) -> "ContainerStatus":
        state = entry.child("state")
        waiting, ended = state.child("waiting"), state.child("terminated")
        exits = tuple(Exit.read(each) for each in (ended, entry.child("lastState").child("terminated")) if each)
        runs_once = is_init and declared.text("restartPolicy") != "Always"
        return cls(
            entry.text("name"),
            declared.text("image") or entry.text("image"),
            entry.flag("ready"),
            entry.number("restartCount") or 0,
            waiting.text("reason"),
            waiting.text("message"),
            state.raw.get("running") is not None,
            state.child("running").time("startedAt"),
            exits,
            runs_once,
            runs_once and bool(ended) and not exits[0].failed,
            entry.raw.get("started") is False,
            memory_limit(declared),
            tuple(Probe.read(kind, probe) for kind in _PROBES if (probe := declared.child(f"{kind}Probe"))),
        )

    @property
    def last_exit(self) -> Exit | None:
        return self.exits[0] if self.exits else None

    def probe(self, kind: str) -> Probe | None:
        return next((each for each in self.probes if each.kind == kind), None)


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
        ContainerStatus.read(each, declared.get(each.text("name"), Fields({})), key == "initContainerStatuses")
        for key in ("initContainerStatuses", "containerStatuses")
        for each in status.children(key)
    ]


def read_mounts(spec: Fields) -> list[tuple[str, str]]:
    """The Secrets and ConfigMaps that it needs. The kubelet sets up only the volumes that a container mounts."""
    mounted = {mount.text("name") for each in all_containers(spec) for mount in each.children("volumeMounts")}
    return [
        (kind, source.text(key))
        for volume in spec.children("volumes")
        if volume.text("name") in mounted
        for kind, field, key in (("Secret", "secret", "secretName"), ("ConfigMap", "configMap", "name"))
        if (source := volume.child(field)) and not source.flag("optional")
    ]
