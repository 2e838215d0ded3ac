"""Polls a cluster until its operators are healthy and have stayed so. It only reads."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from repair.checks.check import Fault
from repair.checks.evaluator import Evaluator
from repair.engine.access import Access, Connection
from repair.engine.case import Case
from repair.engine.observer import Observer
from repair.health import target
from repair.health.chain import links_of
from repair.health.target import Subject, Target
from repair.model.olm.subscription import Subscription
from repair.model.report import Operator, Reason, Report, State
from repair.model.resource import Resource
from repair.model.snapshot import Unknown
from repair.model.times import brief
from repair.model.workloads import Deployment, Pod
from repair.olm.pins import Limit
from repair.olm.semantic_versions import is_newer
from repair.repairs.approval import check_for, require_way_to
from repair.repairs.pinned_version import APPROVE, PINNED, Pin, waiting_plan
from repair.repairs.repair import Context, Refused
from repair.settings import Settings, check_settings

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 3.0
#: For the last poll, past the time-out. With less, it would only report that it had no time.
_LAST_POLL = 10.0
#: A read that failed during one must not hide a blocker until the time-out.
_BETWEEN_PREFLIGHTS = 120.0
_SERVING = (State.HEALTHY, State.AWAITING_APPROVAL)


@dataclass(frozen=True)
class Poll:
    """What one poll shows."""

    report: Report
    #: Why the goal is not reached. Empty if it is.
    unmet: str
    #: Those of the operators' chains.
    objects: Sequence[Resource] = ()
    #: Waiting longer would not help.
    is_final: bool = False


#: It reads only the snapshot, as a check does.
Goal = Callable[[Report, Evaluator], Poll]


@dataclass
class OperatorGoal:
    """One operator is healthy, at this `spec.version` if one is given. It gives up if that is out of reach."""

    named: Target
    version: str
    settings: Settings
    #: A preflight reads every object of the operator's kinds, so it is repeated only at these times, or if the
    #: plan or the pin changes.
    _due: dict[Hashable, float] = field(default_factory=dict)

    def __call__(self, report: Report, evaluator: Evaluator) -> Poll:
        poll, snapshot = one_is_healthy(self.named, self.version, report, evaluator), evaluator.snapshot
        if not (poll.unmet and self.version and poll.report.operators):
            return poll
        [operator], sub = poll.report.operators, self.named.find(snapshot)
        if operator.running == operator.version and is_newer(operator.running or "", self.version):
            return replace(poll, unmet="a later version runs, and OLM does not downgrade", is_final=True)
        if operator.state not in _SERVING or not isinstance(sub, Subscription):
            return poll
        plan = waiting_plan(sub, snapshot)
        key = plan and (plan.uid, plan.version, *sub.annotations.items())
        if plan is None or time.monotonic() < self._due.get(key, 0):
            return poll
        try:
            require_way_to(Limit(self.version), sub, plan, Context(snapshot, check_settings(self.settings)))
        except Refused as refusal:
            fault = Fault(APPROVE, sub, f"InstallPlan {plan.name} waits for approval.", [], "")
            case = Case(check_for(Pin(Limit(self.version))), sub, fault, refusal=refusal, reason=Reason.NO_SAFE_REPAIR)
            return Poll(
                replace(poll.report, findings=[*poll.report.findings, case.finding(self.settings, live=True)]),
                str(refusal),
                is_final=True,
            )
        self._due[key] = time.monotonic() + _BETWEEN_PREFLIGHTS
        return poll


def one_is_healthy(named: Target, version: str, report: Report, evaluator: Evaluator) -> Poll:
    """At this `spec.version`, if one is given."""
    subject = named.find(evaluator.snapshot)
    if subject is None:
        return Poll(target.narrowed(report, None, []), f"{named} does not exist")
    operator = target.operator_of(subject, report, evaluator.snapshot)
    if operator is None:
        raise Unknown("it was not judged")
    objects = _objects(subject, evaluator)
    return Poll(target.narrowed(report, operator, objects), _unmet(operator, version), objects)


def _unmet(operator: Operator, version: str) -> str:
    # A version that is pinned runs while the plan for the next one waits.
    if operator.state in _SERVING and version and (operator.version or "").removeprefix("v") == version:
        return ""
    if operator.state == State.HEALTHY:
        return version and f"it is healthy, but not at version {version}"
    return ": ".join(filter(None, [f"it is {operator.state.replace('-', ' ')}", operator.cause]))


def all_are_healthy(passes: Callable[[Report], bool], stable: bool, report: Report, evaluator: Evaluator) -> Poll:
    """If they have to be `stable`, restarts count, so every operator's pods are needed."""
    if not passes(report):
        return Poll(report, "the cluster is not proved healthy")
    subjects = [target.subject_of(each, evaluator.snapshot) for each in report.operators if stable]
    return Poll(report, "", [each for subject in subjects if subject for each in _objects(subject, evaluator)])


