"""Findings, operators and clusters, one to a row."""

import sys
import textwrap
from collections.abc import Callable, Sequence
from itertools import zip_longest

from repair.model.report import Operator, Outcome, Report, State, Verdict
from repair.model.words import shortened, tally
from repair.output import findings as finding_words
from repair.output import summary
from repair.output.blocks import Table
from repair.output.terminal import Pen, printable, wrapped

_STATE_ORDER = {state.value: index for index, state in enumerate(State)}
#: A Subscription may have a megabyte in its channel. A longer cell than a column is wide pushes only its own row.
_LONGEST_CELL, _WIDEST_COLUMN = 1000, 63
_STYLED = ("OUTCOME", "STATE", "RESULT", "VERDICT")
_STYLES = {
    "green": (Outcome.REPAIRED, "approved", State.HEALTHY, Verdict.PASSES, "ok"),
    "cyan": (Outcome.PLANNED, State.PROGRESSING, State.AWAITING_APPROVAL),
    "red": (Outcome.FAILED, State.STUCK, Verdict.FAILS, "error", "broken"),
    "dim": (Outcome.WAITING, State.UNMANAGED),
}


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
    failing = {(each.namespace, each.name): each for each in report.plans if each.verdict == Verdict.FAILS}

    def cause(each: Operator) -> str:
        """With the codes, which are what `explain` takes."""
        plan = failing.get((each.namespace, each.plan)) if each.state == State.AWAITING_APPROVAL else None
        outlook = f", and would fail: {plan.blockers[0].summary}" if plan else ""
        codes = f"({', '.join(each.findings)})" if each.findings else ""
        return f"{each.cause}{outlook} {codes}".strip()

    header = ["NAMESPACE", "OPERATOR", "RUNNING", "AVAILABLE", "CHANNEL", "APPROVAL", "PIN", "STATE", "CAUSE"]
    rows = [
        [it.namespace, it.name, it.running, it.available, it.channel, it.approval, it.pin, it.state, cause(it)]
        for it in sorted(report.operators, key=lambda each: (_STATE_ORDER[each.state], each.namespace, each.name))
    ]
    return Table(header, rows, wraps=True)


def clusters(reports: Sequence[Report]) -> Table:
    columns: dict[str, Callable[[Report], str]] = {"VERDICTS": lambda each: summary.verdicts([each])}
    if all(each.judged == "operators" for each in reports):
        columns = {
            "OPERATORS": lambda each: summary.states([each]),
            "FINDINGS": lambda each: tally((finding.outcome for finding in each.findings), Outcome),
        }
    rows = [[it.context, summary.result(it), *(cell(it) for cell in columns.values()), it.cluster] for it in reports]
    return Table(["CONTEXT", "RESULT", *columns, "SERVER"], rows)


def across(reports: Sequence[Report], table: Callable[[Report], Table]) -> Table:
    """One table for a fleet, which has at least one cluster."""
    rows = [[report.context, *row] for report in reports for row in table(report).rows]
    header, _, wraps = table(reports[0])
    return Table(["CONTEXT", *header], rows, wraps)


def aligned(table: Table, pen: Pen, width: int | None = None) -> list[str]:
    """As kubectl prints one. An empty cell is a dash, so that `awk` counts the columns right.

    With a `width`, a long cell goes on in the lines below, and the last column gets lines of its own.
    """
    if not table.rows:
        return []
    header = table.header[:-1] if width else table.header
    rows = [[printable(shortened(cell or "-", _LONGEST_CELL)) for cell in row[: len(header)]] for row in table.rows]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(header, *rows, strict=True)]
    for _ in range(sum(widths) + 2 * len(widths) - 2 - (width or sys.maxsize)):
        # A state is never broken up, and a column stays as wide as its heading.
        spare = [(name not in _STYLED) * (most - len(name)) for name, most in zip(header, widths, strict=True)]
        widths[spare.index(max(spare))] -= max(spare) > 0

    def line(cells: Sequence[str], styles: list[str]) -> str:
        padded = (
            pen(cell, how) + " " * (most - len(cell)) for cell, how, most in zip(cells, styles, widths, strict=True)
        )
        return "  ".join(padded).rstrip()

    lines = [line(header, ["bold"] * len(widths))]
    for row, (*_, last) in zip(rows, table.rows, strict=True):
        styles = [style(cell) if name in _STYLED else "" for name, cell in zip(header, row, strict=True)]
        parts = [
            textwrap.wrap(cell, most) if width and len(cell) > most else [cell]
            for cell, most in zip(row, widths, strict=True)
        ]
        lines += [line(cells, styles) for cells in zip_longest(*parts, fillvalue="")]
        lines += [pen(f"  {each}", "dim") for each in wrapped(last or "", width - 2)] if width else []
    return lines
