"""One operator on one screen."""

from repair.health.description import DescribedLink, Description, Mark
from repair.model.report import Report
from repair.model.times import brief
from repair.model.words import shortened
from repair.output import findings, plans, summary, tables
from repair.output.blocks import Block, Entry, Line, Section, Table
from repair.output.terminal import Pen

#: A resolver's message can fill a screen by itself.
_LONGEST_DETAIL, _LONGEST_EVENT = 300, 150


def blocks(report: Report, pen: Pen) -> list[Block]:
    first = next((each for each in _chain(report) if each.mark == Mark.BROKEN), None)
    links: list[Entry | Line] = [_link(each, each is first) for each in _chain(report)]
    if first is None and any(each.blocking for each in report.findings):
        links.append(Line("None of these is broken. What holds it up is in the findings below.", "bold"))
    verdicts = ([plans.entry(each)] for each in report.plans)
    return [links, _events(report), *verdicts, *findings.entries(report, pen), list(summary.errors(report))]


def table(report: Report) -> Table:
    rows = [[each.mark, each.kind, each.namespace, each.name, each.summary] for each in _chain(report)]
    return Table(["STATE", "KIND", "NAMESPACE", "NAME", "SUMMARY"], rows)


def closing(report: Report) -> list[Line]:
    lines = [
        Line(f"{each.text} The status command gives the reasons.", "yellow") for each in summary.incomplete(report)
    ]
    for each in report.operators:
        who = " ".join(filter(None, [each.name, each.version]))
        cause = f": {each.cause}" if each.cause else ""
        lines.append(Line(f"{who} in {each.namespace} is {each.state}{cause}", tables.style(each.state)))
    return lines


def _chain(report: Report) -> list[DescribedLink]:
    """A run that did not reach the cluster has no chain."""
    return report.chain if isinstance(report, Description) else []


def _link(link: DescribedLink, is_first: bool) -> Entry:
    mark = link.mark.upper() if link.mark == Mark.BROKEN else link.mark
    elsewhere = f"{link.namespace}/" if link.kind == "CatalogSource" and link.name else ""
    title = f"{link.kind} {elsewhere}{link.name or ''}".strip()
    return Entry(
        mark.ljust(len(Mark.AFFECTED)),
        f"{title}: {link.summary}",
        [Section("", [shortened(each, _LONGEST_DETAIL) for each in link.details])] if link.details else [],
        "<- the first broken link" * is_first,
    )


def _events(report: Report) -> Table:
    rows: list[list[str | None]] = [
        [
            brief(report.now - each.time),
            f"{each.kind}/{each.name}",
            each.reason,
            str(each.count),
            shortened(each.message, _LONGEST_EVENT),
        ]
        for each in (report.events if isinstance(report, Description) else ())
    ]
    return Table(["AGE", "OBJECT", "WARNING EVENT", "COUNT", "MESSAGE"], rows)
