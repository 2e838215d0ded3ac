"""What a pipeline or a test may refuse to pass."""

from enum import StrEnum

from repair.model.report import Outcome, Report, State, Verdict


class Gate(StrEnum):
    FINDINGS = "findings"
    WAITING = "waiting"
    UNCHECKED = "unchecked"

    def stops(self, report: Report) -> bool:
        if self is Gate.FINDINGS:
            return bool(report.not_judged) or any(each.needs_attention for each in report.findings)
        if self is Gate.UNCHECKED:
            return bool(report.unchecked or report.not_judged)
        # An install that is under way has no finding yet, and may still fail.
        under_way = any(each.state == State.PROGRESSING for each in report.operators)
        return under_way or any(each.outcome == Outcome.WAITING and not each.opted_out for each in report.findings)

    def stops_approval(self, report: Report) -> bool:
        """For `preflight`. A scan lists plans too, but they do not change its exit status."""
        verdicts = {
            Gate.FINDINGS: [Verdict.FAILS, Verdict.UNKNOWN],
            Gate.UNCHECKED: [Verdict.UNKNOWN],
            Gate.WAITING: list(Verdict),
        }
        return self.stops(report) or any(each.verdict in verdicts[self] for each in report.verdicts)
