"""Where saved objects are complete, so that what they lack is absent and not merely unknown."""

import re

from repair.dump.documents import Document
from repair.dump.layout import Hint, Place
from repair.model.extensions import Service
from repair.model.resource import Kind, Namespace
from repair.model.views import WHOLE_VIEWS
from repair.model.workloads import Pod

#: Their absence is what makes a lock or an API look dead, so a few saved one by one do not cover a namespace.
_NEED_A_LIST = (Pod.KIND, Service.KIND)
_KIND = re.compile(r"""\bkind["']?: *["']?(\w+)""")
_NAMESPACE = re.compile(r"""\bnamespace["']?: *["']?([-a-z0-9]+)""")


class Coverage:
    def __init__(self) -> None:
        self.namespaces: set[str] = set()
        self._everywhere: set[Kind] = set()
        self._listed: set[Place] = set()
        self._one_by_one: set[Place] = set()
        self._broken: set[Place] = set()
        self._kinds: set[Kind] = set()

    def add(self, document: Document, hint: Hint) -> None:
        places = {Place(kind, namespace) for kind, namespaces in document.places.items() for namespace in namespaces}
        if hint.place and hint.is_list and document.is_list:
            places.add(hint.place)
        (self._listed if document.is_list else self._one_by_one).update(places)
        self._kinds.update(place.kind for place in places)
        self.namespaces.update(place.namespace for place in places if place.namespace)
        self.namespaces.update(each.resource.name for each in document.objects if isinstance(each.resource, Namespace))
        if document.is_list:
            # One `kubectl get` reads one namespace or all of them.
            self._everywhere.update(kind for kind, namespaces in document.places.items() if len(namespaces) > 1)

    def spoil(self, hint: Hint, text: str) -> None:
        """A file could not be read, so the objects saved one by one beside it may not be all."""
        if hint.place:
            self._broken.add(hint.place)
            return
        names, namespaces = set(_KIND.findall(text)), set(_NAMESPACE.findall(text))
        kinds = [kind for kind in WHOLE_VIEWS if kind.name in names]
        self._broken.update(Place(kind, namespace) for kind in kinds for namespace in namespaces or {"*"})

    def has(self, kind: Kind) -> bool:
        return kind in self._kinds

    def is_everywhere(self, kind: Kind) -> bool:
        return kind in self._everywhere or not kind.namespaced

    def covers(self, place: Place) -> bool:
        if place.kind in self._everywhere or place in self._listed:
            return True
        broken = place in self._broken or Place(place.kind, "*") in self._broken
        return place in self._one_by_one and place.kind not in _NEED_A_LIST and not broken
