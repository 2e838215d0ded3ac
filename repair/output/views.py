"""What each command shows of a report, in each format."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from repair.model.report import SCHEMA_VERSION, Outcome, Report, Waited
from repair.model.words import counted
from repair.output import description, findings, markdown, plans, summary, tables, text
from repair.output.blocks import Block, Entry, Line, Table
from repair.output.terminal import PLAIN, WIDTH, Pen


class View(NamedTuple):
    """Each takes the report of its command."""

    blocks: Callable[[Any, Pen], list[Block]]
    #: The verdict and the counts.
    closing: Callable[[Any], list[Line]]
    table: Callable[[Report], Table]


def _findings(report: Report, pen: Pen) -> list[Block]:
    outages = [Line(each.message, "red") for each in report.errors if each.verb == "outage"]
    return [outages, *findings.entries(report, pen), *summary.gaps(report)]


def _operators(report: Report, pen: Pen) -> list[Block]:
    return [tables.operators(report), summary.brief_gaps(report)]


def _waited(report: Waited, pen: Pen) -> list[Block]:
    return [*findings.entries(report, pen), list(summary.errors(report))] if report.unmet else []


def _verdict(report: Waited) -> list[Line]:
    return [Line(report.verdict, "red" if report.unmet else "green")]


FINDINGS = View(_findings, summary.closing, tables.findings)
OPERATORS = View(_operators, summary.status_closing, tables.operators)
WAIT = View(_waited, _verdict, tables.operators)
PLANS = View(plans.blocks, plans.closing, plans.plan_table)
PATHS = View(plans.blocks, plans.closing, plans.path_table)
DESCRIPTION = View(description.blocks, description.closing, description.table)
#: By what a report has `judged`.
USUAL = {"operators": FINDINGS, "plans": PLANS, "paths": PATHS}


def one(report: Report, view: View, output: str = "text", pen: Pen = PLAIN, width: int = WIDTH) -> str:
    if output == "json":
        return report.to_json() + "\n"
    if output == "table":
        return _rows(view.table(report), pen)
    if output == "markdown":
        return "\n\n".join(["## olm-repair", *_markdown(report, view, "###")]) + "\n"
    return text.page([*view.blocks(report, pen), view.closing(report)], pen, width)


def fleet(reports: Sequence[Report], view: View, output: str, pen: Pen, width: int) -> str:
    """One row for each cluster, then each cluster of which there is more to say."""
    if output == "json":
        clusters = [each.to_dict() for each in reports]
        return json.dumps({"schemaVersion": SCHEMA_VERSION, "clusters": clusters}, indent=2) + "\n"
    if output == "table":
        return _rows(tables.across(reports, view.table), pen)
    rows, closing = tables.clusters(reports), summary.fleet_closing(reports)
    more = [each for each in reports if view is OPERATORS or _has_more(each)]
    if output == "markdown":
        paragraphs = ["## olm-repair", *markdown.paragraphs([rows, closing], "###")]
        for report in more:
            paragraphs += [f"### {markdown.escaped(report.context or '')}", *_markdown(report, view, "####")]
        return "\n\n".join(paragraphs) + "\n"
    blocks: list[Block] = [tables.across(reports, view.table) if view is OPERATORS else rows]
    for report in more:
        own: list[Block] = [*view.blocks(report, pen), view.closing(report)]
        if view is OPERATORS:
            own = [summary.brief_gaps(report), summary.failing_plans(report)]
        if any(own):
            blocks += [[Line(f"=== {report.context} ===", "bold")], *own]
    return text.page([*blocks, [Line("=== All clusters ===", "bold")], closing], pen, width)


def prompt(plan: Report, pen: Pen, width: int = WIDTH) -> str:
    """What a person is asked to agree to comes last, and without the commands, which can fill a screen."""
    planned = [replace(each, commands=[]) for each in plan.findings if each.outcome == Outcome.PLANNED]
    left = [Entry(it.outcome.upper(), findings.title(it)) for it in plan.findings if it.outcome != Outcome.PLANNED]
    blocks = [summary.brief_gaps(plan), left, *([findings.entry(each, plan, pen)] for each in planned)]
    asked = pen(f"Make {counted(len(planned), 'repair')} on {plan.cluster}?", "bold")
    return f"{text.page(blocks, pen, width)}\n{asked} [y/N] "


def _has_more(report: Report) -> bool:
    return bool(summary.result(report) != "ok" or report.verdicts or summary.failing_plans(report))


def _markdown(report: Report, view: View, heading: str) -> Iterator[str]:
    """The verdict and an overview come first, since a ticket is read from the top."""
    where = f"Context {report.context}, server {report.cluster}" if report.context else report.cluster or "Saved files"
    yield markdown.escaped(f"{where}, as of {report.now:%Y-%m-%d %H:%M} UTC.")
    table = view.table(report)
    overview = [table] if len(table.rows) > 1 and view is not OPERATORS else []
    yield from markdown.paragraphs([view.closing(report), *overview, *view.blocks(report, PLAIN)], heading)


def _rows(table: Table, pen: Pen) -> str:
    return "".join(f"{line}\n" for line in tables.aligned(table, pen))
