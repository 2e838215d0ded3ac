"""What a pod's spec and status say about why it does not run."""

from datetime import timedelta
from typing import NamedTuple

from repair.model.fields import Fields


class ContainerStatus(NamedTuple):
    name: str
    image: str
    ready: bool
    restarts: int
    #: The reason why it waits, with its message.
    waiting: str
    message: str
    #: How it last ended, if that was a failure.
    exit_reason: str
    exit_code: int
    #: How long that run took. Zero if that is not known.
    last_run: timedelta

    @classmethod
    def read(cls, entry: Fields, images: dict[str, str]) -> "ContainerStatus":
        name, state = entry.text("name"), entry.child("state")
        waiting = state.child("waiting")
        ended = state.child("terminated") or entry.child("lastState").child("terminated")
        reason, code = ended.text("reason"), ended.number("exitCode") or 0
        started, finished = ended.time("startedAt"), ended.time("finishedAt")
        # The kubelet gives a container that never started the time 0.
        ran = finished - started if started and finished and started.year > 1970 else timedelta(0)
        return cls(
            name,
            images.get(name) or entry.text("image"),
            entry.flag("ready"),
            entry.number("restartCount") or 0,
            waiting.text("reason"),
            waiting.text("message"),
            (reason or "Error") if code or reason == "OOMKilled" else "",
            code,
            ran,
        )


def read_containers(spec: Fields, status: Fields) -> list[ContainerStatus]:
    """The init containers first, since the others wait for them."""
    declared = (*spec.children("initContainers"), *spec.children("containers"))
    images = {each.text("name"): each.text("image") for each in declared}
    entries = (*status.children("initContainerStatuses"), *status.children("containerStatuses"))
    return [ContainerStatus.read(each, images) for each in entries]


def read_mounts(spec: Fields) -> list[tuple[str, str]]:
    """The Secrets and ConfigMaps that its volumes cannot do without, as kind and name."""
    return [
        (kind, source.text(key))
        for volume in spec.children("volumes")
        for kind, field, key in (("Secret", "secret", "secretName"), ("ConfigMap", "configMap", "name"))
        if (source := volume.child(field)) and not source.flag("optional")
    ]
