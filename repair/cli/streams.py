"""The standard streams, any of which may be closed, full, or a terminal that has gone."""

import io
import os
import shutil
import sys
from typing import TextIO

from repair.output.terminal import WIDTH, Pen


def prepare() -> None:
    # The next socket would take the number of a closed stream, and be sent whatever is printed.
    if sys.stdin is None:
        _point_at_null(0, os.O_RDONLY)
    if sys.stdout is None:
        # Read-only, so that a report that nobody can see still fails to be written.
        _point_at_null(1, os.O_RDONLY)
        sys.stdout = os.fdopen(1, "w", closefd=False)
    if sys.stderr is None:
        _point_at_null(2, os.O_WRONLY)
        sys.stderr = os.fdopen(2, "w", errors="backslashreplace", closefd=False)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def tell(stream: TextIO, text: str) -> None:
    """For all but the report. A log that cannot be written must not end a run between two writes."""
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        if stream is not sys.stdout:
            discard(stream)


def discard(stream: TextIO) -> None:
    """Python would fail again when it flushes the stream at exit, and change the exit status."""
    _point_at_null(stream.fileno(), os.O_WRONLY)


def width() -> int:
    return shutil.get_terminal_size((WIDTH, 0)).columns


def pen(stream: TextIO) -> Pen:
    return Pen(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def _point_at_null(number: int, mode: int) -> None:
    opened = os.open(os.devnull, mode)
    if opened == number:
        os.set_inheritable(number, True)
    else:
        os.dup2(opened, number)
        os.close(opened)
