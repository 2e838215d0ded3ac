"""What each command shows of a report, in each format."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from repair.model.report import SCHEMA_VERSION, Report
from repair.output import description, markdown, plans, summary, tables, text
from repair.output.terminal import Pen


class View(NamedTuple):
    text: Callable[[Report, Pen, int], str]
    table: Callable[[Report], tables.Table]
    #: The blocks of Markdown. It is given the marks of a heading.
    markdown: Callable[[Report, str], Iterable[str]]
    closing: Callable[[Report], list[summary.Line]]
    #: One row for each cluster of a fleet.
    clusters: Callable[[Sequence[Report]], tables.Table] = tables.clusters
    fleet_closing: Callable[[Sequence[Report]], list[summary.Line]] = summary.fleet_closing
    #: Whether a cluster of a fleet needs more than its row.
    has_more: Callable[[Report], bool] = lambda report: True


FINDINGS = View(
    text.render,
    tables.findings,
    markdown.each_finding,
    summary.closing,
    has_more=lambda report: summary.result(report) != "ok" or bool(summary.failing_plans(report)),
)
OPERATORS = View(text.status, tables.operators, markdown.operators, summary.status_closing)
WAIT = OPERATORS._replace(text=text.waited)
PLANS = View(
    plans.render, plans.table, plans.blocks, plans.closing, plans.clusters, plans.fleet_closing, plans.has_more
)
DESCRIPTION = View(description.render, description.table, description.blocks, description.closing)


def one(report: Report, view: View, output: str, pen: Pen, width: int) -> str:
    if output == "json":
        return report.to_json() + "\n"
    if output == "markdown":
        return markdown.joined(["## olm-repair", *_markdown(report, view, "###")])
    return _rows(view.table(report), pen) if output == "table" else view.text(report, pen, width)


def fleet(reports: Sequence[Report], view: View, output: str, pen: Pen, width: int) -> str:
    """One row for each cluster, then each cluster of which there is more to say."""
    if output == "json":
        clusters = [each.to_dict() for each in reports]
        return json.dumps({"schemaVersion": SCHEMA_VERSION, "clusters": clusters}, indent=2) + "\n"
    if output == "table":
        return _rows(tables.across(reports, view.table), pen)
    if output == "text" and view is OPERATORS:
        return text.fleet_status(reports, pen, width)
    rows, closing = view.clusters(reports), view.fleet_closing(reports)
    if output == "markdown":
        blocks = ["## olm-repair", markdown.table(rows), *markdown.closing(closing)]
        for report in filter(view.has_more, reports):
            blocks += [f"### {markdown.escaped(report.context or '')}", *_markdown(report, view, "####")]
        return markdown.joined(blocks)
    lines = [tables.aligned(rows, pen)]
    for report in filter(view.has_more, reports):
        lines += [[pen(f"=== {report.context} ===", "bold")], [view.text(report, pen, width).rstrip("\n")]]
    return text.joined(*lines, [pen("=== All clusters ===", "bold")], text.closing(closing, pen))


def _markdown(report: Report, view: View, heading: str) -> Iterable[str]:
    return markdown.cluster(report, heading, view.closing(report), view.markdown(report, heading))


def _rows(table: tables.Table, pen: Pen) -> str:
    return "".join(f"{line}\n" for line in tables.aligned(table, pen))
