"""One operator on one screen."""

from collections.abc import Iterator

from repair.health.description import DescribedLink, Description, Mark
from repair.model.report import Report
from repair.model.times import brief
from repair.model.words import shortened
from repair.output import findings, markdown, plans, summary, tables, text
from repair.output.summary import Line
from repair.output.terminal import Pen, wrapped

_MARK = 10
#: A resolver's message can fill a screen by itself.
_LONGEST_DETAIL = 300
_FIRST = "<- the first broken link"


def render(report: Report, pen: Pen, width: int) -> str:
    chain = _chain(report)
    first = next((each for each in chain if each.mark == Mark.BROKEN), None)
    links = [line for each in chain for line in _link(each, each is first, pen, width)]
    if first is None and any(each.blocking for each in report.findings):
        links.append(pen("None of these is broken. What holds it up is in the findings below.", "bold"))
    events = tables.aligned(_events(report, _LONGEST_DETAIL // 2), pen)
    return text.joined(
        links,
        [pen("Warning Events", "bold"), *events] if events else [],
        *(plans.lines(each, pen, width) for each in report.plans),
        *(text.finding(each, report, pen, width) for each in findings.in_order(report)),
        text.gaps(report, pen, None)[1],
        text.closing(closing(report), pen),
    )


def table(report: Report) -> tables.Table:
    rows = [[each.mark, each.kind, each.namespace, each.name, each.summary] for each in _chain(report)]
    return tables.Table(["STATE", "KIND", "NAMESPACE", "NAME", "SUMMARY"], rows)


def blocks(report: Report, heading: str) -> Iterator[str]:
    header, rows = table(report)
    detailed = [[*row, " / ".join(each.details)] for row, each in zip(rows, _chain(report), strict=True)]
    yield markdown.table(tables.Table([*header, "DETAILS"], detailed))
    if events := markdown.table(_events(report, _LONGEST_DETAIL)):
        yield from (f"{heading} Warning Events", events)
    yield from plans.blocks(report, heading)
    yield from markdown.each_finding(report, heading)


def closing(report: Report) -> list[Line]:
    incomplete = [Line(f"{summary.incomplete(report)} For the reasons, run olm-repair status.", "yellow")]
    lines = incomplete if report.operators and summary.incomplete(report) else []
    for each in report.operators:
        who = " ".join(filter(None, [each.name, each.version]))
        cause = f": {each.cause}" if each.cause else ""
        lines.append(Line(f"{who} in {each.namespace} is {each.state}{cause}", tables.style(each.state)))
    return lines


def _chain(report: Report) -> list[DescribedLink]:
    """A run that did not reach the cluster has no chain."""
    return report.chain if isinstance(report, Description) else []


def _link(link: DescribedLink, is_first: bool, pen: Pen, width: int) -> Iterator[str]:
    mark = link.mark.upper() if link.mark == Mark.BROKEN else link.mark
    elsewhere = f"{link.namespace}/" if link.kind == "CatalogSource" and link.name else ""
    title = f"{link.kind} {elsewhere}{link.name or ''}".strip()
    pointer = f"  {pen(_FIRST, 'red')}" if is_first else ""
    yield f"{pen(mark.ljust(_MARK), tables.style(link.mark))}{pen(title, 'bold')}: {pen(link.summary)}{pointer}"
    for detail in link.details:
        yield from (" " * (_MARK + 2) + line for line in wrapped(shortened(detail, _LONGEST_DETAIL), width - _MARK - 2))


def _events(report: Report, longest: int) -> tables.Table:
    rows: list[list[str | None]] = [
        [
            brief(report.now - each.time),
            f"{each.kind}/{each.name}",
            each.reason,
            str(each.count),
            shortened(each.message, longest),
        ]
        for each in (report.events if isinstance(report, Description) else ())
    ]
    return tables.Table(["AGE", "OBJECT", "REASON", "COUNT", "MESSAGE"], rows)
