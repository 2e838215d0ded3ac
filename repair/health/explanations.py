"""What the checks have found, by the objects and symptoms that it is about."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from repair.checks import extensions, installs, locks, subscriptions, upgrades
from repair.checks.check import Check, Code, Fault
from repair.checks.upgrades.failed_plans import PLAN_FAILED
from repair.model.olm.subscription import Subscription
from repair.model.report import Outcome, State
from repair.model.resource import Resource
from repair.model.snapshot import Unknown
from repair.model.times import LONG_AGO

ESSENTIAL = tuple(
    check
    for family in (locks, subscriptions, installs, upgrades, extensions)
    for check in family.CHECKS
    if check.essential
)
#: A check that gave no answer, with its subject and the reason.
Unanswered = tuple[Check, Resource, Unknown]


class Found(Protocol):
    """A fault, with the object whose check found it and what has become of it."""

    subject: Resource
    fault: Fault
    outcome: Outcome


_F = TypeVar("_F", bound=Found)


def oldest_of_each_code(cases: Iterable[_F]) -> list[_F]:
    """That is all that a state rests on. With every case, a crowded namespace would cost the square of its size."""
    kept: dict[tuple[Code, State | None], _F] = {}
    for case in cases:
        kind = (case.fault.code, case.fault.state)
        kept[kind] = min(kept.get(kind, case), case, key=lambda each: each.fault.since or LONG_AGO)
    return list(kept.values())


class Explanations:
    def __init__(
        self, causes: Mapping[_F, Sequence[_F]], unanswered: Iterable[Unanswered], skipped: list[Check]
    ) -> None:
        """`causes` has every case that was found, with the reported cases that stand for it."""
        #: The checks of which the run leaves out at least one code.
        self.skipped = skipped
        self._cases: dict[Hashable, list[Found]] = defaultdict(list)
        self._gaps: dict[Hashable, Unknown] = {}
        victims: dict[tuple[Code, str], Sequence[Resource]] = {}
        for case, reported in causes.items():
            fault = case.fault
            # The faults of a namespace share one list of victims, which needs going through only once.
            is_known = victims.get((fault.code, fault.namespace)) is fault.blocks
            victims[fault.code, fault.namespace] = fault.blocks
            for key in (case.subject, fault.on, *fault.explains, *(() if is_known else fault.blocks)):
                self._cases[key] = oldest_of_each_code([*self._cases[key], *reported])
        for check, subject, gap in unanswered:
            if check.essential:
                self._gaps[subject] = gap
                # OLM resolves a namespace as a whole, so a neighbour may block it.
                if isinstance(subject, Subscription) and PLAN_FAILED not in check.codes:
                    self._gaps[subject.namespace] = gap

    def about(self, keys: Iterable[Hashable]) -> list[Found]:
        return [case for key in keys for case in self._cases.get(key, ())] if self._cases else []

    def gaps(self, keys: Iterable[Hashable]) -> list[Unknown]:
        return [self._gaps[key] for key in keys if key in self._gaps]
