"""A cause, with the pod that it was found in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from repair.checks.pods.loops import Since
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.command import Command
from repair.model.pods import ContainerStatus
from repair.model.workloads import Pod


class FailingPod(NamedTuple):
    cause: Cause
    #: None if no pod was created, or none is left.
    pod: Pod | None = None
    container: ContainerStatus | None = None
    #: Set if it keeps failing. That counts even while the pod is ready.
    loop: Since | None = None
    #: Every pod that starts is like this for a while.
    normal_at_first: bool = False
    #: No object or right that the install lacks can be behind it.
    unrelated_to_olm: bool = False
    #: The advice is to change the pod's resources or scheduling.
    needs_settings: bool = False

    def advice(self, where_settings_are: str) -> str:
        return f"{self.cause.advice} {where_settings_are}" if self.needs_settings else self.cause.advice

    def reworded(self, **words: Any) -> "FailingPod":
        """With other fields in its cause."""
        return self._replace(cause=replace(self.cause, **words))

    def with_more(self, summary: str = "", evidence: Sequence[str] = ()) -> "FailingPod":
        return self.reworded(
            summary=f"{self.cause.summary} {summary}".rstrip(), evidence=[*self.cause.evidence, *evidence]
        )

    def with_advice(self, advice: str) -> "FailingPod":
        return self.reworded(advice=advice)._replace(needs_settings=False)

    @property
    def next_steps(self) -> list[Command]:
        pod, container = self.pod, self.container
        steps = [kubectl.command("describe", pod.KIND, pod.namespace, pod.name)] if pod else []
        if pod and container and (container.running or container.exits):
            previous = ["--previous"] if container.exits and (container.restarts or container.waiting) else []
            steps.append(kubectl.logs(pod.namespace, pod.name, f"--container={container.name}", *previous))
        return steps
