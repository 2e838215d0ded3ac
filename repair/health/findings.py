"""Joins what an operator's objects prove with the findings that block it. Pure."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from repair.checks.check import Fault
from repair.health.source import Health
from repair.model.report import Operator, Outcome, State
from repair.model.resource import Resource
from repair.model.snapshot import Unknown
from repair.olm.installations import Installation

_MOST_GROUPS = 8
_LONGEST_CAUSE = 90


class Skipped(Unknown):
    """The run was told to leave out checks that a state rests on. That is no gap to report."""

    def __init__(self, codes: frozenset[str]) -> None:
        more = f" and {len(codes) - 1} more checks were" if len(codes) > 1 else " was"
        super().__init__(f"{min(codes)}{more} skipped")


class Found(Protocol):
    """A fault, with the object whose check found it and what has become of it."""

    @property
    def subject(self) -> Resource: ...

    @property
    def fault(self) -> Fault: ...

    @property
    def outcome(self) -> Outcome: ...


#: Cases that many operators may share. It is never copied, or a crowded namespace would cost the square of its size.
Group = Sequence[Found]


class Findings:
    """The reported cases, by what they are about."""

    def __init__(self, causes: Iterable[tuple[Found, Group]]) -> None:
        """`causes` has every case that was found, with the reported cases that stand for it."""
        by_key: dict[Hashable, dict[int, Group]] = defaultdict(dict)
        by_victims: dict[int, tuple[Sequence[Hashable], dict[int, Group]]] = {}
        for case, group in causes:
            fault = case.fault
            for key in (case.subject, fault.on, *fault.explains):
                by_key[key][id(group)] = group
            by_victims.setdefault(id(fault.blocks), (fault.blocks, {}))[1][id(group)] = group
        for victims, groups in by_victims.values():
            joined = _few(groups)
            for victim in victims:
                by_key[victim].update((id(group), group) for group in joined)
        self._about = {key: _few(groups) for key, groups in by_key.items()}
        self._samples: dict[int, list[Found]] = {}

    def about(self, keys: Iterable[Hashable]) -> list[Group]:
        return [group for key in keys for group in self._about.get(key, ())]

    def own(self, installation: Installation, health: Health | Unknown) -> list[Group]:
        """Those on the operator's own objects first."""
        return self.about(
            [*installation.parts, installation.subject, *(() if isinstance(health, Unknown) else health.explained_by)]
        )

    def sample(self, groups: Iterable[Group]) -> list[Found]:
        """One case of each code and outcome, which is all that a state rests on."""
        found = []
        for group in groups:
            if id(group) not in self._samples:
                kinds = {(case.fault.code, case.fault.state, case.outcome): case for case in reversed(group)}
                self._samples[id(group)] = list(kinds.values())
            found += self._samples[id(group)]
        return found


def _few(groups: Mapping[int, Group]) -> list[Group]:
    if len(groups) <= _MOST_GROUPS:
        return list(groups.values())
    return [list(dict.fromkeys(case for group in groups.values() for case in group))]


def decide(health: Health | Unknown, cases: Sequence[Found], doubt: str) -> tuple[State, str]:
    """The state and its cause. `doubt` says why a check that the state rests on gave no answer."""
    blocking = [case for case in cases if case.fault.state]
    due = [case for case in blocking if case.outcome is not Outcome.WAITING]
    if stuck := next((case for case in due if case.fault.state is State.STUCK), None):
        return State.STUCK, _gist(stuck)
    if isinstance(health, Unknown):
        return State.UNKNOWN, health.reason
    if doubt:
        return State.UNKNOWN, doubt
    if young := next((case for case in blocking if case.fault.state is State.STUCK), None):
        # A cause that keeps coming back new must not make an operator young that is known to be long stuck.
        return State.STUCK if health.state is State.STUCK and health.dated else State.PROGRESSING, _gist(young)
    same = next((case for case in blocking if case.fault.state is health.state), None)
    return health.state, _gist(same) if same else health.cause


def _gist(case: Found) -> str:
    return case.fault.gist or case.fault.code.title


def as_operator(installation: Installation, state: State, cause: str, cases: Iterable[Found]) -> Operator:
    return Operator(
        namespace=installation.namespace,
        package=installation.package or None,
        subscription=installation.subscription or None,
        csv=installation.csv or None,
        version=installation.version or None,
        channel=installation.channel or None,
        state=state.value,
        findings=sorted({case.fault.code.name for case in cases}),
        extension=installation.extension or None,
        cause=cause if len(cause) <= _LONGEST_CAUSE else f"{cause[: _LONGEST_CAUSE - 3].rstrip()}...",
    )


def identity(operator: Operator) -> tuple[str, str, str, str]:
    """An operator with a Subscription or an extension stays the same one through an upgrade."""
    alone = "" if operator.subscription or operator.extension else operator.csv
    return (operator.namespace, operator.subscription or "", operator.extension or "", alone or "")


def after_repairs(before: Sequence[tuple[Operator, Sequence[Group]]], fresh: Iterable[Operator]) -> list[Operator]:
    """The operators once repairs were made. Only `fresh`, a new scan's result, can prove one healthy."""
    now = {identity(each): each for each in fresh}

    findings = Findings(())

    def updated(operator: Operator, groups: Sequence[Group]) -> Operator:
        cases = findings.sample(groups)
        blocking = [case for case in cases if case.fault.state is State.STUCK and case.outcome is not Outcome.WAITING]
        left = [case for case in blocking if case.outcome is not Outcome.REPAIRED]
        if left:
            return replace(operator, cause=_gist(left[0]))
        if not blocking:
            return operator
        seen = now.get(identity(operator))
        if seen is None:
            return replace(operator, state=State.UNKNOWN.value, cause="it was not read again after its repair")
        if seen.state == State.STUCK:
            # What is left has no finding in this report. If OLM does not clear it, the next run has one.
            seen = replace(seen, state=State.PROGRESSING.value, cause=f"just repaired, and still: {seen.cause}")
        return replace(seen, findings=operator.findings)

    return [updated(*each) for each in before]
