"""Lines of CSVs: those that `spec.replaces` links within one namespace."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from repair.model.olm import CSVSummary

C = TypeVar("C", bound=CSVSummary)


def replaces(newer: CSVSummary, older: CSVSummary) -> bool:
    return newer.namespace == older.namespace and newer.replaces == older.name != newer.name


def successors(csv: CSVSummary, among: Iterable[C]) -> list[C]:
    return [each for each in among if replaces(each, csv)]


def predecessor(csv: CSVSummary, among: Iterable[C]) -> C | None:
    return next((each for each in among if replaces(csv, each)), None)


def lines(csvs: Sequence[C]) -> list[list[C]]:
    """The connected groups. A group may be a cycle, which has no oldest and no newest member."""
    found: list[list[C]] = []
    for csv in csvs:
        linked = [line for line in found if any(replaces(csv, each) or replaces(each, csv) for each in line)]
        found = [line for line in found if line not in linked]
        found.append([each for line in linked for each in line] + [csv])
    return found


def oldest(line: Sequence[C]) -> C | None:
    return next((each for each in line if predecessor(each, line) is None), None)


def names(csvs: Iterable[CSVSummary]) -> str:
    return ", ".join(sorted(each.name for each in csvs))
