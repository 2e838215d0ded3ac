"""Findings, operators and clusters, one to a row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from repair.model.report import Operator, Outcome, Report, State, Verdict
from repair.model.words import tally
from repair.output import findings as finding_words
from repair.output import summary
from repair.output.terminal import Pen, printable

_STATE_ORDER = {state.value: index for index, state in enumerate(State)}
_STYLED = ("OUTCOME", "STATE", "RESULT", "VERDICT")
_STYLES = {
    "green": (Outcome.REPAIRED, "approved", State.HEALTHY, Verdict.PASSES, "ok"),
    "cyan": (Outcome.PLANNED, State.PROGRESSING, State.AWAITING_APPROVAL),
    "red": (Outcome.FAILED, State.STUCK, Verdict.FAILS, "error", "broken"),
    "dim": (Outcome.WAITING, State.UNMANAGED),
}


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str | None]]


def style(word: str) -> str:
    return next((name for name, words in _STYLES.items() if word in words), "yellow")


def findings(report: Report) -> Table:
    rows = [
        [
            each.outcome,
            "not-confirmed" if each.unconfirmed else each.reason,
            each.code,
            each.namespace,
            f"{each.kind}/{each.name}",
            finding_words.age(each, report),
            each.summary,
        ]
        for each in finding_words.in_order(report)
    ]
    return Table(["OUTCOME", "REASON", "CODE", "NAMESPACE", "OBJECT", "AGE", "PROBLEM"], rows)


def operators(report: Report) -> Table:
    def worst_first(each: Operator) -> tuple[int, str, str]:
        return _STATE_ORDER[each.state], each.namespace, each.name

    failing = {(each.namespace, each.name): each for each in report.plans if each.verdict == Verdict.FAILS}

    def outlook(each: Operator) -> str:
        # The cause of an operator that waits names its plan.
        plans = (failing.get((each.namespace, word)) for word in each.cause.split())
        return next((f", and would fail: {plan.blockers[0].summary}" for plan in plans if plan), "")

    rows = [
        [each.namespace, each.name, each.version, each.channel, each.state, _cause(each) + outlook(each)]
        for each in sorted(report.operators, key=worst_first)
    ]
    return Table(["NAMESPACE", "OPERATOR", "VERSION", "CHANNEL", "STATE", "CAUSE"], rows)


def _cause(operator: Operator) -> str:
    """With the codes, which are what `explain` takes."""
    codes = ", ".join(each for each in operator.findings if each not in operator.cause)
    return f"{operator.cause} ({codes})" if operator.cause and codes else operator.cause or codes


def clusters(reports: Sequence[Report]) -> Table:
    rows = [
        [
            each.context,
            summary.result(each),
            summary.states([each]),
            tally((finding.outcome for finding in each.findings), Outcome),
            each.cluster,
        ]
        for each in reports
    ]
    return Table(["CONTEXT", "RESULT", "OPERATORS", "FINDINGS", "SERVER"], rows)


def across(reports: Sequence[Report], table: Callable[[Report], Table]) -> Table:
    """One table for a fleet, which has at least one cluster."""
    rows = [[report.context, *row] for report in reports for row in table(report).rows]
    return Table(["CONTEXT", *table(reports[0]).header], rows)


def aligned(table: Table, pen: Pen) -> list[str]:
    """As kubectl prints one. An empty cell is a dash, so that `awk` counts the columns right."""
    if not table.rows:
        return []
    rows = [[printable(cell or "-") for cell in row] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(table.header, *rows, strict=True)]

    def line(cells: list[str], styles: list[str]) -> str:
        padded = [
            pen(cell, how) + " " * (most - len(cell)) for cell, how, most in zip(cells, styles, widths, strict=True)
        ]
        return "  ".join(padded).rstrip()

    lines = [line(table.header, ["bold"] * len(widths))]
    for row in rows:
        lines.append(
            line(row, [style(cell) if name in _STYLED else "" for name, cell in zip(table.header, row, strict=True)])
        )
    return lines
