"""Fills a snapshot from a cluster."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from repair.engine.observer import Observer
from repair.engine.rights import is_basic_read
from repair.engine.scanning.selectors import covering
from repair.gateway.cluster import Cluster, Unserved
from repair.gateway.failure import ApiFailure, Stopped
from repair.model.olm.catalogs import CATALOG_NAMESPACE, PackageManifest
from repair.model.olm.csv import CSV
from repair.model.report import Error
from repair.model.resource import Kind, Namespace, Resource
from repair.model.scope import Scope
from repair.model.snapshot import Query, Snapshot, matching
from repair.model.workloads import Pod

CONCURRENCY = 6


class Loader:
    """For a scan it reads small kinds once, from the server's cache. If `consistent`, it reads just what is asked."""

    def __init__(self, cluster: Cluster, scope: Scope, observer: Observer, *, consistent: bool) -> None:
        self.snapshot = Snapshot(cluster.transport.now())
        self.snapshot.live = True
        self.errors: list[Error] = []
        self._cluster = cluster
        self._scope = scope
        self._observer = observer
        self._consistent = consistent
        self._failed: dict[Query, str] = {}
        #: For each optional kind that was asked for: why it cannot be read, or nothing if it can.
        self._optional: dict[Kind, str] = {}
        #: The pods that were found by their labels, by namespace and name.
        self._selected: dict[str, dict[str, Resource]] = defaultdict(dict)

    def load(self, queries: Collection[Query]) -> None:
        by_label = [each for each in queries if each.view is Pod and each.namespace and each.labels and not each.name]
        self._select(by_label)
        selected = set(by_label)
        reads = {query: self._read_for(query) for query in queries if query not in selected and not self._recall(query)}
        due = [read for read in dict.fromkeys(reads.values()) if read not in self._failed]
        # One read shows whether an optional kind can be read at all, which spares the others.
        trials = {read.view: read for read in due if read.view.OPTIONAL and read.view.KIND not in self._optional}
        first = dict.fromkeys(read for read in due if trials.get(read.view, read) == read)
        self._fetch(first)
        self._fetch([read for read in due if read not in first])
        for query, read in reads.items():
            if read in self._failed:
                self.snapshot.give_up(query, self._failed[read])
        self.snapshot.now = self._cluster.transport.now()

    def _fetch(self, reads: Collection[Query]) -> None:
        due = []
        for read in reads:
            if read.view.KIND in self.snapshot.unserved:
                self.snapshot.learn(read, [])
            elif why := self._optional.get(read.view.KIND):
                self._failed[read] = why
            else:
                due.append(read)
        # The server takes longest over the CSVs, so it begins with them.
        due.sort(key=lambda each: each.view is not CSV)
        for read, answer in self._answers([(each, "") for each in due]):
            self._learn(read, answer)

    def _select(self, queries: Sequence[Query]) -> None:
        """Answers the lookups of pods by their labels, with a few lists for all of them."""
        together = not (self._consistent or self._scope.namespaces)
        places: dict[Query, list[Query]] = defaultdict(list)
        for query in queries:
            places[Query(Pod, None if together else query.namespace)].append(query)
        reads = [
            (place, selector)
            for place, asked in places.items()
            if place not in self._failed
            for selector in covering(each.labels for each in asked)
        ]
        namespaces = {each.namespace for each in queries}
        for place, answer in self._answers(reads):
            try:
                for pod in answer.result():
                    if pod.namespace in namespaces:
                        self._selected[pod.namespace][pod.name] = pod
            except ApiFailure as failure:
                self._fail(place, failure)
        for place, asked in places.items():
            for query in asked:
                if place in self._failed:
                    self.snapshot.give_up(query, self._failed[place])
                else:
                    self.snapshot.learn(query, matching(query, self._selected[query.namespace or ""]))

    def _recall(self, query: Query) -> bool:
        """Answers the lookup of a pod that a scan has seen already, as the owner of an operator's lock usually is."""
        is_one_pod = query.view is Pod and query.is_one_object and not self._consistent
        found = matching(query, self._selected.get(query.namespace or "", {})) if is_one_pod else []
        if found:
            self.snapshot.learn(query, found)
        return bool(found)

    def _answers(self, reads: Sequence[tuple[Query, str]]) -> Iterator[tuple[Query, Future[list[Resource]]]]:
        """Each read comes with a further label selector."""
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            pending = {pool.submit(self._read, *each): each[0] for each in reads}
            try:
                while pending:
                    plural = next(iter(pending.values())).view.KIND.plural
                    self._observer.progress(f"Reading {plural} ({len(reads) - len(pending)} of {len(reads)} done)")
                    for future in wait(pending, timeout=0.2).done:
                        yield pending.pop(future), future
            except (KeyboardInterrupt, GeneratorExit):
                # In the library, so that leaving the pool does not wait for every read.
                self._cluster.budget.stop("the run was interrupted")
                raise

    def _read(self, read: Query, selector: str) -> list[Resource]:
        cluster = self._cluster.impatient() if read.view.OPTIONAL else self._cluster
        return cluster.read(self._within_rights(read), not self._consistent, selector)

    def _within_rights(self, read: Query) -> Query:
        """The package server shows a global catalog's packages in every namespace, so a tenant asks in its own."""
        own = self._scope.namespaces
        if read.view is not PackageManifest or read.namespace or not own:
            return read
        home = dict(read.labels).get(CATALOG_NAMESPACE)
        return read._replace(namespace=home if home in own else own[0])

    def _learn(self, read: Query, answer: Future[list[Resource]]) -> None:
        try:
            self.snapshot.learn(read, answer.result())
            if read.view.OPTIONAL:
                self._optional.setdefault(read.view.KIND, "")
        except Unserved:
            self.snapshot.unserved.add(read.view.KIND)
            self.snapshot.learn(read, [])
        except ApiFailure as failure:
            self._fail(read, failure)

    def _read_for(self, query: Query) -> Query:
        view, namespace, name, labels = query
        if view.WIDE and name is None and not labels and not self._consistent and not self._scope.namespaces:
            namespace = None
        return Query(view, namespace, name, labels)

    def _fail(self, read: Query, failure: ApiFailure) -> None:
        view, namespace, name, _ = self._within_rights(read)
        verb = "get" if read.is_one_object else "list"
        place = name if view.KIND is Namespace.KIND else namespace
        error = failure.as_error(verb, view.KIND, place)
        # A run with --namespace is not expected to have rights elsewhere.
        excused = failure.status == 403 and not self._scope.sees(place)
        if excused:
            self._failed[read] = f"may not {verb} {error.resource} {f'in {place}' if place else 'cluster-wide'}"
        elif failure.status in (None, 401, 403):
            self._failed[read] = error.message
        else:
            self._failed[read] = f"could not {verb} {error.resource}: {error.message}"
        # A new image has to work under the Roles of the first release.
        is_new_right = failure.status == 403 and not is_basic_read(verb, view.KIND)
        if view.OPTIONAL:
            if failure.status != 403 or not namespace:
                self._optional[view.KIND] = self._failed[read]
        elif not (excused or is_new_right or view.EXCUSED or isinstance(failure, Stopped)):
            self.errors.append(error)
