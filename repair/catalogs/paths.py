"""Gives each Subscription of a namespace its upgrade path, and the verdict on it."""

from collections.abc import Mapping
from itertools import pairwise

from repair.catalogs import causes
from repair.catalogs.cluster import awaited, in_reach, installed, require_no_upgrade, source_of
from repair.catalogs.graph import Catalog
from repair.catalogs.resolver import Offer, Operator, Run, State
from repair.model.cause import Cause
from repair.model.olm.subscription import Subscription
from repair.model.report import UpgradePath, Verdict
from repair.model.snapshot import Snapshot
from repair.model.words import some


def unknown_path(sub: Subscription, *reasons: str) -> UpgradePath:
    return UpgradePath(sub.namespace, sub.name, sub.installed_csv, [], Verdict.UNKNOWN, unknown=list(reasons))


class Forecast:
    """What OLM would do in one namespace if these CatalogSources served these catalogs. It may raise `Unknown`."""

    def __init__(self, namespace: str, given: Mapping[str, Catalog], snapshot: Snapshot) -> None:
        self._subs = snapshot.list(Subscription, namespace)
        reach = in_reach(namespace, self._subs, snapshot)
        catalogs = {each: given[each] for each in reach if each in given}
        self._offer = Offer(list(catalogs.values()), [each for each in reach if each not in given])
        self._csvs = installed(namespace, self._subs, snapshot)
        self._operators: dict[Subscription, Operator] = {}
        subscribed = {each.installed_csv for each in self._subs}
        start: State = {Operator(name): csv for name, csv in self._csvs.items() if name not in subscribed}
        #: The operators from a catalog that was not given. They stay as they are, or with hope get out of the way.
        self._unseen: State = {}
        self._gone: dict[Subscription, Cause] = {}
        for sub in self._subs:
            catalog, current = catalogs.get(source_of(sub)), self._csvs.get(sub.installed_csv) or awaited(sub)
            self._operators[sub] = Operator(
                str(sub), catalog.packages.get(sub.package) if catalog else None, sub.channel
            )
            if catalog or source_of(sub) not in reach:
                start[self._operators[sub]] = current
                if gone := causes.what_is_gone(sub, catalog, current):
                    self._gone[sub] = gone
            elif sub.installed_csv in self._csvs:
                self._unseen[self._operators[sub]] = current
        if not self._gone:
            require_no_upgrade(namespace, snapshot)
            self._runs, self._hopeful = (
                self._orders(start | self._unseen, hopeful=False),
                self._orders(start, hopeful=True),
            )
            self._involved = {each for run in self._runs for each in run.involved}

    def path(self, sub: Subscription, openshift_version: str = "") -> UpgradePath:
        if self._gone:
            own_first = [self._gone[each] for each in sorted(self._gone, key=lambda each: each != sub)[:20]]
            return UpgradePath(sub.namespace, sub.name, sub.installed_csv, [], Verdict.FAILS, own_first)
        operator, run = self._operators[sub], self._runs[0]
        if doubts := self._doubts(sub, operator):
            return unknown_path(sub, *doubts)
        path = [run.states[0].get(operator) or awaited(sub), *run.hops(operator)]
        blockers, warnings = causes.blockers(sub, operator, path, run), list[Cause]()
        if operator.package and not run.unresolvable:
            # One Manual Subscription makes every plan in its namespace wait.
            warnings += causes.of_hops(sub, operator.package, path, not any(each.manual for each in self._subs))
            warnings += [*causes.of_dependencies(path, run.dependencies), *causes.of_openshift(path, openshift_version)]
        verdict = Verdict.FAILS if blockers else Verdict.PASSES
        hops, versions = [each.name for each in path[1:]], [str(each.version) for each in path]
        return UpgradePath(sub.namespace, sub.name, sub.installed_csv, hops, verdict, blockers, warnings, [], versions)

    def _orders(self, start: State, hopeful: bool) -> list[Run]:
        """One run, and one more for each operator that was part of a conflict, in which that operator chooses first."""
        run = Run(start, self._offer, hopeful)
        return [run, *(Run(start, self._offer, hopeful, first) for first in run.involved if run.order_matters)]

    def _doubts(self, sub: Subscription, operator: Operator) -> list[str]:
        """A path is known only if it is the same in every run."""
        # These runs are only some of the orders. So one that matters puts all operators with a conflict in doubt.
        rivals = {operator} | (self._involved if operator in self._involved else set())
        if at_random := sorted(each.name for each in rivals if len({run.outcome(each) for run in self._runs}) > 1):
            return [f"hops in this namespace exclude each other, and OLM would choose at random for {some(at_random)}"]
        if any(run.outcome(operator) != self._runs[0].outcome(operator) for run in self._hopeful):
            needs = dict.fromkeys(text for run in self._hopeful for text in run.assumed)
            return [
                *list(needs)[:3],
                *(f"the catalog {each} may decide this, and was not given" for each in self._offer.missing),
            ]
        if self._runs[0].unresolvable:
            return []
        if not operator.package:
            return [f"its catalog {source_of(sub)} was not given"]
        if sub.installed_csv not in self._csvs:
            return ["it has no installed CSV"]
        # OLM holds a neighbour back for a need that is there, and not for one that a later hop will bring.
        return [
            f"{after.name} needs {need.text}. {other.name} has it, but may move on in a catalog that was not given"
            for before, after in pairwise([self._csvs[sub.installed_csv], *self._runs[0].hops(operator)])
            for need in after.needs
            for other in self._unseen.values()
            if need not in before.needs and need.is_met_by(other)
        ][:3]
