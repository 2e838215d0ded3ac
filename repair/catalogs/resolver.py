"""Moves the operators of one namespace as OLM's resolver would: in rounds, with at most one hop for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from repair.catalogs.bundles import Bundle, Need
from repair.catalogs.graph import Catalog, Package
from repair.model.snapshot import Unknown

#: How many bundles and needs may be looked at for one namespace, which takes some seconds.
_EFFORT = 3_000_000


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
Moves = list[tuple[Operator, Bundle]]


class _Unresolvable(Exception):
    """Its arguments are the reasons: a conflict, and then what the first way out of it runs into."""


@dataclass
class Offer:
    """The catalogs of one namespace, which all its runs share."""

    #: In OLM's order of preference.
    catalogs: Sequence[Catalog]
    #: The names of those that were not given.
    missing: Sequence[str]
    effort: int = 0

    def spend(self, effort: int) -> None:
        """One namespace must not take the time of all the others."""
        self.effort += effort
        if self.effort > _EFFORT:
            raise Unknown(
                "the operators of this namespace have too many hops, or depend on each other in too many ways"
            )


class Run:
    """One way that things can go.

    OLM takes the Subscriptions in a random order, and here `first` leads. A CEL rule, and a need that a missing catalog
    could meet, are taken as unmet, or as met if `hopeful`.
    """

    def __init__(self, start: State, offer: Offer, hopeful: bool, first: Operator | None = None) -> None:
        self._offer, self._hopeful, self._first = offer, hopeful, first
        self.outcome = cache(self._outcome)
        #: An operator was denied a hop, or got a dependency.
        self.order_matters = False
        #: The start, and the state after each round. The last is one that has been there before.
        self.states = [start]
        #: Why the namespace does not resolve, if so.
        self.unresolvable: list[str] = []
        #: The operators that were ever part of a conflict. Only for these can OLM's order matter.
        self.involved: dict[Operator, None] = {}
        #: What each operator was denied in the last round, and why.
        self.denied: dict[Operator, list[str]] = {}
        #: The needs that were taken as met, in words.
        self.assumed: dict[str, None] = {}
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

    def _outcome(self, operator: Operator) -> tuple[object, ...]:
        """What two runs have in common if they are the same for it."""
        return (bool(self.unresolvable), self.circles(operator), *(each.name for each in self.hops(operator)))

    @property
    def dependencies(self) -> list[Bundle]:
        """What OLM adds to the namespace, in order."""
        return [after[each] for before, after in pairwise(self.states) for each in after if each not in before]

    def circles(self, operator: Operator) -> bool:
        return len({each.get(operator) for each in self.states[self.states.index(self.states[-1]) :]}) > 1

    def _round(self, state: State) -> State:
        """Each operator in turn takes its best hop. Then each need that is still open gets its best dependency."""
        self._offer.spend(len(self.states) // 10)
        order = sorted(state, key=lambda each: each != self._first)
        options = {operator: operator.options(state[operator]) for operator in order}
        _require_valid(chain(*options.values()))
        free = {operator: bundles for operator, bundles in options.items() if len(bundles) > 1}
        self._require_fit(state, free)
        self.denied = {}
        for operator in list(free):
            state = self._choose(operator, [(operator, each) for each in free.pop(operator)], state, free)
        for operator in order:
            for need in state[operator].needs:
                if not self._is_met(need, state[operator], state):
                    state = self._choose(operator, self._dependencies(need, operator, state), state, free)
                    order.append(next(reversed(state)))
                    self.order_matters = True
        return state

    def _choose(self, chooser: Operator, moves: Moves, state: State, free: Options) -> State:
        """The first move that leaves the others some way to fit in. One does, since the state itself has such a way."""
        for operator, bundle in moves:
            try:
                self._require_fit(state | {operator: bundle}, free)
                break
            except _Unresolvable as failure:
                self.involved[chooser], self.order_matters = None, True
                self.denied.setdefault(chooser, []).append(
                    f"OLM passes over {bundle.name}: {', and '.join(failure.args)}"
                )
        return state | {operator: bundle}

    def _require_fit(self, state: State, free: Options) -> None:
        """Raises `_Unresolvable` unless hops of the `free` operators and new dependencies can end every conflict."""
        self._offer.spend(sum(1 + len(each.needs) for each in state.values()))
        _require_valid(state.values())
        # The conflict with the fewest ways out comes first, so that a hopeless one is not found again in every branch.
        text, ways_out = min(self._conflicts(state, free), key=lambda each: len(each[1]), default=("", []))
        if not text:
            return None
        further: Sequence[str] = ()
        for operator, bundle in ways_out:
            try:
                return self._require_fit(state | {operator: bundle}, {k: v for k, v in free.items() if k != operator})
            except _Unresolvable as failure:
                further = further or failure.args
        raise _Unresolvable(text, *further)

    def _conflicts(self, state: State, free: Options) -> Iterator[tuple[str, Moves]]:
        """Each with every move that could end it."""

        def moves(*operators: Operator) -> Moves:
            self.involved.update(dict.fromkeys(operators))
            return [(each, bundle) for each in operators for bundle in free.get(each, ()) if bundle is not state[each]]

        owners: dict[str, Operator] = {}
        for operator, bundle in state.items():
            if bundle.prohibited:
                yield bundle.prohibited, moves(operator)
            # A namespace has one operator of each package, and one provider of each API.
            for claim in filter(None, (bundle.package, *sorted(bundle.apis))):
                if (other := state[owners.setdefault(claim, operator)]) is not bundle:
                    yield f"{other.name} and {bundle.name} both provide {claim}", moves(owners[claim], operator)
            for need in bundle.needs:
                if not self._is_met(need, bundle, state):
                    hops = [(each, hop) for each in free for hop in free[each] if need.is_met_by(hop)]
                    ways_out = [*hops, *self._dependencies(need, operator, state), *moves(operator)]
                    yield f"{bundle.name} needs {need.text}", ways_out

    def _is_met(self, need: Need, bundle: Bundle, state: State) -> bool:
        if any(map(need.is_met_by, state.values())):
            return True
        is_here = need.claim and any(each.package == need.claim for each in state.values())
        if is_assumed := self._hopeful and (need.has_cel or (bool(self._offer.missing) and not is_here)):
            self.assumed[f"{bundle.name} needs {need.text}"] = None
        return is_assumed

    def _dependencies(self, need: Need, of: Operator, state: State) -> Moves:
        """A package that is here already comes only from its own channel. The operator's own catalog comes first."""
        here, own = {each.package for each in state.values()}, of.package
        return [
            (Operator(package.name, package, channel), bundle)
            for catalog in sorted(
                self._offer.catalogs, key=lambda each: not own or each.packages.get(own.name) is not own
            )
            for package, channel, bundle in catalog.providers(need)
            if package.name not in here
        ]


def _require_valid(bundles: Iterable[Bundle]) -> None:
    if reasons := [f"{each.name} needs {need.text}" for each in bundles for need in each.needs if need.invalid]:
        raise _Unresolvable(*reasons)
