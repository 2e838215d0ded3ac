"""Fills a snapshot from a cluster."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait

from repair.engine.observer import Observer
from repair.engine.rights import is_basic_read
from repair.gateway.cluster import Cluster, Unserved
from repair.gateway.failure import ApiFailure, Stopped
from repair.model.olm.catalogs import CATALOG_NAMESPACE, PackageManifest
from repair.model.report import Error
from repair.model.resource import Detail, Kind, Namespace, Resource
from repair.model.scope import Scope
from repair.model.snapshot import Query, Snapshot
from repair.model.views import WHOLE_VIEWS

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

    def load(self, queries: Collection[Query]) -> None:
        reads = {query: self._read_for(query) for query in queries}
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
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            pending = {pool.submit(self._read, read): read for read in due}
            try:
                while pending:
                    plural = next(iter(pending.values())).view.KIND.plural
                    self._observer.progress(f"Reading {plural} ({len(due) - len(pending)} of {len(due)} done)")
                    for future in wait(pending, timeout=0.2).done:
                        self._learn(pending.pop(future), future)
            except KeyboardInterrupt:
                # In the library, so that leaving the pool does not wait for every read.
                self._cluster.budget.stop("the run was interrupted")
                raise

    def _read(self, read: Query) -> list[Resource]:
        cluster = self._cluster.impatient() if read.view.OPTIONAL else self._cluster
        return cluster.read(self._within_rights(read), not self._consistent)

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
        if view.DETAIL is Detail.TABLE:
            # Before a write, one read serves summaries and whole objects alike, so that the two agree.
            view, name = WHOLE_VIEWS[view.KIND] if self._consistent else view, None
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
