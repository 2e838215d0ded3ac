"""The verdicts on the InstallPlans that await approval. Those on upgrade paths are shown in the same way."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from repair.model.cause import Cause
from repair.model.report import Preflight, Report, UpgradePath, Verdict
from repair.model.words import counted, tally
from repair.output import markdown, summary, tables, text
from repair.output.findings import Section
from repair.output.summary import Line
from repair.output.terminal import Pen

Judged = Preflight | UpgradePath
_J = TypeVar("_J", bound=Judged)
_WORST_FIRST = (Verdict.FAILS, Verdict.UNKNOWN, Verdict.PASSES)


def render(report: Report, pen: Pen, width: int) -> str:
    shown = [lines(each, pen, width) for each in worst_first(report.plans)]
    return text.joined(*shown, *text.gaps(report, pen, width), text.closing(closing(report), pen))


def lines(plan: Judged, pen: Pen, width: int) -> Iterator[str]:
    yield f"{pen(plan.verdict.upper(), tables.style(plan.verdict))}  {pen(plan.title, 'bold')}"
    yield from text.labelled(_sections(plan), pen, width)


def blocks(report: Report, heading: str) -> Iterator[str]:
    for plan in worst_first(report.verdicts):
        yield f"{heading} {markdown.escaped(f'{plan.verdict}: {plan.title}')}"
        yield from markdown.labelled(_sections(plan))


def table(report: Report) -> tables.Table:
    rows = [[each.namespace, each.name, ",".join(each.csvs), *cells(each)] for each in worst_first(report.plans)]
    return tables.Table(["NAMESPACE", "PLAN", "CSVS", "VERDICT", "WARNINGS", "CAUSE"], rows)


def closing(report: Report) -> list[Line]:
    if incomplete := summary.incomplete(report):
        return [Line(incomplete, "yellow"), *_counts([report])]
    return _counts([report]) or [Line("No InstallPlan awaits approval.")]


def clusters(reports: Sequence[Report]) -> tables.Table:
    rows = [[each.context, _result(each), _verdicts([each]), each.cluster] for each in reports]
    return tables.Table(["CONTEXT", "RESULT", "VERDICTS", "SERVER"], rows)


def fleet_closing(reports: Sequence[Report]) -> list[Line]:
    return [summary.cluster_count(reports, _result), *_counts(reports)]


def has_more(report: Report) -> bool:
    return bool(report.verdicts or summary.incomplete(report))


def _result(report: Report) -> str:
    verdicts = {each.verdict for each in report.verdicts}
    if report.errors or Verdict.FAILS in verdicts:
        return "error" if report.errors else "fails"
    return "incomplete" if summary.incomplete(report) or Verdict.UNKNOWN in verdicts else "ok"


def _verdicts(reports: Sequence[Report]) -> str:
    return tally((each.verdict for report in reports for each in report.verdicts), _WORST_FIRST)


def _counts(reports: Sequence[Report]) -> list[Line]:
    totals = {
        "waiting plan": sum(len(each.plans) for each in reports),
        "upgrade path": sum(len(each.paths) for each in reports),
    }
    return [Line(f"{counted(total, noun)}: {_verdicts(reports)}.", "bold") for noun, total in totals.items() if total]


def worst_first(judged: Sequence[_J]) -> list[_J]:
    return sorted(judged, key=lambda each: _WORST_FIRST.index(Verdict(each.verdict)))


def cells(judged: Judged) -> list[str | None]:
    """The verdict, the warnings and the cause."""
    cause = " ".join(dict.fromkeys(each.summary for each in judged.blockers)) or "; ".join(judged.unknown)
    return [judged.verdict, ",".join(dict.fromkeys(each.code for each in judged.warnings)), cause]


def _sections(plan: Judged) -> Iterator[Section]:
    for each in plan.blockers:
        yield Section("Blocker", _told(each))
        yield Section("To do", [each.advice])
    yield Section("Unknown", plan.unknown)
    for each in plan.warnings:
        yield Section("Warning", [*_told(each), *filter(None, [each.advice])])


def _told(concern: Cause) -> list[str]:
    return [f"{concern.summary} ({concern.code})", *concern.evidence]
