"""The report for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from repair.model.report import Finding, Outcome, Report, Waited
from repair.model.words import counted
from repair.output import findings, summary, tables
from repair.output.terminal import WIDTH, Pen, wrapped

_LABEL = 12


def render(report: Report, pen: Pen, width: int = WIDTH) -> str:
    blocks = [finding(each, report, pen, width) for each in findings.in_order(report)]
    outages = [pen(each.message, "red") for each in report.errors if each.verb == "outage"]
    return joined(outages, *blocks, *gaps(report, pen, width), closing(summary.closing(report), pen))


def prompt(plan: Report, pen: Pen, width: int = WIDTH) -> str:
    """What a person is asked to agree to comes last, and without the commands, which can fill a screen."""
    planned = [replace(each, commands=[]) for each in plan.findings if each.outcome == Outcome.PLANNED]
    left = [
        f"{pen(each.outcome.upper(), tables.style(each.outcome))}  {pen(f'{each.code}  {findings.subject(each)}')}"
        for each in plan.findings
        if each.outcome != Outcome.PLANNED
    ]
    blocks = [finding(each, plan, pen, width) for each in planned]
    asked = pen(f"Make {counted(len(planned), 'repair')} on {plan.cluster}?", "bold")
    return joined(*gaps(plan, pen, None), left, *blocks) + f"\n{asked} [y/N] "


def status(report: Report, pen: Pen, width: int = WIDTH) -> str:
    table = tables.aligned(tables.operators(report), pen, width)
    return joined(table, *gaps(report, pen, None), closing(summary.status_closing(report), pen))


def fleet_status(reports: Sequence[Report], pen: Pen, width: int) -> str:
    """One table for all clusters, and then what could not be read in each."""
    table = tables.aligned(tables.across(reports, tables.operators), pen, width)
    problems = [
        f"{pen(each.context or '', 'bold')}: {line}"
        for each in reports
        for lines in (*gaps(each, pen, None), closing(summary.failing_plans(each), pen))
        for line in lines
    ]
    return joined(table, problems, closing(summary.fleet_closing(reports), pen))


def waited(report: Report, pen: Pen, width: int) -> str:
    """The verdict comes last, where a pipeline's log ends."""
    assert isinstance(report, Waited)
    if not report.unmet:
        return joined([pen(report.verdict, "green")])
    blocks = [finding(each, report, pen, width) for each in findings.in_order(report)]
    return joined(*blocks, gaps(report, pen, None)[1], [pen(report.verdict, "red")])


def joined(*blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"


def finding(found: Finding, report: Report, pen: Pen, width: int) -> Iterator[str]:
    outcome, age = findings.outcome(found), findings.age(found, report)
    heading = [pen(outcome.upper(), tables.style(outcome)), pen(found.code, "bold"), pen(findings.subject(found))]
    yield "  ".join([*heading, pen(f"for {age}", "dim")] if age else heading)
    yield from labelled(findings.sections(found, report, pen), pen, width)


def labelled(sections: Iterable[findings.Section], pen: Pen, width: int) -> Iterator[str]:
    for label, lines, verbatim in sections:
        shown = lines if verbatim else [line for each in lines for line in wrapped(each, min(width, WIDTH) - _LABEL)]
        for index, line in enumerate(shown):
            yield pen(f"  {label if index == 0 else ''}".ljust(_LABEL), "dim") + line


def gaps(report: Report, pen: Pen, width: int | None) -> tuple[list[str], list[str]]:
    """What was not checked, and the errors. With no `width`, only the reasons are given, and not the codes."""
    unchecked, errors = [], {each.message for each in report.errors}
    for reason, codes in summary.unchecked(report):
        if width is None and reason in errors:
            continue
        unchecked.append(f"{pen('NOT CHECKED', 'yellow')}  {pen(reason)}")
        unchecked += [pen(f"  {line.strip()}", "dim") for line in wrapped(codes, width - 2)] if width else []
    if report.collect and width:
        unchecked += [summary.COLLECT, pen(f"  {report.collect}")]
    return unchecked, [f"{pen('ERROR', 'red')}  {pen(each)}" for each in summary.errors(report)]


def closing(lines: list[summary.Line], pen: Pen) -> list[str]:
    return [pen(*line) for line in lines]
