"""`--from`: opens saved files for a scan."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.signals import stopping_on_signals
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Aborted, Source
from repair.gateway.budget import TIMED_OUT, Budget
from repair.model.report import run_error
from repair.model.resource import Namespace
from repair.model.times import stamp
from repair.registry import CHECKS
from repair.saved.loader import SavedFiles

#: In seconds: how long a run that must stop has to report what it has found.
_WINDING_UP = 1.0
_TICK = 0.2


class _Overdue(BaseException):
    """Not an `Exception`, which a scan would take for a bug in one check."""


@contextmanager
def opened(options: Options, console: Console) -> Iterator[Scan]:
    budget = Budget(options.timeout.total_seconds())
    subjects = {Namespace.KIND, *(view.KIND for check in CHECKS for view in check.subjects)}
    try:
        with (
            _breaking_in(budget),
            stopping_on_signals(budget.stop),
            SavedFiles(options.now, console.progress, subjects) as files,
        ):
            files.survey(options.sources)
            yield Scan(Source(files.snapshot, files.load, files.errors, lambda: budget.ended), options)
    except _Overdue:
        why = budget.ended or TIMED_OUT
        raise Aborted(why, [run_error(why)], options.model_copy(update={"dry_run": "client"})) from None
    origin = "from --now" if options.now else "the newest time in the files; --now sets another"
    console.info(f"Saved files, reading only. Ages run to {stamp(files.snapshot.now)}, {origin}")
    for warning in sorted(files.snapshot.warnings):
        console.warn(warning)


@contextmanager
def _breaking_in(budget: Budget) -> Iterator[None]:
    """Nothing is written, so it is safe to break into a long parse, or a read from a pipe that never ends.

    A signal that comes just before a blocking read is handled only at the next one, which the ticks provide.
    """

    def tick(number: int, frame: object) -> None:
        if budget.ended:
            signal.signal(signal.SIGALRM, break_in)
            signal.setitimer(signal.ITIMER_REAL, _WINDING_UP)

    def break_in(number: int, frame: object) -> None:
        raise _Overdue

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    earlier = signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