def _objects(subject: Subject, evaluator: Evaluator) -> list[Resource]:
    links = evaluator.guarded(links_of, target.installation(subject, evaluator.snapshot), subject)
    return [each.of for each in links if isinstance(each.of, Resource)]


def wait_for(goal: Goal, to: Connection, settings: Settings, stable_for: timedelta = timedelta(0)) -> Poll:
    """The last poll. Its `unmet` is empty, unless it is final, or the budget ran out or was stopped first."""
    budget = to.budget
    deadline, pause, said = time.monotonic() + budget.left(), _FIRST_PAUSE, ""
    stability = _Stability(stable_for)
    budget.extend(_LAST_POLL)
    try:
        while True:
            began = time.monotonic()
            poll = stability.after(_poll(goal, to, settings), began)
            if not poll.unmet or poll.is_final or budget.stopped or time.monotonic() >= deadline:
                return poll
            if poll.unmet != said:
                said = poll.unmet
                to.observer.info(f"Waiting: {said}")
            budget.pause(min(pause, deadline - time.monotonic()))
            pause = min(pause * 2, _LONGEST_PAUSE)
    finally:
        budget.extend(-_LAST_POLL)


def _poll(goal: Goal, to: Connection, settings: Settings) -> Poll:
    # A pin is no fault of the operator's, and its repair would run a preflight at every poll.
    reading = settings.model_copy(update={"dry_run": "client", "skip_checks": (*settings.skip_checks, PINNED.name)})
    with Access(replace(to, observer=Observer()), reading) as access:
        report = access.scan.report(access.scan.everything())
        [seen] = access.scan.evaluate([lambda: goal(report, access.scan.evaluator)])
    if isinstance(seen, Unknown):
        return Poll(replace(report, operators=[], findings=[]), f"its state is unknown: {seen.reason}")
    return seen


class _Stability:
    """How long the goal has held. It starts again at any poll that fails, and at any restart between two polls."""

    def __init__(self, wanted: timedelta) -> None:
        self._wanted = wanted
        self._since: float | None = None
        self._marks: set[Hashable] = set()
        self._broken_by = ""

    def after(self, poll: Poll, began: float) -> Poll:
        """A poll proves only the time up to when it `began`."""
        running = [each for each in poll.objects if isinstance(each, Subject | Deployment | Pod)]
        earlier, self._marks = self._marks, set(map(_mark, running))
        if poll.unmet:
            self._since, self._broken_by = None, f" (the last poll that failed said: {poll.unmet})"
            return poll
        changed = [each for each in running if _mark(each) not in earlier]
        if changed and self._since is not None:
            self._broken_by = f", since {changed[-1]} has restarted or changed"
        if changed or self._since is None:
            self._since = time.monotonic()
        if not self._wanted or began >= self._since + self._wanted.total_seconds():
            return poll
        return replace(poll, unmet=f"it is healthy, but has not stayed so for {brief(self._wanted)}{self._broken_by}")


def _mark(each: Resource) -> Hashable:
    return (each, each.phase_changed, each.restarts) if isinstance(each, Pod) else each
