"""The confirmation prompt before a write, at a terminal."""

import os
import select
import sys
from collections.abc import Callable

from repair.cli import streams
from repair.model.report import Report
from repair.output import views

_TICK = 0.05


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def ask(plan: Report, stopped: Callable[[], str]) -> bool:
    """Anything but a yes is a no: a signal, the end of input, or a terminal that has gone."""
    try:
        # On the terminal itself, since stdout and stderr may both go to files.
        with os.fdopen(os.dup(sys.stdin.fileno()), "w", errors="backslashreplace") as terminal:
            stream = next((each for each in (sys.stderr, sys.stdout) if each.isatty()), terminal)
            stream.write(views.prompt(plan, streams.pen(stream), streams.width()))
            stream.flush()
            answer = _read_line(sys.stdin.fileno(), stopped)
            streams.tell(stream, "\n")
    except OSError:
        return False
    return answer.strip().lower() in (b"y", b"yes") and not stopped()


def _read_line(terminal: int, stopped: Callable[[], str]) -> bytes:
    """In short waits. A signal that comes just before a blocking read, or to another thread, would not end it."""
    line = b""
    while not stopped():
        if select.select([terminal], [], [], _TICK)[0]:
            typed = os.read(terminal, 1024)
            line += typed
            if not typed or line.endswith((b"\n", b"\r")):
                return line
    return b""
