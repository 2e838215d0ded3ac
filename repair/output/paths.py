"""The verdicts of `preflight --catalog`. What they share with those on plans is in `plans`."""

from repair.model.report import Report, UpgradePath, Verdict
from repair.output import plans, summary, tables, text
from repair.output.summary import Line
from repair.output.terminal import WIDTH, Pen
from repair.output.views import PLANS

_ONLY = "A pass says only that OLM finds the way, and not that each hop installs. Run preflight on each hop's plan."


def render(report: Report, pen: Pen, width: int = WIDTH) -> str:
    paths = plans.worst_first(report.paths)
    reasons = [plans.lines(each, pen, width) for each in paths if each.verdict != Verdict.PASSES]
    passing = [_one_line(each, pen) for each in paths if each.verdict == Verdict.PASSES]
    return text.joined(*reasons, passing, *text.gaps(report, pen, width), text.closing(_closing(report), pen))


def _one_line(path: UpgradePath, pen: Pen) -> str:
    notes = "".join(f"; {each.brief}" for each in path.warnings)
    return f"{pen(path.verdict.upper(), tables.style(path.verdict))}  {pen(path.title)}{pen(notes, 'yellow')}"


def _table(report: Report) -> tables.Table:
    rows = [
        [each.namespace, each.subscription, each.from_, "".join(each.hops[-1:]), *plans.cells(each)]
        for each in plans.worst_first(report.paths)
    ]
    return tables.Table(["NAMESPACE", "SUBSCRIPTION", "FROM", "TO", "VERDICT", "WARNINGS", "CAUSE"], rows)


def _closing(report: Report) -> list[Line]:
    lines = [Line(_ONLY)] * any(each.verdict == Verdict.PASSES for each in report.paths)
    if report.paths or summary.incomplete(report):
        return lines + plans.closing(report)
    return [Line("No installed Subscription uses a given catalog.")]


VIEW = PLANS._replace(text=render, table=_table, closing=_closing)
