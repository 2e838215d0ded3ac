"""A preflight is made of parts that do not depend on each other, so one that cannot finish hides no other."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from repair.model.cause import Cause
from repair.model.grouping import grouped
from repair.model.snapshot import NotLoaded, Query, Snapshot, Unknown

#: It yields what it finds, and yields or raises what it cannot tell. For each of many lookups it yields a further part.
Part = Callable[[], Iterable["Result"]]
Result = Cause | Unknown | Part

_MOST_LINES_OF_A_WARNING, _MOST_LINES_OF_A_BLOCKER = 8, 100
#: A small CSV can name any number of CRDs or APIs. Reading them all would use up every namespace's time.
_MOST_LOOKUPS = 1000


class PlanWarning(Cause):
    """It does not stop the plan. Any other `Cause` that a part yields is a blocker."""


class Results(NamedTuple):
    blockers: list[Cause]
    warnings: list[Cause]
    gaps: list[Unknown]


def run(parts: Iterable[tuple[str, Part]], key: object, snapshot: Snapshot) -> Results:
    """Each part comes with the name of its CSV. Raises `Unknown` once the run is stopped.

    What the parts lack is fetched together, and a part that has finished does not run again. So the time is linear.
    """
    wanted: list[Query] = []

    def expanded(item: Result) -> list[Result]:
        if not callable(item):
            return [item]
        snapshot.require_time()
        try:
            return [each for result in _within_limit(list(_to_the_end(item))) for each in expanded(result)]
        except NotLoaded as lack:
            wanted.extend(lack.args)
            return [item]

    items: list[tuple[str, Result]] = snapshot.derived(lambda: list(parts), key)
    items[:] = [(csv, each) for csv, item in items for each in expanded(item)]
    if any(callable(each) for _, each in items):
        raise NotLoaded(*wanted)
    causes = [replace(each, csv=csv) for csv, each in items if isinstance(each, Cause)]
    return Results(
        _merged((each for each in causes if not isinstance(each, PlanWarning)), _MOST_LINES_OF_A_BLOCKER),
        _merged((each for each in causes if isinstance(each, PlanWarning)), _MOST_LINES_OF_A_WARNING),
        [each for _, each in items if isinstance(each, Unknown)],
    )


def _within_limit(results: list[Result]) -> list[Result]:
    if sum(map(callable, results)) > _MOST_LOOKUPS:
        return [Unknown(f"the bundle refers to more than {_MOST_LOOKUPS:,} APIs or objects, which is the limit")]
    return results


def _to_the_end(part: Part) -> Iterator[Result]:
    try:
        yield from part()
    except Unknown as gap:
        # Its traceback would keep the part's data in memory.
        yield Unknown(gap.reason, gap.kind)


def _merged(causes: Iterable[Cause], most: int) -> list[Cause]:
    """Those that say the same of one CSV become one."""
    return [
        replace(alike[0], evidence=cut(list(dict.fromkeys(line for each in alike for line in each.evidence)), most))
        for alike in grouped(((each.csv, each.summary), each) for each in causes).values()
    ]


def cut(lines: list[str], most: int) -> list[str]:
    return [*lines[:most], f"and {len(lines) - most} more"] if len(lines) > most else lines
