"""The command's stderr: the log and the progress line."""

import json
import os
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

from repair.cli import prompt, streams
from repair.engine.observer import Observer
from repair.model.masking import masked
from repair.model.report import Report
from repair.model.times import stamp
from repair.output.terminal import printable

_QUIET_START = 0.5
_REDRAW = 0.1


class Console(Observer):
    def __init__(self, log_format: str, asks: bool) -> None:
        self._format = log_format
        self.asks = asks
        self._live = sys.stderr.isatty() and log_format == "text" and os.environ.get("TERM") != "dumb"
        self._dated = not sys.stderr.isatty()
        self._next_draw = time.monotonic() + _QUIET_START
        self._drawn = False
        self._pen = streams.pen(sys.stderr)
        #: Why the run was told to stop, if it was. That ends the confirmation prompt.
        self.stopped: Callable[[], str] = str

    def info(self, message: str, **fields: object) -> None:
        self._log("info", message, fields)

    def warn(self, message: str) -> None:
        self._log("warning", message, {})

    def error(self, message: str) -> None:
        self._log("error", message, {})

    def progress(self, message: str) -> None:
        if self._live and time.monotonic() >= self._next_draw:
            self._next_draw, self._drawn = time.monotonic() + _REDRAW, True
            streams.tell(sys.stderr, f"\r\x1b[K{printable(message)[: streams.width() - 4]}...")

    def clear(self) -> None:
        if self._drawn:
            self._drawn = False
            streams.tell(sys.stderr, "\r\x1b[K")

    def confirm(self, plan: Report) -> bool:
        self.clear()
        return not self.asks or prompt.ask(plan, self.stopped)

    def _log(self, level: str, said: str, fields: dict[str, object]) -> None:
        if self._format == "none":
            return
        moment = stamp(datetime.now(UTC), "milliseconds")
        self.clear()
        if self._format == "json":
            own = {"time": moment, "level": level, "message": said}
            line = json.dumps(masked(own | fields | own), default=str)
        else:
            prefix = "" if level == "info" else self._pen(f"{level}: ", "yellow" if level == "warning" else "red")
            line = (f"{moment} " if self._dated else "") + prefix + printable(said)
        streams.tell(sys.stderr, f"{line}\n")
