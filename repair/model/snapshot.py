"""An indexed view of a cluster that tells what is absent from what is unknown."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar, cast

from repair.model.fields import Json
from repair.model.resource import Kind, Resource
from repair.model.times import parse_time
from repair.model.views import WHOLE_VIEWS, view_for

R = TypeVar("R", bound=Resource)
_T = TypeVar("_T")


class Query(NamedTuple):
    """A lookup. No namespace means all of them, and no name means every object."""

    view: type[Resource]
    namespace: str | None = None
    name: str | None = None

    @property
    def is_one_object(self) -> bool:
        """A `get`. A name with no namespace, of a kind that has them, is a search and takes a `list`."""
        return bool(self.name and (self.namespace or not self.view.KIND.namespaced))

    def wider(self) -> tuple["Query", ...]:
        """This lookup and those whose answers contain its answer, the narrowest first."""
        view, namespace, _ = self
        return (self, Query(view, namespace), Query(view))


class NotLoaded(Exception):
    """The lookup has not been fetched yet. Checks never catch this: the scan fetches it and runs them again."""

    def __init__(self, query: Query) -> None:
        self.query = query


class Unknown(Exception):
    """The lookup could not be answered. Nothing may be concluded from it, least of all absence."""

    def __init__(self, reason: str, kind: Kind | None = None) -> None:
        self.reason = reason
        self.kind = kind


class Snapshot:
    """The objects that checks look at, and the time at which they were seen.

    `from_objects` and `now` are public. The other methods serve the checks and may change.
    """

    def __init__(self, now: datetime) -> None:
        self.now = now
        self.warnings: set[str] = set()
        #: Kinds that the cluster has no CRD for.
        self.unserved: set[Kind] = set()
        #: For a kind that was saved in some namespaces only: the namespaces that lack it.
        self.partial: dict[Kind, list[str]] = {}
        #: Kinds and namespaces of which only some objects were saved, each by its name.
        self.sampled: set[tuple[Kind, str]] = set()
        self._answers: dict[Query, dict[str, dict[str, Resource]]] = {}
        self._gaps: dict[Query, str] = {}
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def from_objects(cls, objects: Iterable[Mapping[str, Any]], now: datetime | str | None = None) -> "Snapshot":
        """A cluster that holds just these objects, given as plain dicts. Whatever is not passed is absent."""
        moment = datetime.now(UTC) if now is None else parse_time(now)
        if moment is None:
            raise ValueError(f"now must be a datetime or an RFC 3339 time, not {now!r}")
        snapshot = cls(moment)
        found: dict[Kind, list[Resource]] = defaultdict(list)
        for raw in _flatten([objects] if isinstance(objects, Mapping) else objects):
            view = view_for(raw.get("apiVersion"), raw.get("kind"))
            if view and view.matters(raw):
                found[view.KIND].append(view(raw))
        for kind, view in WHOLE_VIEWS.items():
            snapshot.learn(Query(view), found[kind])
        return snapshot

    def learn(self, query: Query, objects: Iterable[Resource]) -> None:
        """Records the whole answer to a lookup."""
        answer: dict[str, dict[str, Resource]] = {}
        for each in sorted(objects, key=lambda each: (each.namespace, each.name)):
            self.warnings.update(each.warnings)
            if each.name and (each.namespace or not each.KIND.namespaced):
                answer.setdefault(each.namespace, {})[each.name] = each
            else:
                self.warnings.add(f"A {each.KIND.name} without a name or a namespace was passed over")
        self._answers[query] = answer

    def give_up(self, query: Query, reason: str) -> None:
        """Records that a lookup cannot be answered."""
        self._gaps[query] = reason

    def list(self, view: type[R], namespace: str | None = None) -> Sequence[R]:
        """The objects in a namespace, or in all, in order of name."""
        return self.find(view, namespace, None)

    def get(self, view: type[R], namespace: str | None, name: str) -> R | None:
        """The object, or None if it is known to be absent."""
        found = self.find(view, namespace, name) if name else ()
        return found[0] if found else None

    def pick(self, view: type[R], namespace: str, name: str) -> R | None:
        """As `get`, but out of the namespace's list, so that it takes the right to list and no request of its own."""
        return next((each for each in self.list(view, namespace) if each.name == name), None)

    def find(self, view: type[R], namespace: str | None, name: str | None) -> Sequence[R]:
        answer = self._answer(Query(view, namespace or None, name))
        groups = [answer.get(namespace, {})] if namespace else answer.values()
        if name is None:
            return [cast(R, each) for group in groups for each in group.values()]
        return [cast(R, group[name]) for group in groups if name in group]

    def require_all(self, view: type[Resource], namespace: str) -> None:
        """For a check that is about to conclude, from a list that it has read, that an object is gone."""
        if (view.KIND, namespace) in self.sampled:
            raise Unknown(f"only single {view.KIND.resource} were saved for this namespace", view.KIND)

    def holds(self, view: type[Resource], namespace: str) -> bool:
        """Whether this list is at hand, so that looking at it costs nothing."""
        return any(each in self._answers for each in Query(view, namespace).wider())

    def derived(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Computes an index once, so that a check that compares objects stays linear."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(_T, self._derived[key])

    def _answer(self, query: Query) -> dict[str, dict[str, Resource]]:
        asked = query.wider()
        whole = WHOLE_VIEWS[query.view.KIND]
        # Whole objects answer a lookup of summaries too.
        richer = query._replace(view=whole).wider() if whole is not query.view else ()
        for each in asked + richer:
            if each in self._answers and not self._hides(each, query):
                return self._answers[each]
        for each in asked:
            # A failed list of the whole cluster says nothing of a read that needs other rights.
            if each in self._gaps and (each == query or (query.view.WIDE and query.name is None)):
                raise Unknown(self._gaps[each], query.view.KIND)
        raise NotLoaded(query)

    def _hides(self, answered: Query, asked: Query) -> bool:
        """A list of all that was saved of a kind does not speak for a namespace that was left out."""
        return answered.namespace is None and asked.namespace is not None and asked.view.KIND in self.partial


def _flatten(objects: Iterable[object]) -> Iterable[Json]:
    for each in objects:
        if not isinstance(each, Mapping):
            raise TypeError(f"objects must be dicts, as `kubectl get -o json` prints them, not {type(each).__name__}")
        if "api_version" in each:
            raise ValueError(
                "objects must have the API's own keys; use ApiClient.sanitize_for_serialization on a model"
            )
        items = each.get("items")
        if isinstance(items, list):
            yield from _flatten(items)
        else:
            yield dict(each)
