"""Turns all the faults that were found into one finding for each root cause. Pure."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from repair.engine.case import Case
from repair.health.explanations import oldest_of_each_code
from repair.model.grouping import grouped
from repair.model.times import LONG_AGO


def root_causes(cases: Sequence[Case]) -> tuple[list[Case], dict[Case, Sequence[Case]]]:
    """The cases to report, and for every case one of each code among those that are reported in its place."""
    explaining = grouped((symptom, case) for case in cases for symptom in dict.fromkeys(case.fault.explains))

    def is_symptom(case: Case) -> bool:
        return any(other is not case for each in case.fault.explained_by for other in explaining.get(each, ()))

    reported: dict[Case, Sequence[Case]] = {}
    found: dict[Case, Sequence[Case]] = {}
    roots = [case for case in cases if not is_symptom(case)]
    while len(found) < len(cases):
        for case, first in _one_per_cause(roots).items():
            found[case] = reported.setdefault(first, [first])
        while traced := _traced([case for case in cases if case not in found], explaining, found):
            found |= traced
        # Faults that only explain each other would all be dropped.
        roots = [case for case in cases if case not in found]
    return list(reported), found


def _traced(
    symptoms: Sequence[Case], explaining: dict[Hashable, list[Case]], found: dict[Case, Sequence[Case]]
) -> dict[Case, Sequence[Case]]:
    """Those whose cause has been traced to a reported case by now."""

    @cache
    def roots(keys: tuple[Hashable, ...]) -> list[Case]:
        return oldest_of_each_code(root for key in keys for case in explaining[key] for root in found.get(case, ()))

    return {
        case: causes
        for case in symptoms
        if (causes := roots(tuple(key for key in case.fault.explained_by if key in explaining)))
    }


def _one_per_cause(cases: Sequence[Case]) -> dict[Case, Case]:
    """A cause that several subjects share goes on the first by name, and the others become its victims."""
    by_name = sorted(cases, key=lambda case: (case.subject.name, case.subject.namespace))
    groups = grouped((it if it.fault.cause is None else (it.fault.code, it.fault.cause), it) for it in by_name)
    return {case: first for group in groups.values() for first in [_merged(group)] for case in group}


def _merged(group: list[Case]) -> Case:
    first = group[0]
    if len(group) == 1:
        return first
    faults = [case.fault for case in group]
    if not any(case.steps.changes for case in group):
        # One tenant's opt-out must not silence the others. With a repair, it must not be passed over either.
        first = next((case for case in group if not case.restrictions.opted_out), first)
    # A newcomer among the victims does not make an old cause young.
    oldest = (
        first.fault if first.steps.changes else min(faults, key=lambda each: (not each.since, each.since or LONG_AGO))
    )
    # The faults of a namespace often have the same victims, which need going through only once.
    lists = [blocks for blocks, _ in groupby(each.blocks for each in sorted(faults, key=lambda each: each.namespace))]
    first.fault = replace(
        first.fault,
        began=oldest.since,
        dated=oldest.dated,
        blocks=list(dict.fromkeys([*(each.on for each in faults), *(each for blocks in lists for each in blocks)])),
        explains=list(dict.fromkeys(each for fault in faults for each in fault.explains)),
    )
    return first
