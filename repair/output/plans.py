"""The verdicts on the InstallPlans that await approval."""

from collections.abc import Iterator, Sequence

from repair.model.cause import Cause
from repair.model.report import Preflight, Report, Verdict
from repair.model.words import counted, some, tally
from repair.output import markdown, summary, tables, text
from repair.output.findings import Section
from repair.output.summary import Line
from repair.output.terminal import Pen

_WORST_FIRST = (Verdict.FAILS, Verdict.UNKNOWN, Verdict.PASSES)


def render(report: Report, pen: Pen, width: int) -> str:
    shown = [lines(each, pen, width) for each in _in_order(report)]
    return text.joined(*shown, *text.gaps(report, pen, width), text.closing(closing(report), pen))


def lines(plan: Preflight, pen: Pen, width: int) -> Iterator[str]:
    yield f"{pen(plan.verdict.upper(), tables.style(plan.verdict))}  {pen(_title(plan), 'bold')}"
    yield from text.labelled(_sections(plan), pen, width)


def blocks(report: Report, heading: str) -> Iterator[str]:
    for plan in _in_order(report):
        yield f"{heading} {markdown.escaped(f'{plan.verdict}: {_title(plan)}')}"
        yield from markdown.labelled(_sections(plan))


def table(report: Report) -> tables.Table:
    rows: list[list[str | None]] = [
        [
            each.namespace,
            each.name,
            ",".join(each.csvs),
            each.verdict,
            ",".join(dict.fromkeys(warning.code for warning in each.warnings)),
            " ".join(dict.fromkeys(blocker.summary for blocker in each.blockers)) or "; ".join(each.unknown),
        ]
        for each in _in_order(report)
    ]
    return tables.Table(["NAMESPACE", "PLAN", "CSVS", "VERDICT", "WARNINGS", "CAUSE"], rows)


def closing(report: Report) -> list[Line]:
    if incomplete := summary.incomplete(report):
        return [Line(incomplete, "yellow"), *_counts([report])]
    return _counts([report]) or [Line("No InstallPlan awaits approval.")]


def clusters(reports: Sequence[Report]) -> tables.Table:
    rows = [[each.context, _result(each), _verdicts([each]), each.cluster] for each in reports]
    return tables.Table(["CONTEXT", "RESULT", "PLANS", "SERVER"], rows)


def fleet_closing(reports: Sequence[Report]) -> list[Line]:
    results = tally(map(_result, reports), ("ok", "incomplete", "fails", "error"))
    return [Line(f"{counted(len(reports), 'cluster')}: {results}.", "bold"), *_counts(reports)]


def has_more(report: Report) -> bool:
    return bool(report.plans or summary.incomplete(report))


def _result(report: Report) -> str:
    verdicts = {each.verdict for each in report.plans}
    if report.errors or Verdict.FAILS in verdicts:
        return "error" if report.errors else "fails"
    return "incomplete" if summary.incomplete(report) or Verdict.UNKNOWN in verdicts else "ok"


def _verdicts(reports: Sequence[Report]) -> str:
    return tally((each.verdict for report in reports for each in report.plans), _WORST_FIRST)


def _counts(reports: Sequence[Report]) -> list[Line]:
    total = sum(len(each.plans) for each in reports)
    return [Line(f"{counted(total, 'waiting plan')}: {_verdicts(reports)}.", "bold")] if total else []


def _in_order(report: Report) -> list[Preflight]:
    return sorted(report.plans, key=lambda each: _WORST_FIRST.index(Verdict(each.verdict)))


def _title(plan: Preflight) -> str:
    return f"InstallPlan {plan.namespace}/{plan.name}, for {some(plan.csvs)}"


def _sections(plan: Preflight) -> Iterator[Section]:
    for each in plan.blockers:
        yield Section("Blocker", _told(each))
        yield Section("To do", [each.advice])
    yield Section("Unknown", plan.unknown)
    for each in plan.warnings:
        yield Section("Warning", [*_told(each), *filter(None, [each.advice])])


def _told(concern: Cause) -> list[str]:
    return [f"{concern.summary} ({concern.code})", *concern.evidence]
