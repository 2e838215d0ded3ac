"""What every run ends with: its report on stdout, and the exit status."""

import sys
from collections.abc import Callable

from repair.cli import question, streams
from repair.cli.console import Console
from repair.cli.options import Options
from repair.model.gates import Gate
from repair.model.report import Report
from repair.output import summary, views


def run(
    options: Options,
    work: Callable[[Console], Report | list[Report]],
    view: views.View = views.FINDINGS,
    stops: Callable[[Gate, Report], bool] = Gate.stops,
) -> int:
    """A list is a fleet's."""
    console = Console(options.log_format, asks=not options.yes and question.has_terminal())
    try:
        result = work(console)
    finally:
        console.clear()
    reports = result if isinstance(result, list) else [result]
    for report in reports:
        _log_what_is_not_shown(report, options, console, view)
    show(result, view, options)
    if any(report.errors for report in reports):
        return 1
    gates = {*map(Gate, options.fail_on), *([Gate.FINDINGS] if options.fail_on_findings else [])}
    return 3 if any(stops(gate, report) for report in reports for gate in gates) else 0


def _log_what_is_not_shown(report: Report, options: Options, console: Console, view: views.View) -> None:
    where = f"{report.context}: " if options.contexts else ""
    # At a terminal, the text report is about to say the same.
    if options.output != "text" or not sys.stdout.isatty():
        for message in dict.fromkeys(error.message for error in report.errors):
            console.error(where + message)
    # A table holds only its rows, and an empty one must not pass for a healthy cluster.
    if options.output == "table":
        for reason, _ in summary.unchecked(report):
            console.warn(f"{where}not checked: {reason}")
        for line in view.closing(report):
            console.info(where + line.text)


def show(result: Report | list[Report], view: views.View, options: Options) -> None:
    how = (view, options.output, streams.pen(sys.stdout), streams.width())
    sys.stdout.write(views.fleet(result, *how) if isinstance(result, list) else views.one(result, *how))
