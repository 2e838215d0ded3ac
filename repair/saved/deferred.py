"""The files that are parsed only if a check asks for what they hold."""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from repair.model.resource import Kind, Resource
from repair.model.snapshot import Query
from repair.model.views import WHOLE_VIEWS
from repair.saved.files import File
from repair.saved.layout import PathHint, Place
from repair.saved.limits import MIB

#: This much is parsed at once all the same, so that a small tree has every broken file reported.
_EAGER_BYTES = MIB
#: How much may be held compressed in memory, to spare a tar archive further passes.
_KEPT_BYTES = 64 * MIB
_NAME = re.compile(rb"""name"?: *+["']?([-\w.:]++)""")
_END_OF_A_LIST = re.compile(rb"\nkind: \w*List\n|\n\}\s*\Z")
_NEXT_PAGE = re.compile(rb"""continue"?: ?"?\w""")


class Entry(NamedTuple):
    #: A compressed archive is fast only when it is read in order.
    order: int
    file: File
    hint: PathHint
    #: For a kind that has no view of its own: the view to read it with.
    view: type[Resource] | None = None
    #: For a search in every namespace: it is parsed only if it has one of these names.
    names: Collection[bytes] = ()

    def is_wanted(self, data: bytes) -> bool:
        return not self.names or any(name in self.names for name in _NAME.findall(data))


class Deferred:
    def __init__(self, always_read: Collection[Kind]) -> None:
        self._always_read = always_read
        self._by_place: dict[Place, dict[int, Entry]] = defaultdict(dict)
        #: The files with kinds that have no view, by a kind's name or its `plural.group`.
        self._others: dict[str, list[Entry]] = defaultdict(list)
        self._read_with: set[type[Resource]] = set()
        self._eager_left, self._kept_left = _EAGER_BYTES, _KEPT_BYTES

    def can_wait(self, hint: PathHint, data: bytes) -> bool:
        """Until it is parsed, a list counts as whole. So one that does not look whole cannot wait."""
        if hint.kind in self._always_read or not data.startswith((b"---", b"apiVersion", b"{")):
            return False
        self._eager_left -= len(data)
        if self._eager_left >= 0:
            return False
        ends = data[:512] + data[-512:]
        return not hint.is_list or bool(_END_OF_A_LIST.search(data[-512:]) and not _NEXT_PAGE.search(ends))

    def add(self, entry: Entry, place: Place, data: bytes) -> None:
        if data and entry.file.slow_to_reopen and self._kept_left > 0:
            packed = zlib.compress(data, 1)
            self._kept_left -= len(packed)
            entry = entry._replace(file=entry.file._replace(opener=lambda: io.BytesIO(zlib.decompress(packed))))
        self._by_place[place][entry.order] = entry

    def add_others(self, entry: Entry, kinds: Iterable[str]) -> None:
        for kind in kinds:
            self._others[kind].append(entry)

    def remove(self, entry: Entry, place: Place) -> None:
        self._by_place[place].pop(entry.order, None)

    def due(self, queries: Collection[Query]) -> list[Entry]:
        return sorted([*self._of_known_kinds(queries), *self._of_other_kinds(queries)], key=lambda entry: entry.order)

    def _of_known_kinds(self, queries: Collection[Query]) -> Iterator[Entry]:
        places = {Place(query.view.KIND, query.namespace or "") for query in queries}
        searches: dict[Kind, set[bytes]] = defaultdict(set)
        for query in (each for each in queries if each.view.KIND.namespaced and not each.namespace):
            searches[query.view.KIND].add((query.name or "").encode(errors="replace"))
        for place, entries in self._by_place.items():
            names = searches[place.kind]
            if place in places or b"" in names:
                yield from entries.values()
            elif names:
                yield from (entry._replace(names=names) for entry in entries.values())

    def _of_other_kinds(self, queries: Collection[Query]) -> Iterator[Entry]:
        for view in {query.view for query in queries if query.view.KIND not in WHOLE_VIEWS} - self._read_with:
            self._read_with.add(view)
            yield from (it._replace(hint=PathHint(), view=view) for it in self._others[view.KIND.name])
            yield from (
                it._replace(hint=it.hint._replace(kind=view.KIND), view=view) for it in self._others[view.KIND.resource]
            )
