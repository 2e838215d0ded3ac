"""Replacement chains: the CSVs that `spec.replaces` links within one namespace."""

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from repair.model.olm.csv import CSVSummary
from repair.model.snapshot import Snapshot

C = TypeVar("C", bound=CSVSummary)


def replaces(newer: CSVSummary, older: CSVSummary) -> bool:
    return newer.namespace == older.namespace and newer.replaces == older.name != newer.name


def successors(csv: CSVSummary, among: Iterable[C]) -> list[C]:
    return [each for each in among if replaces(each, csv)]


def predecessor(csv: CSVSummary, among: Iterable[C]) -> C | None:
    return next((each for each in among if replaces(csv, each)), None)


class Chains(Generic[C]):
    """An index of some CSVs, so that a question about one of them costs no pass over the others."""

    def __init__(self, csvs: Sequence[C]) -> None:
        self.csvs = csvs
        self._by_name = {(each.namespace, each.name): each for each in csvs}
        self._successors: dict[tuple[str, str], list[C]] = {}
        for each in csvs:
            if each.replaces not in ("", each.name):
                self._successors.setdefault((each.namespace, each.replaces), []).append(each)
        self._chain_of: dict[C, list[C]] = {}
        #: The connected groups. A group may be a cycle, which has no oldest and no newest member.
        self.all = [self._connected(each) for each in csvs if each not in self._chain_of]

    def successors(self, csv: CSVSummary) -> list[C]:
        return self._successors.get((csv.namespace, csv.name), [])

    def predecessor(self, csv: CSVSummary) -> C | None:
        return self._by_name.get((csv.namespace, csv.replaces)) if csv.replaces != csv.name else None

    def chain_of(self, csv: C) -> list[C]:
        return self._chain_of.get(csv, [csv])

    def _connected(self, first: C) -> list[C]:
        chain = self._chain_of[first] = [first]
        for csv in chain:
            for each in (self.predecessor(csv), *self.successors(csv)):
                if each and each not in self._chain_of:
                    self._chain_of[each] = chain
                    chain.append(each)
        return chain


def chains_in(snapshot: Snapshot, view: type[C], namespace: str) -> Chains[C]:
    """Of all the CSVs in a namespace."""
    return snapshot.derived(lambda: Chains(snapshot.list(view, namespace)), view, namespace)


def replacement_chains(csvs: Sequence[C]) -> list[list[C]]:
    return Chains(csvs).all


def oldest(chain: Sequence[C]) -> C | None:
    return next((each for each in chain if predecessor(each, chain) is None), None)


def names(csvs: Iterable[CSVSummary]) -> str:
    return ", ".join(sorted(each.name for each in csvs))
