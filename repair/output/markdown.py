"""The report for a ticket or a CI summary, in GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator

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


def escaped(text: str) -> str:
    """Text from a cluster must not become a link, an image, HTML, a mention or a new cell."""
    parts = _WORD_OR_SIGN.findall(printable(text).strip())
    safe = "".join(f"`{part}`" if _ACTIVE.search(part) else part.translate(_ESCAPES) for part in parts)
    return _STARTS_A_BLOCK.sub(r"\1\\", safe)


def cluster(report: Report, heading: str, verdict: list[summary.Line], body: Iterable[str]) -> Iterator[str]:
    """The verdict comes first, since a ticket is read from the top."""
    where = f"Context {report.context}, server {report.cluster}" if report.context else report.cluster or "Saved files"
    yield escaped(f"{where}, as of {report.now:%Y-%m-%d %H:%M} UTC.")
    yield from closing(verdict)
    yield from body
    if report.unchecked:
        yield f"{heading} Not checked"
        yield _bullets([f"{reason}: {codes}" for reason, codes in summary.unchecked(report)])
    if report.collect:
        yield from (summary.COLLECT, _fenced([printable(report.collect)]))
    if report.errors:
        yield from (f"{heading} Errors", _bullets(list(summary.errors(report))))


def operators(report: Report, heading: str) -> list[str]:
    return [table(tables.operators(report))]


def each_finding(report: Report, heading: str) -> Iterator[str]:
    yield table(tables.findings(report)) if len(report.findings) > 1 else ""
    for each in findings.in_order(report):
        yield from _finding(each, report, heading)


def _finding(finding: Finding, report: Report, heading: str) -> Iterator[str]:
    age = findings.age(finding, report)
    yield f"{heading} {escaped(f'{finding.code}: {findings.subject(finding)}')}"
    yield f"**Outcome:** {findings.outcome(finding)}" + (f". The fault is {age} old." if age else "")
    yield from labelled(findings.sections(finding, report, Pen(colour=False)))


def labelled(sections: Iterable[findings.Section]) -> Iterator[str]:
    for label, lines, verbatim in sections:
        if verbatim or len(lines) > 1:
            yield from (f"**{label}:**", _fenced(lines) if verbatim else _bullets(lines))
        elif any(lines):
            yield f"**{label}:** {escaped(lines[0])}"


def closing(lines: list[summary.Line]) -> list[str]:
    return [f"**{escaped(line.text)}**" for line in lines]


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _fenced(lines: list[str]) -> str:
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}\n{body}\n{fence}"


def table(given: tables.Table) -> str:
    if not given.rows:
        return ""
    header = [name.capitalize() for name in given.header]
    rows = [header, ["---"] * len(header), *([escaped(cell or "") for cell in row] for row in given.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def joined(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
