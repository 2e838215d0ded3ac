"""The objects that were read, and the answers that they allow."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from repair.model.locks import LONG_DURATION, Lock
from repair.model.objects import recency
from repair.model.olm.subscription import Subscription
from repair.model.resource import Kind, Namespace, Resource
from repair.model.snapshot import Query, Snapshot, by_name, matching
from repair.model.times import newest, parse_time
from repair.model.views import WHOLE_VIEWS
from repair.model.workloads import Pod
from repair.saved.coverage import Coverage
from repair.saved.document import Document
from repair.saved.layout import PathHint, Place

_LOCK_KINDS = [kind for kind, view in WHOLE_VIEWS.items() if issubclass(view, Lock)]
#: How long after the newest time in them the files may have been saved, as far as a lock's renewal is believed.
_SAVED_WITHIN = timedelta(days=1)
_TIME = rb""""?: ?["']?([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}Z)"""
_IDENTITY = re.compile(rb"""\n  resourceVersion: ["']([0-9]+)["']\n  uid: ([-0-9a-f]+)\n""")
_TIMES = (re.compile(rb"ime" + _TIME), re.compile(rb"creationTimestamp" + _TIME))

#: One view serves all lookups of a kind that has its own. Any other kind is read again for each view.
_Group = Kind | type[Resource]


