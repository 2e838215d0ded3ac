"""The command's run over saved files."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from repair.cli.console import Console
from repair.cli.options import Options, UsageError
from repair.cli.signals import stopping_on_signals
from repair.engine.planning import Then
from repair.engine.saved import plan_saved_files, stopped_report
from repair.gateway.budget import TIMED_OUT, Budget
from repair.model.report import Report
from repair.saved.limits import BadInput

#: In seconds: how long a run that must stop has to report what it has found.
_WINDING_UP = 1.0


class _Overdue(BaseException):
    """Not an `Exception`, which a scan would take for a bug in one check."""


def scan(options: Options, console: Console, then: Then | None = None) -> Report:
    budget = Budget(options.timeout.total_seconds())

    def stop(why: str) -> None:
        if not budget.ended:
            _set_alarm(_WINDING_UP)
        budget.stop(why)

    try:
        with _breaking_in_after(budget.total + _WINDING_UP), stopping_on_signals(stop):
            return plan_saved_files(options.sources, options.now, options, console, lambda: budget.ended, then)
    except BadInput as bad:
        raise UsageError(str(bad)) from None
    except _Overdue:
        return stopped_report(budget.ended or TIMED_OUT, options.now, options)


@contextmanager
def _breaking_in_after(seconds: float) -> Iterator[None]:
    """Nothing is written, so it is safe to break into a long parse, or a read from a pipe that never ends."""

    def break_in(number: int, frame: object) -> None:
        raise _Overdue

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    earlier = signal.signal(signal.SIGALRM, break_in)
    _set_alarm(seconds)
    try:
        yield
    finally:
        _set_alarm(0)
        signal.signal(signal.SIGALRM, earlier)


def _set_alarm(seconds: float) -> None:
    if hasattr(signal, "SIGALRM"):
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 10**8))
