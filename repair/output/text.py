"""The report for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from repair.model.report import Finding, Outcome, Report
from repair.model.words import counted
from repair.output import findings, summary, tables
from repair.output.terminal import WIDTH, Pen, printable

_LABEL = 12


def render(report: Report, pen: Pen, width: int = WIDTH) -> str:
    blocks = [_finding(each, report, pen, width) for each in findings.in_order(report)]
    return _joined(*blocks, *_gaps(report, pen, width), _closing(summary.closing(report), pen))


def question(plan: Report, pen: Pen, width: int = WIDTH) -> str:
    """What a person is asked to agree to comes last, and without the commands, which can fill a screen."""
    planned = [replace(each, commands=[]) for each in plan.findings if each.outcome == Outcome.PLANNED]
    left = [
        f"{pen(each.outcome.upper(), tables.style(each.outcome))}  {pen(f'{each.code}  {findings.subject(each)}')}"
        for each in plan.findings
        if each.outcome != Outcome.PLANNED
    ]
    blocks = [_finding(each, plan, pen, width) for each in planned]
    asked = pen(f"Make {counted(len(planned), 'repair')} on {plan.cluster}?", "bold")
    return _joined(*_gaps(plan, pen, None), left, *blocks) + f"\n{asked} [y/N] "


def status(report: Report, pen: Pen) -> str:
    table = tables.aligned(tables.operators(report), pen)
    return _joined(table, *_gaps(report, pen, None), _closing(summary.status_closing(report), pen))


def waited(report: Report, verdict: str, reached: bool, pen: Pen, width: int) -> str:
    """The verdict comes last, where a pipeline's log ends."""
    if reached:
        return _joined([pen(verdict, "green")])
    blocks = [_finding(each, report, pen, width) for each in findings.in_order(report)]
    return _joined(*blocks, _gaps(report, pen, None)[1], [pen(verdict, "red")])


def fleet(reports: Sequence[Report], pen: Pen, width: int, *, operators: bool) -> str:
    """One row for each cluster, then each cluster of which there is more to say."""
    blocks: list[Iterable[str]] = [tables.aligned(tables.clusters(reports), pen)]
    for report in reports:
        if operators or summary.result(report) != "ok":
            body = status(report, pen) if operators else render(report, pen, width)
            blocks += [[pen(f"=== {report.context} ===", "bold")], [body.rstrip("\n")]]
    return _joined(*blocks, [pen("=== All clusters ===", "bold")], _closing(summary.fleet_closing(reports), pen))


def _joined(*blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"


def _finding(finding: Finding, report: Report, pen: Pen, width: int) -> Iterator[str]:
    outcome, age = findings.outcome(finding), findings.age(finding, report)
    heading = [pen(outcome.upper(), tables.style(outcome)), pen(finding.code, "bold"), pen(findings.subject(finding))]
    yield "  ".join([*heading, pen(f"for {age}", "dim")] if age else heading)
    for label, lines, verbatim in findings.sections(finding, pen):
        shown = lines if verbatim else [line for each in lines for line in _wrapped(each, width - _LABEL)]
        for index, line in enumerate(shown):
            yield pen(f"  {label if index == 0 else ''}".ljust(_LABEL), "dim") + line


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(
        printable(text), max(width, 40), subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )


def _gaps(report: Report, pen: Pen, width: int | None) -> tuple[list[str], list[str]]:
    """What was not checked, and the errors. With no `width`, only the reasons are given, and not the codes."""
    unchecked, errors = [], {each.message for each in report.errors}
    for reason, codes in summary.unchecked(report):
        if width is None and reason in errors:
            continue
        unchecked.append(f"{pen('NOT CHECKED', 'yellow')}  {pen(reason)}")
        unchecked += [pen(f"  {line.strip()}", "dim") for line in _wrapped(codes, width - 2)] if width else []
    if report.collect and width:
        unchecked += [summary.COLLECT, pen(f"  {report.collect}")]
    return unchecked, [f"{pen('ERROR', 'red')}  {pen(each)}" for each in summary.errors(report)]


def _closing(lines: list[summary.Line], pen: Pen) -> list[str]:
    return [pen(*line) for line in lines]
