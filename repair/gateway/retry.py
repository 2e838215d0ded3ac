"""The one retry policy."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
    wait_random,
)

from repair.gateway.budget import Budget, Pace
from repair.gateway.failure import ApiFailure

T = TypeVar("T")
ATTEMPTS = 5
_SILENCE = 10.0
_SHORT_TRY = 5.0


class Attempt(NamedTuple):
    #: For the whole exchange. A server that trickles never trips a socket's time-out.
    seconds: float
    #: For any one wait on the socket.
    silence: float


def retrying(operation: Callable[[Attempt], T], budget: Budget, pace: Pace, best_effort: bool = False) -> T:
    """Runs the operation until it succeeds, fails for good, or has had its attempts or its share of the time."""
    share = min(2 * _SHORT_TRY, budget.share() / 2) if best_effort else budget.share()
    attempts, backoff = (2, pace.backoff / 10) if best_effort else (ATTEMPTS, pace.backoff)
    deadline = time.monotonic() + share

    def wait(state: RetryCallState) -> float:
        asked_for: float = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
        return asked_for + (wait_exponential(backoff) + wait_random(0, backoff))(state)

    def attempt() -> T:
        seconds = max(0.05, min(share / 2, pace.attempt, deadline - time.monotonic()))
        return operation(Attempt(seconds, min(seconds, _SILENCE * policy.statistics["attempt_number"])))

    policy: Retrying = Retrying(
        retry=retry_if_exception(
            lambda error: isinstance(error, ApiFailure) and error.retryable and not budget.stopped
        ),
        wait=wait,
        stop=stop_after_attempt(attempts) | stop_before_delay(share - 0.05),
        sleep=budget.pause,
        reraise=True,
    )
    return policy(attempt)
