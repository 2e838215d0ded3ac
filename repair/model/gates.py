"""What a pipeline or a test may refuse to pass."""

from enum import StrEnum

from repair.model.report import Outcome, Report, State, Verdict


class Gate(StrEnum):
    FINDINGS = "findings"
    WAITING = "waiting"
    UNCHECKED = "unchecked"

    def stops(self, report: Report) -> bool:
        """No gate passes a run that has judged nothing."""
        verdicts = {each.verdict for each in report.verdicts}
        reasons = {
            Gate.FINDINGS: [verdicts - {Verdict.PASSES}, *(each.needs_attention for each in report.findings)],
            Gate.UNCHECKED: [Verdict.UNKNOWN in verdicts, report.unchecked],
            Gate.WAITING: [
                verdicts,
                # An install that is under way has no finding yet, and may still fail.
                *(each.state == State.PROGRESSING for each in report.operators),
                *(each.outcome == Outcome.WAITING and not each.opted_out for each in report.findings),
            ],
        }
        return bool(report.not_judged) or any(reasons[self])
