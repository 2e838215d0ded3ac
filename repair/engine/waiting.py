"""Looks at a cluster again and again, until its operators are healthy and have stayed so. It only reads."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from repair.engine.access import Access, Connection
from repair.engine.observer import Observer
from repair.health import target
from repair.health.pods import operator_pods
from repair.health.target import Subject, Target
from repair.model.report import Operator, Report, State
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import brief
from repair.model.workloads import Pod
from repair.settings import Settings

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 3.0
#: For the last look, past the time-out. With less, it would only report that it had no time.
_LAST_LOOK = 10.0


@dataclass(frozen=True)
class Sight:
    """What one look shows."""

    report: Report
    #: Why the goal is not reached. Empty if it is.
    unmet: str
    #: What has to stay as it is for the operators to count as stable.
    objects: Sequence[Resource] = ()


#: Pure, as a check is.
Goal = Callable[[Report, Snapshot], Sight]


def one_is_healthy(named: Target, version: str, report: Report, snapshot: Snapshot) -> Sight:
    """At this `spec.version`, if one is given."""
    subject = named.find(snapshot)
    if subject is None:
        return Sight(target.narrowed(report, None, []), f"{named} does not exist")
    operator = target.operator_of(subject, report.operators)
    if operator is None:
        raise Unknown("it was not judged")
    unmet = _unmet(operator, version)
    try:
        objects = _running(subject, snapshot)
        # Only a plan that is not done has findings, and plans are big.
        if unmet and (plan := target.plan(subject, snapshot)):
            objects.append(plan)
    except Unknown:
        if not unmet:
            raise
        objects = [subject]
    return Sight(target.narrowed(report, operator, objects), unmet, objects)


def _unmet(operator: Operator, version: str) -> str:
    arrived = bool(version) and (operator.version or "").removeprefix("v") == version
    # A version that is pinned runs while the plan for the next one waits.
    if operator.state == State.AWAITING_APPROVAL and arrived:
        return ""
    if operator.state == State.HEALTHY:
        return "" if arrived or not version else f"it is healthy, but not at version {version}"
    return ": ".join(filter(None, [f"it is {operator.state.replace('-', ' ')}", operator.cause]))


def all_are_healthy(passes: Callable[[Report], bool], stable: bool, report: Report, snapshot: Snapshot) -> Sight:
    """If they have to be `stable`, restarts count, so every operator's pods are needed."""
    if not passes(report):
        return Sight(report, "the cluster is not proved healthy")
    subjects = [target.subject_of(each, snapshot) for each in report.operators if stable]
    return Sight(report, "", [each for subject in subjects if subject for each in _running(subject, snapshot)])


def _running(subject: Subject, snapshot: Snapshot) -> list[Resource]:
    """The operator's own objects, down to its pods."""
    installation = target.installation(subject, snapshot)
    pods = operator_pods(installation, snapshot)
    return [subject, *installation.parts, *pods, *(pod for each in pods.values() for pod in each)]


def wait_for(goal: Goal, to: Connection, settings: Settings, stable_for: timedelta = timedelta(0)) -> Sight:
    """The last look. Its `unmet` is empty, unless the budget ran out or was stopped first."""
    budget = to.budget
    deadline, pause, said = time.monotonic() + budget.left(), _FIRST_PAUSE, ""
    streak = _Streak(stable_for)
    budget.extend(_LAST_LOOK)
    try:
        while True:
            began = time.monotonic()
            sight = streak.after(_look(goal, to, settings), began)
            if not sight.unmet or budget.stopped or time.monotonic() >= deadline:
                return sight
            if sight.unmet != said:
                said = sight.unmet
                to.observer.info(f"Waiting: {said}")
            budget.pause(min(pause, deadline - time.monotonic()))
            pause = min(pause * 2, _LONGEST_PAUSE)
    finally:
        budget.extend(-_LAST_LOOK)


def _look(goal: Goal, to: Connection, settings: Settings) -> Sight:
    silent = replace(to, observer=Observer())
    # It judges no plan. A preflight reads every object of the operator's kinds, which is too much for every poll.
    with Access(silent, settings.model_copy(update={"dry_run": "client"})) as access:
        report = access.scan.report(access.scan.everything())
        [seen] = access.scan.evaluate([lambda: goal(report, access.scan.snapshot)])
    if isinstance(seen, Unknown):
        return Sight(replace(report, operators=[], findings=[]), f"its state is unknown: {seen.reason}")
    return seen


class _Streak:
    """How long the goal has held. It starts again at any look that fails, and at any restart between two looks."""

    def __init__(self, wanted: timedelta) -> None:
        self._wanted = wanted
        self._since: float | None = None
        self._marks: set[Hashable] = set()
        self._broken_by = ""

    def after(self, sight: Sight, began: float) -> Sight:
        """A look proves only the time up to when it `began`."""
        earlier, self._marks = self._marks, set(map(_mark, sight.objects))
        if sight.unmet:
            self._since, self._broken_by = None, f"; before that, {sight.unmet.replace('it is', 'it was', 1)}"
            return sight
        changed = [each for each in sight.objects if _mark(each) not in earlier]
        if changed and self._since is not None:
            self._broken_by = f", since {changed[-1]} has restarted or changed"
        if changed or self._since is None:
            self._since = time.monotonic()
        if not self._wanted or began >= self._since + self._wanted.total_seconds():
            return sight
        return replace(sight, unmet=f"it is healthy, but has not stayed so for {brief(self._wanted)}{self._broken_by}")


def _mark(each: Resource) -> Hashable:
    if isinstance(each, Pod):
        return each, each.phase_changed, each.restarts
    return each
