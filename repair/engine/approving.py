"""`approve`: one hop after another, each through the executor, with a wait for the operator between them."""

import time
from dataclasses import dataclass, replace

from repair.engine.access import Connection
from repair.engine.runs import run_on_subscription
from repair.engine.scanning.source import Aborted
from repair.engine.waiting import Sight, one_is_healthy, wait_for
from repair.gateway.budget import TIMED_OUT, Budget
from repair.health.target import Target
from repair.model.olm.subscription import Subscription
from repair.model.report import Error, Finding, Outcome, Reason, Report
from repair.model.snapshot import Snapshot
from repair.repairs.approval import check_for
from repair.repairs.pinned_version import Pin, Stalled, examine_for
from repair.settings import Settings, check_settings

#: For how many seconds OLM is left alone after a write, before its Subscription is touched.
_OLMS_TURN = 30


@dataclass
class _Due:
    """The goal of each wait: the operator has arrived, or there is something to approve or to refuse."""

    name: str
    pin: Pin
    settings: Settings
    touched_at: float = -_OLMS_TURN
    has_arrived: bool = False

    def judge(self, report: Report, snapshot: Snapshot) -> Sight:
        target = Target(self.name, self.settings.namespace[0], (Subscription,))
        sight, sub = one_is_healthy(target, self.pin.limit.text, report, snapshot), target.find(snapshot)
        self.has_arrived = not sight.unmet
        if self.has_arrived or not isinstance(sub, Subscription):
            return replace(sight, unmet="")
        fault = examine_for(self.pin, sub, snapshot, check_settings(self.settings))
        if fault is None or (isinstance(fault.facts, Stalled) and time.monotonic() < self.touched_at + _OLMS_TURN):
            return sight
        return replace(sight, unmet="")


def approve(name: str, pin: Pin, to: Connection, settings: Settings) -> Report:
    """The report has a finding for each write, and for the hop that was refused. It has an error unless it arrived."""
    due, made = _Due(name, pin, settings), list[Finding]()
    if settings.dry_run != "none":
        return _next_hop_only(due, to)
    while True:
        left = settings.model_copy(update={"max_changes": settings.max_changes - len(made)})
        try:
            report = run_on_subscription(check_for(pin), name, to, left)
        except Aborted as held:
            report = held.report
        written = [each for each in report.findings if each.outcome == Outcome.REPAIRED]
        unwritten = [each for each in report.findings if each.outcome != Outcome.REPAIRED]
        made += written
        if any(change.subresource for each in written for change in each.changes):
            due.touched_at = time.monotonic()
        # Someone else has acted meanwhile, or a scan holds the Lease between two hops. The next look tells more.
        moved_on = any(each.reason == Reason.CHANGED for each in unwritten) or (report.not_judged and made)
        if to.budget.ended or ((report.errors or unwritten) and not moved_on):
            # Exit 0 means that the version runs, so a no at the question is an error too.
            errors = report.errors or [_error(f"version {pin.limit.text} was not reached")]
            return replace(report, findings=[*made, *unwritten], errors=errors)
        to.budget.pause(0 if written else 1)
        sight = wait_for(due.judge, to, settings)
        report = replace(sight.report, dry_run="none")
        if sight.unmet:
            why = f"version {pin.limit.text} was not reached, since {to.budget.stopped or TIMED_OUT}: {sight.unmet}"
            return replace(report, findings=[*made, *report.findings], errors=[*report.errors, _error(why)])
        if due.has_arrived:
            return replace(report, findings=made, errors=[], unchecked=[], plans=[])


def _next_hop_only(due: _Due, to: Connection) -> Report:
    """For a dry run. OLM makes no later plan until this one has run."""
    report = run_on_subscription(check_for(due.pin), due.name, to, due.settings)
    if report.findings or report.errors:
        return report
    sight = wait_for(due.judge, replace(to, budget=Budget(0)), due.settings)
    to.observer.info(f"There is no hop to make: {sight.unmet or f'it is at version {due.pin.limit.text}'}")
    return sight.report


def _error(message: str) -> Error:
    return Error("run", "approve", None, None, message)
