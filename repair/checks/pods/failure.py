"""A cause, with the pod that it was found in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from repair.checks.pods.loops import Since
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.command import Command
from repair.model.pods import ContainerStatus
from repair.model.workloads import Pod


@dataclass(frozen=True, kw_only=True)
class FailingPod(Cause):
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

    def full_advice(self, where_settings_are: str) -> str:
        return f"{self.advice} {where_settings_are}" if self.needs_settings else self.advice

    def with_more(self, summary: str = "", evidence: Sequence[str] = ()) -> "FailingPod":
        return replace(self, summary=f"{self.summary} {summary}".rstrip(), evidence=[*self.evidence, *evidence])

    def with_advice(self, advice: str) -> "FailingPod":
        return replace(self, advice=advice, needs_settings=False)

    @property
    def next_steps(self) -> list[Command]:
        pod, container = self.pod, self.container
        steps = [kubectl.command("describe", pod.KIND, pod.namespace, pod.name)] if pod else []
        if pod and container and (container.running or container.last_exit):
            previous = ["--previous"] if container.last_exit and (container.restarts or container.waiting) else []
            steps.append(kubectl.logs(pod.namespace, pod.name, f"--container={container.name}", *previous))
        return steps
