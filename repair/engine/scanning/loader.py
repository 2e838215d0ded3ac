"""Fills a snapshot from a cluster."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import NamedTuple

from repair.checks.check import Right
from repair.engine.observer import Observer
from repair.engine.rights import NOT_FOR_TENANTS
from repair.engine.scanning.selectors import covering
from repair.gateway.cluster import Cluster, Unserved
from repair.gateway.failure import ApiFailure, Stopped
from repair.model.fields import Fields, Json
from repair.model.grouping import grouped
from repair.model.olm.catalogs import CATALOG_NAMESPACE, PackageManifest
from repair.model.olm.csv import CSV, WholeCSV
from repair.model.olm.installplan import FailedPlan
from repair.model.report import Error
from repair.model.resource import Kind, Namespace, Resource
from repair.model.scope import Scope
from repair.model.snapshot import Query, Snapshot, Unknown, matching
from repair.model.workloads import Pod

CONCURRENCY = 6
#: When preflight asks for the whole CSVs of more namespaces, one list of the cluster costs less.
_MOST_LISTS_OF_CSVS = 100


class _Read(NamedTuple):
    query: Query
    #: For pods that are looked up by their labels: one of the selectors that between them find them all.
    selector: str | None = None


def _selects_pods(query: Query) -> bool:
    return query.view is Pod and bool(query.namespace and query.labels) and not query.name


class Loader:
    """For a scan it reads small kinds once, from the server's cache. If `consistent`, it reads just what is asked."""

    def __init__(
        self,
        cluster: Cluster,
        scope: Scope,
        observer: Observer,
        *,
        consistent: bool,
        declared: Callable[[Right], bool],
    ) -> None:
        """It is an error if a read is refused that the selected checks have `declared`."""
        self.snapshot = Snapshot(cluster.transport.now())
        self.snapshot.live = True
        self.errors: list[Error] = []
        self._cluster = cluster
        self._scope = scope
        self._is_declared = declared
        self._observer = observer
        self._consistent = consistent
        self._failed: dict[Query, str] = {}
        #: For each optional kind that was asked for: why it cannot be read, or nothing if it can.
        self._optional: dict[Kind, str] = {}
        #: The pods that were found by their labels, by namespace and name.
        self._selected: dict[str | None, dict[str, Resource]] = defaultdict(dict)
        #: The labels that pods were looked up by, in each namespace.
        self._pod_labels: dict[str | None, list[dict[str, str]]] = {}

    def load(self, queries: Collection[Query]) -> None:
        counts = Counter(query.view for query in queries)
        sources = {query: self._source_of(query, counts[query.view]) for query in queries}
        reads = list(dict.fromkeys(_Read(source) for query, source in sources.items() if not _selects_pods(query)))
        # A few lists answer all the lookups of pods by their labels.
        by_labels = grouped((sources[each], each.labels) for each in sources if _selects_pods(each))
        reads += [_Read(source, selector) for source, labels in by_labels.items() for selector in covering(labels)]
        self._pod_labels = grouped((each.namespace, dict(each.labels)) for each in sources if _selects_pods(each))
        # One read shows whether an optional kind can be read at all, which spares the others.
        optional = [each for each in reads if each.query.view.OPTIONAL and each.query not in self._failed]
        probes = {each.query.view: each for each in optional if each.query.view.KIND not in self._optional}
        first = dict.fromkeys(each for each in reads if probes.get(each.query.view, each) == each)
        later = (each for each in reads if each not in first or self._may_be_selected(each.query))
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            self._fetch((each for each in first if not self._may_be_selected(each.query)), pool)
            self._fetch((each for each in later if not self._answer_from_selected(each.query)), pool)
            self.snapshot.answer_questions(partial(pool.map, self._cluster.ask))
        for query, source in sources.items():
            if source in self._failed:
                self.snapshot.give_up(query, self._failed[source])
            elif _selects_pods(query):
                self.snapshot.learn(query, matching(query, self._selected[query.namespace]))
        self.snapshot.now = self._cluster.transport.now()

    def _source_of(self, query: Query, alike: int) -> Query:
        """The lookup that is sent in order to answer this one."""
        namespace = query.namespace if self._consistent or self._scope.namespaces else None
        if _selects_pods(query):
            return Query(Pod, namespace)
        is_wide = query.view.WIDE or (query.view is WholeCSV and alike > _MOST_LISTS_OF_CSVS)
        return Query(query.view, namespace) if is_wide and query.name is None and not query.labels else query

    def _may_be_selected(self, query: Query) -> bool:
        """The owner of an operator's lock is usually among the pods that a scan finds by their labels."""
        return query.view is Pod and query.is_one_object and not self._consistent

    def _answer_from_selected(self, query: Query) -> bool:
        if found := self._may_be_selected(query) and matching(query, self._selected[query.namespace]):
            self.snapshot.learn(query, found)
        return bool(found)

    def _fetch(self, reads: Iterable[_Read], pool: ThreadPoolExecutor) -> None:
        due = []
        for read in reads:
            kind = read.query.view.KIND
            if kind in self.snapshot.unserved:
                self.snapshot.learn(read.query, [])
            elif why := self._optional.get(kind):
                self._failed.setdefault(read.query, why)
            elif read.query not in self._failed:
                due.append(read)
        # The server takes longest over these, so it begins with them.
        due.sort(key=lambda each: each.query.view not in (CSV, FailedPlan) and each.selector is None)
        pending = {pool.submit(self._read, each): each for each in due}
        try:
            while pending:
                plural = next(iter(pending.values())).query.view.KIND.plural
                self._observer.progress(f"Reading {plural} ({len(due) - len(pending)} of {len(due)} done)")
                for future in wait(pending, timeout=0.2).done:
                    self._learn(pending.pop(future), future)
        except KeyboardInterrupt:
            # In the library, so that leaving the pool does not wait for every read.
            self._cluster.budget.stop("the run was interrupted")
            raise

    def _read(self, read: _Read) -> list[Resource]:
        cluster = self._cluster.best_effort() if read.query.view.OPTIONAL else self._cluster
        if read.selector is None:
            return cluster.read(self._within_rights(read.query), not self._consistent)
        return cluster.read(read.query, not self._consistent, read.selector, self._is_asked_for)

    def _is_asked_for(self, pod: Json) -> bool:
        """A selector also finds any number of pods that only share one label with an operator's."""
        meta = Fields(pod).child("metadata")
        labels = meta.child("labels").raw.items()
        return any(wanted.items() <= labels for wanted in self._pod_labels.get(meta.text("namespace"), ()))

    def _within_rights(self, read: Query) -> Query:
        """The package server shows a global catalog's packages in every namespace, so a tenant asks in its own."""
        own = self._scope.namespaces
        if read.view is not PackageManifest or read.namespace or not own:
            return read
        home = dict(read.labels).get(CATALOG_NAMESPACE)
        return read._replace(namespace=home if home in own else own[0])

    def _learn(self, read: _Read, answer: Future[list[Resource]]) -> None:
        query = read.query
        try:
            found = answer.result()
        except Unserved:
            self.snapshot.unserved.add(query.view.KIND)
            found = []
        except ApiFailure as failure:
            self._fail(query, failure)
            return
        if query.view.OPTIONAL:
            self._optional.setdefault(query.view.KIND, "")
        if read.selector is None:
            self.snapshot.learn(query, found)
        else:
            for pod in found:
                self._selected[pod.namespace][pod.name] = pod

    def _fail(self, read: Query, failure: ApiFailure) -> None:
        view, namespace, name, _ = self._within_rights(read)
        verb = "get" if read.is_one_object else "list"
        place = name if view.KIND is Namespace.KIND else namespace
        error = failure.as_error(verb, view.KIND, place)
        is_refusal = failure.status == 403
        # A run with --namespace is not expected to have rights elsewhere.
        ruled_out = not self._scope.sees(None if view.KIND.resource in NOT_FOR_TENANTS else place)
        if is_refusal and ruled_out:
            self._failed[read] = f"may not {verb} {error.resource} {f'in {place}' if place else 'cluster-wide'}"
        elif failure.status in (None, 401, 403):
            self._failed[read] = error.message
        else:
            self._failed[read] = f"could not {verb} {error.resource}: {error.message}"
        if view.OPTIONAL and not (is_refusal and namespace):
            self._optional[view.KIND] = self._failed[read]
        if is_refusal:
            if not ruled_out and self._is_declared(Right(verb, view.KIND)):
                self.errors.append(error)
        elif not (view.OPTIONAL or view.EXCUSED or isinstance(failure, Stopped)):
            self.errors.append(error)
            self.snapshot.outage = Unknown(self._failed[read], view.KIND)
