"""Opens what the flags name: saved files, one cluster, or many.

Each imports its own reader, since the Kubernetes client takes longer to import than `--from` takes to run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.signals import stopping_on_signals
from repair.engine.scanning.scan import Scan
from repair.gateway.budget import Budget
from repair.model.report import Report

if TYPE_CHECKING:
    from repair.engine.access import Connection


def read(inspect: Callable[[Scan], Report], options: Options, console: Console) -> Report | list[Report]:
    """For a command that only reads. With `--contexts`, there is a report for each cluster."""
    if options.sources:
        from repair.cli import saved

        with saved.opened(options, console) as scan:
            return inspect(scan)
    from repair.cli import fleet, online

    if options.contexts:
        return fleet.read(inspect, options, console)
    with cluster(options, console) as to:
        return online.read(inspect, to, options)


@contextmanager
def cluster(options: Options, console: Console) -> Iterator["Connection"]:
    """A signal stops the work in the block through its budget."""
    from repair.cli import online

    budget = Budget(options.timeout.total_seconds())
    console.stopped = lambda: budget.stopped
    to = online.connect(options, budget, console)
    with stopping_on_signals(budget.stop):
        yield to
