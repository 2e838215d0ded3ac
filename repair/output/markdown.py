"""The report for a ticket or a CI summary, in GitHub's Markdown."""

import re
from collections.abc import Iterator, Sequence

from repair.model.report import Finding, Report
from repair.output import findings, summary, tables
from repair.output.terminal import Pen, printable

_WORD_OR_SIGN = re.compile(r"[\w.:/@#%+=?-]+|.")
#: A renderer turns these into links, mentions, references or emoji even when they are escaped, but never in code.
_ACTIVE = re.compile(r"[@#]|://|www\.|:[\w+-]+:", re.IGNORECASE)
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;"} | {sign: f"\\{sign}" for sign in "\\*_[]|~$!{}"}
)
_STARTS_A_BLOCK = re.compile(r"\A(\d+(?=[.)](?: |\Z))|(?=[-+=]))")


def render(report: Report, *, operators: bool = False) -> str:
    return _joined(["## olm-repair", *_cluster(report, "###", operators)])


def fleet(reports: Sequence[Report], *, operators: bool) -> str:
    blocks = ["## olm-repair", _table(tables.clusters(reports)), *_closing(summary.fleet_closing(reports))]
    for report in reports:
        if operators or summary.result(report) != "ok":
            blocks += [f"### {escaped(report.context or '')}", *_cluster(report, "####", operators)]
    return _joined(blocks)


def escaped(text: str) -> str:
    """Text from a cluster must not become a link, an image, HTML, a mention or a new cell."""
    parts = _WORD_OR_SIGN.findall(printable(text).strip())
    safe = "".join(f"`{part}`" if _ACTIVE.search(part) else part.translate(_ESCAPES) for part in parts)
    return _STARTS_A_BLOCK.sub(r"\1\\", safe)


def _cluster(report: Report, heading: str, operators: bool) -> Iterator[str]:
    """The verdict comes first, since a ticket is read from the top."""
    where = f"Context {report.context}, server {report.cluster}" if report.context else report.cluster or "Saved files"
    yield escaped(f"{where}, as of {report.now:%Y-%m-%d %H:%M} UTC.")
    yield from _closing(summary.status_closing(report) if operators else summary.closing(report))
    if operators:
        yield _table(tables.operators(report))
    else:
        yield _table(tables.findings(report)) if len(report.findings) > 1 else ""
        for each in findings.in_order(report):
            yield from _finding(each, report, heading)
    if report.unchecked:
        yield f"{heading} Not checked"
        yield _bullets([f"{reason}: {codes}" for reason, codes in summary.unchecked(report)])
    if report.collect:
        yield from (summary.COLLECT, _fenced([printable(report.collect)]))
    if report.errors:
        yield from (f"{heading} Errors", _bullets(list(summary.errors(report))))


def _finding(finding: Finding, report: Report, heading: str) -> Iterator[str]:
    age = findings.age(finding, report)
    yield f"{heading} {escaped(f'{finding.code}: {findings.subject(finding)}')}"
    yield f"**Outcome:** {findings.outcome(finding)}" + (f". The fault is {age} old." if age else "")
    for label, lines, verbatim in findings.sections(finding, Pen(colour=False)):
        if verbatim or len(lines) > 1:
            yield from (f"**{label}:**", _fenced(lines) if verbatim else _bullets(lines))
        else:
            yield f"**{label}:** {escaped(lines[0])}"


def _closing(lines: list[summary.Line]) -> list[str]:
    return [f"**{escaped(line.text)}**" for line in lines]


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _fenced(lines: list[str]) -> str:
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}\n{body}\n{fence}"


def _table(table: tables.Table) -> str:
    if not table.rows:
        return ""
    header = [name.capitalize() for name in table.header]
    rows = [header, ["---"] * len(header), *([escaped(cell or "") for cell in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
