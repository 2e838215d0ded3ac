"""What an operator's Deployments prove, under either OLM."""

from collections.abc import Iterator, Sequence

from repair.health.source import Health
from repair.model.report import State
from repair.model.workloads import Deployment


def deployment_flaws(deployments: Sequence[Deployment]) -> Iterator[Health]:
    for each in deployments:
        if not each.available:
            since = each.unavailable_since
            cause = f"Deployment {each.name} is not available"
            yield Health(State.STUCK, cause, began=since or each.created, dated=bool(since))
        elif each.timed_out:
            yield Health(State.STUCK, f"Deployment {each.name} does not finish its rollout", began=each.created)
