"""Moves the operators of one namespace as OLM's resolver would: in rounds, with at most one hop for each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from repair.catalogs.bundles import Bundle, Need
from repair.catalogs.graph import Catalog, Package
from repair.model.snapshot import Unknown

#: How many bundles one run may try, each counted once for every operator in the namespace.
_EFFORT = 500_000
_ROUNDS = 2_000


class Operator(NamedTuple):
    """A Subscription, a CSV that has none, or a dependency that OLM would subscribe to."""

    name: str
    #: None if it cannot move: it has no Subscription, or its catalog was not given.
    package: Package | None = None
    channel: str = ""

    def options(self, current: Bundle) -> list[Bundle]:
        """The best first. It stays if nothing else works, or if OLM comes to its own entry, by an open skipRange."""
        hops = self.package.successors(current, self.channel) if self.package else []
        return list(dict.fromkeys(current if each.name == current.name else each for each in (*hops, current)))


State = dict[Operator, Bundle]
Options = dict[Operator, list[Bundle]]


class _Conflict(NamedTuple):
    text: str
    #: Each change that could end it.
    ways_out: list[tuple[Operator, Bundle]]


class _Unresolvable(Exception):
    """Its arguments are the reasons: a conflict, and then what the first way out of it runs into."""

    def __str__(self) -> str:
        return ", and ".join(self.args)


class Run:
    """One way that things can go.

    `catalogs` are in OLM's order of preference. OLM takes the Subscriptions in a random order, and here `first` leads.
    A CEL rule, and a need that a `missing` catalog could meet, are taken as unmet, or as met if `hopeful`.
    """

    def __init__(
        self, start: State, catalogs: Sequence[Catalog], missing: bool, hopeful: bool, first: Operator | None = None
    ) -> None:
        self._catalogs, self._missing, self._hopeful, self._first = catalogs, missing, hopeful, first
        self._effort = 0
        #: The start, and the state after each round. The last is one that has been there before.
        self.states = [start]
        #: Why the namespace does not resolve, if so.
        self.unresolvable: list[str] = []
        #: For each operator that was ever denied a hop: why, if that was so in the last round.
        self.denied: dict[Operator, list[str]] = {}
        #: The needs that were taken as met, each with the bundle that has it.
        self.assumed: dict[Need, str] = {}
        try:
            while self.states.index(self.states[-1]) == len(self.states) - 1:
                self.states.append(self._round(self.states[-1]))
        except _Unresolvable as failure:
            self.unresolvable = list(failure.args)

    def hops(self, operator: Operator) -> list[Bundle]:
        """A circle is followed once."""
        visited = [each[operator] for each in self.states if operator in each]
        hops = [after for before, after in pairwise(visited) if after is not before]
        names = [each.name for each in (*visited[:1], *hops)]
        return hops[: len(set(names))] if self.circles(operator) else hops

    def outcome(self, operator: Operator) -> tuple[object, ...]:
        """What two runs have in common if they are the same for it."""
        return (bool(self.unresolvable), self.circles(operator), *(each.name for each in self.hops(operator)))

    @property
    def dependencies(self) -> list[Bundle]:
        """What OLM adds to the namespace, in order."""
        return [after[each] for before, after in pairwise(self.states) for each in after if each not in before]

    def circles(self, operator: Operator) -> bool:
        return len({each.get(operator) for each in self.states[self.states.index(self.states[-1]) :]}) > 1

    def _round(self, state: State) -> State:
        """Each operator in turn takes its best hop that leaves the others some way to fit in."""
        if len(self.states) > _ROUNDS:
            raise Unknown(f"OLM would make more than {_ROUNDS:,} rounds of hops in this namespace, which is the limit")
        options = {operator: operator.options(bundle) for operator, bundle in state.items()}
        _require_valid([each for bundles in options.values() for each in bundles])
        free = {operator: bundles for operator, bundles in options.items() if len(bundles) > 1}
        self.denied = {operator: [] for operator in self.denied}
        fitted = self._fit(state, free)
        for operator in sorted(free, key=lambda each: each != self._first):
            for bundle in free.pop(operator):
                state = state | {operator: bundle}
                try:
                    fitted = self._fit(state, free)
                    break
                except _Unresolvable as failure:
                    self.denied.setdefault(operator, []).append(f"OLM passes over {bundle.name}: {failure}")
        return fitted

    def _fit(self, state: State, free: Options) -> State:
        """That state with no conflict left, by hops of the `free` operators and by new dependencies."""
        self._effort += len(state)
        if self._effort > _EFFORT:
            raise Unknown("the operators of this namespace depend on each other in too many ways to try them all")
        _require_valid(list(state.values()))
        # The conflict with the fewest ways out comes first, so that a hopeless one is not found again in every branch.
        conflict = min(self._conflicts(state, free), key=lambda each: len(each.ways_out), default=None)
        if conflict is None:
            return state
        further: Sequence[str] = ()
        for operator, bundle in conflict.ways_out:
            try:
                return self._fit(state | {operator: bundle}, {each: free[each] for each in free if each != operator})
            except _Unresolvable as failure:
                further = further or failure.args
        raise _Unresolvable(conflict.text, *further)

    def _conflicts(self, state: State, free: Options) -> Iterator[_Conflict]:
        def moves(*operators: Operator) -> list[tuple[Operator, Bundle]]:
            return [(each, bundle) for each in operators for bundle in free.get(each, ()) if bundle is not state[each]]

        owners: dict[str, Operator] = {}
        for operator, bundle in state.items():
            if bundle.prohibited:
                yield _Conflict(bundle.prohibited, moves(operator))
            # A namespace has one operator of each package, and one provider of each API.
            for claim in filter(None, (bundle.package, *sorted(bundle.apis))):
                owner = owners.setdefault(claim, operator)
                if state[owner] is not bundle:
                    yield _Conflict(
                        f"{state[owner].name} and {bundle.name} both provide {claim}", moves(owner, operator)
                    )
            for need in bundle.needs:
                if not (any(map(need.is_met_by, state.values())) or self._assume(need, bundle, state)):
                    hops = [(each, hop) for each, hop in moves(*free) if need.is_met_by(hop)]
                    ways_out = [*hops, *self._dependencies(need, operator, state), *moves(operator)]
                    yield _Conflict(f"{bundle.name} needs {need.text}", ways_out)

    def _assume(self, need: Need, bundle: Bundle, state: State) -> bool:
        is_here = need.package and any(each.package == need.package for each in state.values())
        if self._hopeful and (need.has_cel or (self._missing and not is_here)):
            self.assumed.setdefault(need, bundle.name)
            return True
        return False

    def _dependencies(self, need: Need, of: Operator, state: State) -> list[tuple[Operator, Bundle]]:
        """A package that is here already comes only from its own channel. The operator's own catalog comes first."""
        here = {each.package for each in state.values()}
        own = of.package
        return [
            (Operator(package.name, package, channel), bundle)
            for catalog in sorted(self._catalogs, key=lambda each: not own or each.packages.get(own.name) is not own)
            for package, channel, bundle in catalog.providers(need)
            if package.name not in here
        ]


def _require_valid(bundles: list[Bundle]) -> None:
    if reasons := [f"{each.name} needs {need.text}" for each in bundles for need in each.needs if need.invalid]:
        raise _Unresolvable(*reasons)
