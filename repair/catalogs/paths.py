"""Gives each Subscription of a namespace its upgrade path, and the verdict on it."""

from collections.abc import Iterator, Mapping, Sequence

from repair.catalogs import causes
from repair.catalogs.bundles import Bundle
from repair.catalogs.cluster import Source, awaited, in_reach, installed, require_no_upgrade, source_of
from repair.catalogs.graph import Catalog
from repair.catalogs.resolver import Operator, Run, State
from repair.model.cause import Cause
from repair.model.olm.subscription import Subscription
from repair.model.report import UpgradePath, Verdict
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some


def unknown_path(sub: Subscription, *reasons: str) -> UpgradePath:
    return UpgradePath(sub.namespace, sub.name, sub.installed_csv, [], Verdict.UNKNOWN, unknown=list(reasons))


def _failed(sub: Subscription, blockers: list[Cause]) -> UpgradePath:
    return UpgradePath(sub.namespace, sub.name, sub.installed_csv, [], Verdict.FAILS, blockers)


class Forecast:
    """What OLM would do in one namespace if these CatalogSources served these catalogs. It may raise `Unknown`."""

    def __init__(self, namespace: str, given: Mapping[Source, Catalog], snapshot: Snapshot) -> None:
        self._subs = snapshot.list(Subscription, namespace)
        if damaged := next((each for each in self._subs if each.damaged or each.omitted), None):
            raise Unknown(damaged.omitted or f"{damaged} has a value of the wrong type")
        reach = in_reach(namespace, self._subs, snapshot)
        self._catalogs = {each: given[each] for each in reach if each in given}
        self._missing = [each for each in reach if each not in given]
        self._csvs = installed(namespace, self._subs, snapshot)
        self._operators = {sub: self._operator(sub) for sub in self._subs}
        self._gone = list(self._what_is_gone())
        if not self._gone:
            require_no_upgrade(namespace, snapshot)
            self._runs = [self._ways(hopeful=False), self._ways(hopeful=True)]

    def path(self, sub: Subscription, openshift_version: str = "") -> UpgradePath:
        if self._gone:
            return _failed(sub, self._gone)
        operator, run = self._operators[sub], self._runs[0][0]
        if doubts := self._doubts(sub, operator):
            return unknown_path(sub, *doubts)
        if run.unresolvable and not run.hops(operator):
            return _failed(sub, [causes.unresolvable(run.unresolvable)])
        if not operator.package:
            return unknown_path(sub, f"its catalog {sub.source_namespace}/{sub.source} was not given")
        if sub.installed_csv not in self._csvs:
            return unknown_path(sub, "it has no installed CSV")
        hops = run.hops(operator)
        path, blockers = [run.states[0][operator], *hops], []
        if run.unresolvable:
            blockers = [causes.unresolvable(run.unresolvable)]
        elif run.circles(operator):
            blockers = [causes.circle(path)]
        elif path[-1].version < operator.package.head(sub.channel).version:
            blockers = [causes.stops_short(sub, operator.package, path[-1], run.denied.get(operator, ()))]
        warnings = [*causes.of_hops(sub, operator.package, path), *causes.of_dependencies(path, run.dependencies)]
        # One Manual Subscription makes every plan in its namespace wait.
        if hops and not any(each.manual for each in self._subs):
            warnings.append(causes.automatic())
        if openshift_version:
            warnings.append(causes.of_openshift(path, openshift_version))
        verdict = Verdict.FAILS if blockers else Verdict.PASSES
        names, versions = [each.name for each in hops], [str(each.version) for each in path]
        return UpgradePath(sub.namespace, sub.name, path[0].name, names, verdict, blockers, warnings, [], versions)

    def _operator(self, sub: Subscription) -> Operator:
        catalog = self._catalogs.get(source_of(sub), Catalog())
        return Operator(str(sub), catalog.packages.get(sub.package), sub.channel)

    def _current(self, sub: Subscription) -> Bundle:
        return self._csvs.get(sub.installed_csv) or awaited(sub)

    def _what_is_gone(self) -> Iterator[Cause]:
        for sub, (_, package, channel) in self._operators.items():
            if source_of(sub) in self._missing:
                continue
            if source_of(sub) not in self._catalogs:
                yield causes.source_gone(sub)
            elif not package:
                yield causes.package_gone(sub)
            elif channel and channel not in package.channels:
                yield causes.channel_gone(sub, package, self._current(sub))

    def _ways(self, hopeful: bool) -> list[Run]:
        """One run, and one more for each operator that was part of a conflict, in which that operator chooses first."""
        subscribed = {each.installed_csv for each in self._subs}
        start: State = {Operator(name): csv for name, csv in self._csvs.items() if name not in subscribed}
        for sub, operator in self._operators.items():
            # An operator from a catalog that was not given stays as it is, or, with hope, gets out of everyone's way.
            if operator.package or (sub.installed_csv in self._csvs and not hopeful):
                start[operator] = self._current(sub)
        catalogs, missing = list(self._catalogs.values()), bool(self._missing)
        run = Run(start, catalogs, missing, hopeful)
        return [run, *(Run(start, catalogs, missing, hopeful, first) for first in run.involved)]

    def _doubts(self, sub: Subscription, operator: Operator) -> Sequence[str]:
        """A path is known only if it is the same in every run."""
        plain, hopeful = ({run.outcome(operator) for run in runs} for runs in self._runs)
        involved = {each for run in self._runs[0] for each in run.involved}
        # These runs are only some of the orders. So one that matters puts all operators with a conflict in doubt.
        at_random = sorted(
            each.name for each in involved | {operator} if len({run.outcome(each) for run in self._runs[0]}) > 1
        )
        if at_random and (operator in involved or len(plain) > 1):
            return [f"hops in this namespace exclude each other, and OLM would choose at random for {some(at_random)}"]
        if plain == hopeful:
            return []
        assumed = [(name, need) for run in self._runs[1] for need, name in run.assumed.items()]
        rules = [f"{name} needs {need.text}, and CEL is not evaluated" for name, need in assumed if need.has_cel]
        needs = [f"{name} needs {need.text}" for name, need in assumed if not need.has_cel]
        absent = [f"the catalog {'/'.join(each)} may decide this, and was not given" for each in self._missing]
        return list(dict.fromkeys([*rules[:3], *needs[:3], *absent]))
