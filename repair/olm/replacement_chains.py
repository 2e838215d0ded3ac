"""Replacement chains: the CSVs that `spec.replaces` links within one namespace."""

from collections.abc import Iterable, Sequence

from repair.model.grouping import grouped
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot


class Chains:
    """An index of some CSVs, so that a question about one of them costs no pass over the others."""

    def __init__(self, csvs: Sequence[CSV]) -> None:
        self.csvs = csvs
        self._by_name = {(each.namespace, each.name): each for each in csvs}
        self._successors = grouped(
            ((each.namespace, each.replaces), each) for each in csvs if each.replaces != each.name
        )
        self._chain_of: dict[CSV, list[CSV]] = {}
        #: The connected groups. A group may be a cycle, which has no oldest and no newest member.
        self.all = [self._connected(each) for each in csvs if each not in self._chain_of]

    def successors(self, csv: CSV) -> list[CSV]:
        return self._successors[csv.namespace, csv.name]

    def predecessor(self, csv: CSV) -> CSV | None:
        return self._by_name.get((csv.namespace, csv.replaces)) if csv.replaces != csv.name else None

    def chain_of(self, csv: CSV) -> list[CSV]:
        return self._chain_of.get(csv, [csv])

    def oldest(self, csv: CSV) -> CSV | None:
        """Of its chain."""
        return next((each for each in self.chain_of(csv) if not self.predecessor(each)), None)

    def _connected(self, first: CSV) -> list[CSV]:
        chain = self._chain_of[first] = [first]
        for csv in chain:
            for each in (self.predecessor(csv), *self.successors(csv)):
                if each and each not in self._chain_of:
                    self._chain_of[each] = chain
                    chain.append(each)
        return chain


def chains_in(snapshot: Snapshot, namespace: str) -> Chains:
    """Of all the CSVs in a namespace."""
    return snapshot.derived(lambda: Chains(snapshot.list(CSV, namespace)), namespace)


def seen_chains(snapshot: Snapshot, namespace: str) -> Chains:
    """Of those that were seen. Saved files may lack some."""
    return snapshot.derived(lambda: Chains(snapshot.seen(CSV, namespace)), namespace)


def names(csvs: Iterable[CSV]) -> str:
    return ", ".join(sorted(each.name for each in csvs))