class Store:
    def __init__(self, snapshot: Snapshot) -> None:
        self.coverage = Coverage()
        self.latest: datetime | None = None
        self.count = 0
        self._snapshot = snapshot
        #: By namespace and key.
        self._objects: dict[_Group, dict[str, dict[str, Resource]]] = defaultdict(lambda: defaultdict(dict))
        #: The version and uid of each object in a list. One in a file of its own can be cut off with no sign of it.
        self._listed: set[tuple[str, str]] = set()
        self._manifests: list[Resource] = []
        self._free_to_read: set[tuple[Kind, str]] = set()
        snapshot.is_free_to_read = lambda kind, namespace: (kind, namespace) in self._free_to_read

    def add(self, documents: list[Document], hint: PathHint) -> None:
        """All of one file."""
        self.count += sum(document.count for document in documents)
        self.coverage.add(documents, hint)
        for document in documents:
            for each in document.objects:
                self._keep(each)
                if document.is_list:
                    self._listed.add((each.version, each.uid))
                elif isinstance(each, Subscription) and not (
                    each.uid or each.version or each.created or each.has_status
                ):
                    self._manifests.append(each)

    def add_unparsed(self, place: Place, hint: PathHint, data: bytes) -> None:
        """`data` is empty for a file that was not even opened."""
        self.count += 1
        self.coverage.add_unparsed(place, hint)
        # The time of the files must not depend on what happens to be parsed.
        latest = max(max(pattern.findall(data), default=b"") for pattern in _TIMES)
        self.latest = newest(self.latest, parse_time(latest.decode()))
        # A check that reads plans only if that is free has nothing to find in a complete one, as most are.
        if data and (hint.is_list or b"\n  phase: Complete\n" not in data):
            self._free_to_read.add(place)

    def has_already(self, data: bytes) -> bool:
        """Whether a file is one object, of which a list had that very version. A must-gather has each pod twice."""
        found = [(version.decode(), uid.decode()) for version, uid in _IDENTITY.findall(data)]
        return data.count(b"\nkind: ") == len(found) == 1 and found[0] in self._listed

    def _keep(self, resource: Resource) -> None:
        self.latest = newest(self.latest, resource.latest)
        if resource.KIND.namespaced and not resource.namespace:
            self._snapshot.warnings.add(f"{resource} has no namespace, and was skipped")
            return
        known = self._objects[_group_of(type(resource))][resource.namespace]
        self._free_to_read.add((resource.KIND, resource.namespace))
        other = known.setdefault(resource.key, resource)
        if isinstance(resource, Namespace) and len({resource.uid, other.uid} - {""}) > 1:
            self._snapshot.warnings.add(f"{resource} was saved with two uids. Are these files from one cluster?")
        known[resource.key] = max(resource, other, key=recency)

    def _all(self, groups: Iterable[_Group]) -> Iterator[Resource]:
        return (each for group in groups for known in self._objects[group].values() for each in known.values())

    def drop_manifests(self) -> None:
        """A Subscription from Git, among objects from a cluster, would look as if it had lost its status."""
        for sub in self._manifests if any(each.uid for each in self._all(WHOLE_VIEWS)) else ():
            known = self._objects[sub.KIND][sub.namespace]
            if known.get(sub.key) is sub:
                self._snapshot.warnings.add(f"{sub} is a manifest and not a cluster's state, and was skipped")
                del known[sub.key]

    def cap_renewal_times(self) -> None:
        """The files were saved at their newest time or later, so a renewal after it is a sign of life.

        It does not move `now`: one holder with a fast clock would make every other look silent.
        """
        now = self._snapshot.now
        for lock in (each for each in self._all(_LOCK_KINDS) if isinstance(each, Lock)):
            if lock.record and lock.record.renewed and timedelta() < lock.record.renewed - now < _SAVED_WITHIN:
                lock.record = lock.record._replace(renewed=now)

    def answer(self, queries: Collection[Query]) -> None:
        searches: dict[_Group, list[Query]] = defaultdict(list)
        for query in queries:
            kind = query.view.KIND
            if query.view.ADD_ON and not self.coverage.has_trace_of(kind.group):
                self._snapshot.unserved.add(kind)
                self._snapshot.learn(query, [])
            elif not self.coverage.has(kind):
                self._snapshot.give_up(query, f"no {kind.resource} were saved")
            elif kind.namespaced and not query.namespace:
                searches[_group_of(query.view)].append(query)
            else:
                self._answer_in(Place(kind, query.namespace or ""), query)
        for group in searches.values():
            self._answer_everywhere(group[0].view, group)

    def _answer_everywhere(self, view: type[Resource], queries: Sequence[Query]) -> None:
        self._snapshot.partial[view.KIND] = self.coverage.lacking(view.KIND)
        groups = self._objects[_group_of(view)].values()
        index = by_name(groups) if any(query.name for query in queries) else {}
        for query in queries:
            within = index.get(query.name, []) if query.name else list(groups)
            self._snapshot.learn(query, [each for group in within for each in matching(query, group)])

    def _answer_in(self, place: Place, query: Query) -> None:
        kind, snapshot = place.kind, self._snapshot
        found = matching(query, self._objects[_group_of(query.view)].get(place.namespace, {}))
        if query.is_one_object and found:
            snapshot.learn(query, found)
        elif kind is Namespace.KIND and query.name and not self._lacks_namespace(query.name):
            snapshot.give_up(query, f"Namespace {query.name} was not saved")
        elif kind is Namespace.KIND and not query.name:
            snapshot.partial[kind] = sorted(self.coverage.namespaces - self._objects[kind][""].keys())
            snapshot.learn(query, found)
        elif kind is Pod.KIND and self._has_newer_lock(place):
            snapshot.give_up(query, "the pods were saved before a lock in this namespace was taken")
        elif self.coverage.covers(place):
            snapshot.learn(query, found)
        elif place in self.coverage.seen:
            snapshot.sampled.add(place)
            snapshot.learn(query, found)
        else:
            snapshot.give_up(query, f"no list of {kind.resource} was saved for this namespace")

    def _lacks_namespace(self, name: str) -> bool:
        """A namespace that objects are in exists, saved or not. And a list with one Namespace was asked for by name."""
        is_listed = Place(Namespace.KIND, "") in self.coverage.listed and len(self._objects[Namespace.KIND][""]) > 1
        return is_listed and name not in self.coverage.namespaces

    def _has_newer_lock(self, place: Place) -> bool:
        """Its holder would be missing from an older list of pods just because it did not exist yet."""

        def times_taken() -> Iterator[datetime | None]:
            pods = self._objects[Pod.KIND][place.namespace]
            for lock in (each for kind in _LOCK_KINDS for each in self._objects[kind][place.namespace].values()):
                if any(owner.kind == "Pod" and owner.name not in pods for owner in lock.owners):
                    yield lock.created
                if isinstance(lock, Lock) and lock.record and (lock.record.duration or 0) > LONG_DURATION:
                    yield lock.record.acquired

        saved_by = self.coverage.saved_by(place)
        return saved_by is not None and self._snapshot.derived(
            lambda: any(each and each > saved_by for each in times_taken()), place
        )


def _group_of(view: type[Resource]) -> _Group:
    return view.KIND if view.KIND in WHOLE_VIEWS else view
