"""`approve`: one hop after another, each through the executor, with a wait for the operator between them."""

import time
from dataclasses import dataclass, replace

from repair.checks.evaluator import Evaluator
from repair.engine.access import Connection
from repair.engine.runs import run_on_subscription
from repair.engine.scanning.source import Aborted
from repair.engine.waiting import Poll, one_is_healthy, wait_for
from repair.gateway.budget import TIMED_OUT, Budget
from repair.health.target import Target
from repair.model.olm.subscription import Subscription
from repair.model.report import Finding, Outcome, Reason, Report, run_error
from repair.model.snapshot import Snapshot
from repair.olm.offers import channel_of
from repair.olm.semantic_versions import is_newer
from repair.repairs.approval import check_for
from repair.repairs.pinned_version import Pin, Stalled, examine_for, is_upgrading, running_version, waiting_plan
from repair.settings import Settings, check_settings

#: For how many seconds OLM may still be about to make a plan, after a touch or an upgrade.
_RESOLVER_SECONDS = 30
_FIRST_HOP_ONLY = "Only this first hop was judged: OLM makes the plan for the next one after it has run"


@dataclass
class _NextStep:
    """The goal of each wait: the operator has arrived. It is final if there is a hop to approve or to refuse."""

    name: str
    pin: Pin
    settings: Settings
    touched_at: float = -_RESOLVER_SECONDS
    upgrading_at: float = -_RESOLVER_SECONDS

    def __call__(self, report: Report, evaluator: Evaluator) -> Poll:
        target, version = Target(self.name, self.settings.namespace[0], (Subscription,)), self.pin.limit.text
        snapshot = evaluator.snapshot
        sub = target.find(snapshot)
        if not isinstance(sub, Subscription):
            return Poll(report, f"{target} does not exist", is_final=True)
        limit, running = self.pin.limit, running_version(sub, snapshot)
        if not limit.is_exact and limit.allows(running) and self._has_no_next_hop(sub, running, snapshot):
            version = running
        poll = one_is_healthy(target, version, report, evaluator)
        fault = examine_for(self.pin, sub, snapshot, check_settings(self.settings))
        is_just_touched = fault and isinstance(fault.facts, Stalled) and _is_recent(self.touched_at)
        return replace(poll, is_final=bool(fault and not is_just_touched))

    def _has_no_next_hop(self, sub: Subscription, running: str, snapshot: Snapshot) -> bool:
        """Between two hops a Subscription looks as it does at the head of its channel, so that proves nothing."""
        if plan := waiting_plan(sub, snapshot):
            return self.pin.limit.holds_at(running, plan.bundles[sub.current_csv].version)
        if channel := channel_of(sub, snapshot):
            return not is_newer(channel.version, running)
        if is_upgrading(sub.namespace, snapshot):
            self.upgrading_at = time.monotonic()
        return not _is_recent(self.upgrading_at)


def _is_recent(moment: float) -> bool:
    return time.monotonic() < moment + _RESOLVER_SECONDS


def approve(name: str, pin: Pin, to: Connection, settings: Settings) -> Report:
    """The report has a finding for each write, and for the hop that was refused. It has an error unless it arrived."""
    goal, made = _NextStep(name, pin, settings), list[Finding]()
    if settings.dry_run != "none":
        return _first_hop_only(goal, to)
    while True:
        left = settings.model_copy(update={"max_changes": settings.max_changes - len(made)})
        try:
            report = run_on_subscription(check_for(pin), name, to, left)
        except Aborted as held:
            report = held.report
        written = [each for each in report.findings if each.outcome == Outcome.REPAIRED]
        unwritten = [each for each in report.findings if each.outcome != Outcome.REPAIRED]
        made += written
        if any(each.is_approval for each in written):
            goal.upgrading_at = time.monotonic()
        elif written:
            goal.touched_at = time.monotonic()
        # Someone else has acted meanwhile, or a scan holds the Lease between two hops. The next poll tells more.
        moved_on = any(each.reason == Reason.CHANGED for each in unwritten) or (report.not_judged and made)
        if to.budget.ended or ((report.errors or unwritten) and not moved_on):
            # Exit 0 means that the version runs, so a no at the confirmation prompt is an error too.
            errors = report.errors or [run_error(f"version {pin.limit} was not reached", "approve")]
            return replace(report, findings=[*made, *unwritten], errors=errors)
        to.budget.pause(0 if written else 1)
        poll = wait_for(goal, to, settings)
        report = replace(poll.report, dry_run="none")
        if poll.unmet and not poll.is_final:
            return replace(
                report,
                findings=[*made, *report.findings],
                errors=[
                    *report.errors,
                    run_error(
                        f"version {pin.limit} was not reached, since {to.budget.stopped or TIMED_OUT}: {poll.unmet}",
                        "approve",
                    ),
                ],
            )
        if not poll.unmet:
            to.observer.info(f"{name} is healthy at version {report.operators[0].version}")
            return replace(report, findings=made, errors=[], unchecked=[], plans=[])


def _first_hop_only(goal: _NextStep, to: Connection) -> Report:
    report = run_on_subscription(check_for(goal.pin), goal.name, to, goal.settings)
    if report.findings or report.errors:
        noted = [replace(it, evidence=[*it.evidence, _FIRST_HOP_ONLY]) for it in report.findings if it.is_approval]
        return replace(report, findings=noted or report.findings)
    poll = wait_for(goal, replace(to, budget=Budget(0)), goal.settings)
    to.observer.info(f"There is no hop to make: {poll.unmet or f'it has reached version {goal.pin.limit}'}")
    return poll.report
