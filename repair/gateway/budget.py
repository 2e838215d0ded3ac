"""The time that a run has left. Monotonic, so that a wrong wall clock changes nothing."""

import time
from dataclasses import dataclass

TIMED_OUT = "the run reached its --timeout"
_GRACE = 5.0
_TICK = 0.05


@dataclass(frozen=True)
class Pace:
    """The waits of a run, in seconds."""

    #: Before the first retry. It doubles with each.
    backoff: float = 0.2
    #: The longest that one request may take, however much time is left.
    attempt: float = 120.0
    #: How long a change has to stand, where no controller is expected to answer it.
    settle: float = 3.0
    #: How long after a write a controller may take to give any sign.
    silence: float = 8.0
    #: The longest wait for a controller that is at work, or that keeps undoing a repair.
    work: float = 60.0
    #: Between two polls during those waits.
    poll: float = 0.5
    #: The duration of the run's own Lease.
    lease: int = 15


class Budget:
    def __init__(self, seconds: float) -> None:
        self.total = seconds
        self.started = time.monotonic()
        self._deadline = self.started + seconds
        #: Why the run was told to stop, if it was.
        self.stopped = ""

    def stop(self, why: str) -> None:
        """Leaves a few seconds to finish. It takes no lock, so a signal handler may call it."""
        self.stopped = self.stopped or why
        self._deadline = min(self._deadline, time.monotonic() + _GRACE)

    def extend(self, seconds: float) -> None:
        """Gives back time spent waiting for a person."""
        self._deadline += 0 if self.stopped else seconds

    def left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @property
    def ended(self) -> str:
        """Why the run is over, if it was stopped or has no time left."""
        return self.stopped or ("" if time.monotonic() < self._deadline else TIMED_OUT)

    def share(self) -> float:
        """What one operation may take, retries included. One that hangs must leave time for the others."""
        left = self.left()
        return max(left / 3, min(left * 0.8, 1.5))

    def pause(self, seconds: float) -> None:
        """Sleeps, but wakes when the run is stopped."""
        until = time.monotonic() + min(seconds, self.left())
        while not self.stopped and (left := until - time.monotonic()) > 0:
            time.sleep(min(left, _TICK))
