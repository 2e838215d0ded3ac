"""What every run ends with: its report on stdout, and the exit status."""

import sys

from repair.cli import streams
from repair.cli.console import Console
from repair.cli.options import Options
from repair.model.report import Report
from repair.output import summary, views


def finish(result: Report | list[Report], view: views.View, options: Options, console: Console) -> int:
    """Prints the report, and gives the exit status. A list is a fleet's."""
    console.clear()
    reports = result if isinstance(result, list) else [result]
    for report in reports:
        _log_what_is_not_shown(report, options, console, view)
    how = (view, options.output, streams.pen(sys.stdout), streams.width())
    sys.stdout.write(views.fleet(result, *how) if isinstance(result, list) else views.one(result, *how))
    if any(report.errors for report in reports):
        return 1
    return 3 if any(gate.stops(report) for report in reports for gate in options.fail_on) else 0


def _log_what_is_not_shown(report: Report, options: Options, console: Console, view: views.View) -> None:
    where = f"{report.context}: " if options.contexts else ""
    # At a terminal, the text report is about to say the same.
    if options.output != "text" or not sys.stdout.isatty():
        for message in dict.fromkeys(error.message for error in report.errors):
            console.error(where + message)
    if report.not_judged and options.fail_on:
        console.warn(f"{where}--fail-on does not pass, since nothing was judged: {report.not_judged}")
    # A table holds only its rows, and an empty one must not pass for a healthy cluster.
    if options.output == "table":
        for entry in summary.unchecked(report):
            console.warn(f"{where}not checked: {entry.title}")
        for line in view.closing(report):
            console.info(where + line.text)
