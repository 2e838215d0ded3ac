"""What an operator's Deployments prove, under either OLM."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from repair.checks.check import CheckSettings
from repair.health.source import Health
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.pods import pods_of

_SETTLING = timedelta(seconds=30)


def deployment_flaws(deployments: Sequence[Deployment]) -> Iterator[Health]:
    for each in deployments:
        if not each.available:
            since = each.unavailable_since
            cause = f"Deployment {each.name} is not available"
            yield Health(State.STUCK, cause, began=since or each.created, dated=bool(since))
        elif each.timed_out:
            yield Health(State.STUCK, f"Deployment {each.name} does not finish its rollout", began=each.created)


def fresh_restarts(deployments: Sequence[Deployment], snapshot: Snapshot, settings: CheckSettings) -> Iterator[Health]:
    """One restart is no fault, but it may be the first of a loop. `pod-failing` finds the second."""
    for pod in (pod for each in deployments for pod in pods_of(each, snapshot)):
        for each in pod.containers:
            ended = each.last_exit.finished if each.last_exit and each.restarts and each.running else None
            if ended and settings.min_age and snapshot.now - ended < _SETTLING:
                yield Health(State.PROGRESSING, f"container {each.name} has just restarted")
