"""Where saved objects are complete, so that what they lack is absent and not merely unknown."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from repair.model.apiserver import Service
from repair.model.locks import Lease
from repair.model.olm import GROUP
from repair.model.resource import Kind, Namespace
from repair.model.times import newest
from repair.model.workloads import Pod
from repair.saved.document import Document
from repair.saved.layout import PathHint, Place

#: Their absence is what makes a lock or an API look dead, so a few saved one by one do not cover a namespace.
_NEED_A_LIST = (Pod.KIND, Service.KIND)
#: A tree that has one file for each object has all of these groups. Of others, it has what happens to be related.
_GATHERED_IN_FULL = (
    GROUP,
    "olm.operatorframework.io",
    "apiregistration.k8s.io",
    "admissionregistration.k8s.io",
    Lease.KIND.group,
)
ALL = "*"


class Coverage:
    def __init__(self) -> None:
        #: The namespaces that are known to exist.
        self.namespaces: set[str] = set()
        #: The files are a must-gather, so an object of OLM's that has no file does not exist.
        self.has_all_of_olm = False
        #: The namespaces with objects of OLM's from other files, which may be of another time or cluster.
        self._outside_the_tree: set[str] = set()
        self._kinds: set[Kind] = set()
        #: Where anything was saved, and where a whole list was.
        self.seen: set[Place] = set()
        self.listed: set[Place] = set()
        #: Saved as single objects, or not parsed yet. That is all of them unless a file beside them is broken.
        self._gathered: set[Place] = set()
        self._broken: set[Place] = set()
        self._searchable: set[Kind] = set()
        self._saved_by: dict[Place, datetime] = {}

    def add(self, documents: list[Document], hint: PathHint) -> None:
        """All of one file."""
        latest = newest(*(each.latest for document in documents for each in document.objects))
        whole = {each.name for document in documents for each in document.objects if isinstance(each, Namespace)}
        self.namespaces |= whole
        for document in documents:
            places = set(document.places)
            if hint.place and hint.is_list and document.is_list:
                places.add(hint.place)
            self._record(places)
            if not hint.place:
                self._outside_the_tree |= {
                    each.namespace
                    for each in document.objects
                    if each.KIND.group == GROUP and (each.uid or each.has_status)
                }
            if document.is_list:
                # A tree is saved in one go. Other files may be from different times.
                self._add_list(document, places, None if hint.place else latest)
            elif hint.place:
                self._gathered |= {place for place in places if _is_gathered(place.kind, hint)}
            else:
                # Objects that come with their Namespace are a copy of it. Others were picked by name.
                copied = {place for place in places if place.namespace in whole or (whole and not place.namespace)}
                self._gathered |= {place for place in copied if place.kind not in _NEED_A_LIST}

    def _add_list(self, document: Document, places: set[Place], latest: datetime | None) -> None:
        # One `kubectl get` reads one namespace or all of them.
        namespaces = Counter(place.kind for place in document.places)
        everywhere = {Place(kind, ALL) for kind, count in namespaces.items() if count > 1}
        if len(document.namespaces) > 1:
            self._searchable.update(namespaces)
        for place in places | everywhere:
            self.listed.add(place)
            if latest:
                self._saved_by[place] = max(latest, self._saved_by.get(place, latest))

    def add_unparsed(self, place: Place, hint: PathHint) -> None:
        self._record([place])
        if hint.is_list or _is_gathered(place.kind, hint):
            self._gathered.add(place)

    def forget_unparsed(self, place: Place, hint: PathHint) -> None:
        """A list that is about to be parsed has to show for itself that it is whole."""
        if hint.is_list:
            self._gathered.discard(place)

    def _record(self, places: Collection[Place]) -> None:
        self.seen.update(places)
        self._kinds.update(place.kind for place in places)
        self.namespaces |= {place.namespace for place in places} - {""}

    def add_broken(self, places: Collection[Place]) -> None:
        """A file could not be read, so the objects saved one by one beside it may not be all."""
        self._broken.update(places)
        self.namespaces |= {place.namespace for place in places} - {"", ALL}

    def has(self, kind: Kind) -> bool:
        return kind in self._kinds or (self.has_all_of_olm and kind.group == GROUP)

    def has_trace_of(self, group: str) -> bool:
        """Whether anything of this API group was saved, even in a file that cannot be read."""
        return any(kind.group == group for kind in (*self._kinds, *(place.kind for place in self._broken)))

    def covers(self, place: Place) -> bool:
        implied = self.has_all_of_olm and place.kind.group == GROUP and place.namespace not in self._outside_the_tree
        is_gathered = (implied or place in self._gathered) and not _within(place, self._broken)
        return is_gathered or _within(place, self.listed)

    def lacking(self, kind: Kind) -> list[str]:
        """The namespaces that a search of the whole cluster cannot answer for.

        A list with objects from several namespaces was made with `--all-namespaces`. That is enough for a search.
        To call an object of one namespace gone, `covers` asks that the kind itself shows it.
        """
        return [it for it in sorted(self.namespaces) if not (kind in self._searchable or self.covers(Place(kind, it)))]

    def saved_by(self, place: Place) -> datetime | None:
        """The newest time in the files that list it."""
        return newest(self._saved_by.get(place), self._saved_by.get(Place(place.kind, ALL)))


def _is_gathered(kind: Kind, hint: PathHint) -> bool:
    return kind.group in _GATHERED_IN_FULL and not hint.selective


def _within(place: Place, places: set[Place]) -> bool:
    return place in places or Place(place.kind, ALL) in places
