"""`--contexts`: a dry run of many clusters, several at a time."""

import gc
import os
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from fnmatch import fnmatchcase
from functools import partial

from repair.bad_input import BadInput
from repair.cli import online
from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.signals import stopping_on_signals
from repair.engine.observer import Observer
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Aborted
from repair.gateway import kubeconfig
from repair.gateway.budget import Budget
from repair.gateway.transport import in_background
from repair.model.report import Error, Report, run_error
from repair.model.words import counted, some
from repair.output import summary

_AT_ONCE = 8
#: A cluster that gives no answer for this many seconds gives up its place and goes on, so that it holds up no other.
_TURN = 5.0
_TICK = 0.1


class _Cluster(Observer):
    """One that is being read, in the background. Its warnings name it, and the fleet shows its own progress."""

    def __init__(self, inspect: Callable[[Scan], Report], options: Options, console: Console, stop: str) -> None:
        self._options, self._console = options, console
        self._progress, self._moved = "", time.monotonic()
        self.budget = Budget(options.timeout.total_seconds())
        if stop:
            self.budget.stop(stop)
        self.report = in_background(partial(_read_one, inspect, options, self, self.budget))

    def progress(self, message: str) -> None:
        if message != self._progress:
            self._progress, self._moved = message, time.monotonic()

    @property
    def is_answering(self) -> bool:
        return time.monotonic() - self._moved < _TURN

    def warn(self, message: str) -> None:
        self._console.warn(f"{self._options.context}: {message}")


def read(inspect: Callable[[Scan], Report], options: Options, console: Console) -> list[Report]:
    """Sorted by context. Each cluster has the whole `--timeout`, from when it starts."""
    names = _matching(options)
    console.info(f"Reading {counted(len(names), 'context')}, changing nothing: {some(names)}")
    queue, stops = names[::-1], list[str]()
    running: dict[str, _Cluster] = {}
    done: dict[str, Report] = {}
    # The modules need not be searched for garbage after each cluster.
    gc.freeze()
    with stopping_on_signals(stops.append):
        while queue or running:
            while queue and (stops or sum(each.is_answering for each in running.values()) < _AT_ONCE):
                name = queue.pop()
                running[name] = _Cluster(
                    inspect, options.model_copy(update={"context": name}), console, "".join(stops[:1])
                )
            console.progress(f"{len(done)} of {len(names)} clusters done; reading {some(list(running))}")
            wait([each.report for each in running.values()], _TICK, FIRST_COMPLETED)
            for name, started in list(running.items()):
                if started.report.done():
                    done[name] = running.pop(name).report.result()
                    # Only its report is kept. Its objects and connections are in cycles, and would stay for long.
                    gc.collect()
                    console.info(f"[{len(done)}/{len(names)}] {name}: {summary.result(done[name])}", context=name)
                elif stops:
                    started.budget.stop(stops[0])
    return [done[name] for name in names]


def _matching(options: Options) -> list[str]:
    known = kubeconfig.context_names(kubeconfig.files(options.kubeconfig, os.environ))
    matches = {glob: {name for name in known if name == glob or fnmatchcase(name, glob)} for glob in options.contexts}
    # A misspelt glob would leave its clusters out, and the rest could pass for the whole fleet.
    if unmatched := [glob for glob in matches if not matches[glob]]:
        raise BadInput(f"--contexts: {unmatched[0]!r} matches no context (there are: {some(known) or 'none'})")
    return sorted(set().union(*matches.values()))


def _read_one(inspect: Callable[[Scan], Report], options: Options, observer: Observer, budget: Budget) -> Report:
    error = run_error(budget.stopped)
    try:
        if not budget.stopped:
            return online.read(inspect, online.connect(options, budget, observer), options)
    except Aborted as aborted:
        return aborted.report
    except BadInput as bad:
        # One broken entry of the kubeconfig must not hide the other clusters.
        error = Error("read", "kubeconfig", None, None, str(bad))
    return online.not_reached(error, options, observer, None, options.context).report
