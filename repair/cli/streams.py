"""The standard streams, any of which may be closed, full, or a terminal that has gone."""

import io
import os
import shutil
import sys
from typing import TextIO

from repair.output.terminal import WIDTH, Pen


def prepare() -> None:
    # The next socket would take the number of a closed stream, and be sent whatever is printed. So /dev/null gets it.
    # Stdout is read-only, so that a report that nobody can see still fails to be written.
    for name, mode, flags in (("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            number = os.open(os.devnull, flags)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode, errors="backslashreplace", closefd=False))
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
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def width() -> int:
    return shutil.get_terminal_size((WIDTH, 0)).columns


def pen(stream: TextIO) -> Pen:
    return Pen(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")
