"""What every run ends with: its report on stdout, and the exit status."""

import json
import sys
from collections.abc import Callable

from repair.cli import question, streams
from repair.cli.console import Console
from repair.cli.options import Options
from repair.model.gates import Gate
from repair.model.report import SCHEMA_VERSION, Report
from repair.output import markdown, summary, tables, text


def run(options: Options, work: Callable[[Console], Report | list[Report]], *, operators: bool = False) -> int:
    """A list is a fleet's. With `operators`, people are shown the operators in place of the findings."""
    console = Console(options.log_format, asks=not options.yes and question.has_terminal())
    try:
        result = work(console)
    finally:
        console.clear()
    reports = result if isinstance(result, list) else [result]
    for report in reports:
        _log_what_is_not_shown(report, options, console, operators)
    if isinstance(result, list):
        sys.stdout.write(_fleet(result, options.output, operators))
    else:
        sys.stdout.write(rendered(result, options.output, operators))
    if any(report.errors for report in reports):
        return 1
    gates = {*map(Gate, options.fail_on), *([Gate.FINDINGS] if options.fail_on_findings else [])}
    return 3 if any(gate.stops(report) for report in reports for gate in gates) else 0


def _log_what_is_not_shown(report: Report, options: Options, console: Console, operators: bool) -> None:
    where = f"{report.context}: " if options.contexts else ""
    # At a terminal, the text report is about to say the same.
    if options.output != "text" or not sys.stdout.isatty():
        for message in dict.fromkeys(error.message for error in report.errors):
            console.error(where + message)
    # A table holds only its rows, and an empty one must not pass for a healthy cluster.
    if options.output == "table":
        for reason, _ in summary.unchecked(report):
            console.warn(f"{where}not checked: {reason}")
        for line in summary.status_closing(report) if operators else summary.closing(report):
            console.info(where + line.text)


def rendered(report: Report, output: str, operators: bool) -> str:
    if output == "json":
        return report.to_json() + "\n"
    if output == "markdown":
        return markdown.render(report, operators=operators)
    if output == "table":
        return _rows((tables.operators if operators else tables.findings)(report))
    pen = streams.pen(sys.stdout)
    return text.status(report, pen) if operators else text.render(report, pen, streams.width())


def _fleet(reports: list[Report], output: str, operators: bool) -> str:
    if output == "json":
        clusters = [each.to_dict() for each in reports]
        return json.dumps({"schemaVersion": SCHEMA_VERSION, "clusters": clusters}, indent=2) + "\n"
    if output == "markdown":
        return markdown.fleet(reports, operators=operators)
    if output == "table":
        return _rows(tables.across(reports, tables.operators if operators else tables.findings))
    return text.fleet(reports, streams.pen(sys.stdout), streams.width(), operators=operators)


def _rows(table: tables.Table) -> str:
    return "".join(f"{line}\n" for line in tables.aligned(table, streams.pen(sys.stdout)))
