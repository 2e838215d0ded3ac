"""The verdicts of `preflight`: on the InstallPlans that await approval, or on upgrade paths."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from repair.model.cause import Cause
from repair.model.report import Preflight, Report, UpgradePath, Verdict
from repair.output import summary
from repair.output.blocks import Block, Entry, Line, Section, Table
from repair.output.terminal import Pen

_J = TypeVar("_J", bound=Preflight | UpgradePath)
_ONLY = "A pass says only that OLM finds the way, and not that each hop installs. Run preflight on each hop's plan."
_NONE = {"plans": "No InstallPlan awaits approval.", "paths": "No installed Subscription uses a given catalog."}


def blocks(report: Report, pen: Pen) -> list[Block]:
    """Most upgrade paths pass, so each of those gets one line."""
    others: list[Preflight | UpgradePath] = [
        *report.plans,
        *(each for each in report.paths if each.verdict != Verdict.PASSES),
    ]
    passing = [
        Entry("PASSES", "; ".join([path.title, *(each.brief for each in path.warnings)]))
        for path in report.paths
        if path.verdict == Verdict.PASSES
    ]
    return [*([entry(each)] for each in _worst_first(others)), passing, *summary.gaps(report)]


def entry(judged: Preflight | UpgradePath) -> Entry:
    return Entry(judged.verdict.upper(), judged.title, list(_sections(judged)))


def plan_table(report: Report) -> Table:
    rows = [[each.namespace, each.name, ",".join(each.csvs), *_cells(each)] for each in _worst_first(report.plans)]
    return Table(["NAMESPACE", "PLAN", "CSVS", "VERDICT", "WARNINGS", "CAUSE"], rows)


def path_table(report: Report) -> Table:
    rows = [
        [each.namespace, each.subscription, each.from_, "".join(each.hops[-1:]), *_cells(each)]
        for each in _worst_first(report.paths)
    ]
    return Table(["NAMESPACE", "SUBSCRIPTION", "FROM", "TO", "VERDICT", "WARNINGS", "CAUSE"], rows)


def closing(report: Report) -> list[Line]:
    caveat = [Line(_ONLY)] * any(each.verdict == Verdict.PASSES for each in report.paths)
    return [*caveat, *summary.incomplete(report), *summary.totals([report])] or [Line(_NONE[report.judged])]


def _worst_first(judged: Sequence[_J]) -> list[_J]:
    return sorted(judged, key=lambda each: list(Verdict).index(Verdict(each.verdict)))


def _cells(judged: Preflight | UpgradePath) -> list[str | None]:
    """The verdict, the warnings and the cause."""
    cause = " ".join(dict.fromkeys(each.summary for each in judged.blockers)) or "; ".join(judged.unknown)
    return [judged.verdict, ",".join(dict.fromkeys(each.code for each in judged.warnings)), cause]


def _sections(judged: Preflight | UpgradePath) -> Iterator[Section]:
    for each in judged.blockers:
        yield from (Section("Blocker", _with_evidence(each)), Section("To do", [each.advice]))
    yield Section("Unknown", judged.unknown)
    for each in judged.warnings:
        yield Section("Warning", [*_with_evidence(each), *filter(None, [each.advice])])


def _with_evidence(cause: Cause) -> list[str]:
    return [f"{cause.summary} ({cause.code})", *cause.evidence]
