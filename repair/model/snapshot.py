"""An indexed view of a cluster that tells what is absent from what is unknown."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from repair.model.answers import Answer, Question
from repair.model.custom import CustomObject
from repair.model.fields import Json
from repair.model.grouping import grouped
from repair.model.objects import flatten, read_as, recency
from repair.model.resource import Kind, Resource
from repair.model.scope import Scope
from repair.model.times import checked_time
from repair.model.views import WHOLE_VIEWS, view_for
from repair.model.words import some

R = TypeVar("R", bound=Resource)
_T = TypeVar("_T")
_D = TypeVar("_D")
_NOT_A_NAME = re.compile(r"^\.\.?$|[/%\ud800-\udfff]")


class Query(NamedTuple):
    """A lookup. No namespace means all of them, and no name means every object."""

    view: type[Resource]
    namespace: str | None = None
    name: str | None = None
    #: Labels that the objects must have.
    labels: tuple[tuple[str, str], ...] = ()

    @property
    def is_one_object(self) -> bool:
        """A `get`. A name with no namespace, of a kind that has them, is a search and takes a `list`."""
        return bool(self.name and (self.namespace or not self.view.KIND.namespaced) and not self.labels)

    def wider(self) -> tuple["Query", ...]:
        """This lookup and those whose answers contain its answer, the narrowest first."""
        return (self, *_lists(self.view, self.namespace))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _lists(view: type[Resource], namespace: str | None) -> tuple[Query, Query]:
    """Kept, since every lookup of every check needs them."""
    return (Query(view, namespace), Query(view))


def matching(query: Query, by_key: Mapping[str, Resource]) -> list[Resource]:
    """Those of one namespace's objects that the lookup asks for."""
    if query.name and not query.labels:
        return [by_key[query.name]] if query.name in by_key else []
    wanted = set(query.labels)
    return [
        each
        for each in by_key.values()
        if query.name in (None, each.name) and (not wanted or wanted <= each.labels.items())
    ]


def by_name(groups: Iterable[Mapping[str, Resource]]) -> dict[str, list[Mapping[str, Resource]]]:
    """For each name, its objects in each namespace. So a search does not visit all the others."""
    return grouped((each.name, {key: each}) for group in groups for key, each in group.items())


class NotLoaded(Exception):
    """The lookup has not been fetched yet. Checks never catch this: the scan fetches it and runs them again.

    Its `args` are the queries. With none, it waits for the answer to a question.
    """


@dataclass(eq=False)
class Unknown(Exception):
    """The lookup could not be answered. Nothing may be concluded from it, least of all absence."""

    reason: str
    #: What would have to be read or saved.
    kind: Kind | None = None


def unless_unknown(compute: Callable[[], _T], otherwise: _D) -> _T | _D:
    """For a detail that a conclusion can do without."""
    try:
        return compute()
    except Unknown:
        return otherwise


class Snapshot:
    """The objects that checks look at, and the time at which they were seen.

    `from_objects` and `now` are public. The other methods serve the checks and may change.

    `get` and `list` prove absence only where the source is complete, and raise `Unknown` elsewhere. `seen`, and an
    `optional` lookup, are for a conclusion that more objects could not change. They never show that one is gone.
    """

    def __init__(self, now: datetime) -> None:
        self.now = now
        self.warnings: set[str] = set()
        #: It is filled from an API server, where each lookup costs a request and takes a right.
        self.live = False
        #: Kinds that the cluster does not serve.
        self.unserved: set[Kind] = set()
        #: For a kind that was saved in some namespaces only: the namespaces that may lack some of it.
        self.partial: dict[Kind, list[str]] = {}
        #: Kinds and namespaces of which only some objects were saved. A cluster-scoped kind has an empty namespace.
        self.sampled: set[tuple[Kind, str]] = set()
        #: For saved files: whether a list that has not been asked for yet costs nothing.
        self.is_free_to_read: Callable[[Kind, str], bool] = lambda kind, namespace: False
        #: It is the recheck just before a write, which has to be quick.
        self.is_recheck = False
        #: The last read that the server failed to answer. Unlike a refusal, it is no limit that someone has set.
        self.outage: Unknown | None = None
        #: Why the run is over, if it is.
        self.stopped: Callable[[], str] = str
        self._answers: dict[Query, dict[str, dict[str, Resource]]] = {}
        self._questions: dict[Question, Answer | None] = {}
        self._gaps: dict[Query, str] = {}
        self._derived: dict[Hashable, Any] = {}
        #: Indexes that cannot be computed until more is known, so that each subject does not try again.
        self._underived: dict[Hashable, Exception] = {}
        #: From `from_objects`: the objects of kinds that have no view of their own.
        self._other_objects: list[Json] | None = None

    @classmethod
    def from_objects(cls, objects: Iterable[Mapping[str, Any]], now: datetime | str | None = None) -> "Snapshot":
        """A cluster that holds just these objects, given as plain dicts. Whatever is not passed is absent."""
        snapshot = cls(datetime.now(UTC) if now is None else checked_time(now))
        read = [
            (raw, view_for(raw["apiVersion"], raw["kind"]))
            for raw in flatten([objects] if isinstance(objects, Mapping) else objects)
        ]
        snapshot._other_objects = [raw for raw, view in read if view is None]
        found = grouped((view.KIND, each) for raw, view in read if view and (each := read_as(view, raw)))
        for kind, view in WHOLE_VIEWS.items():
            snapshot.learn(Query(view), sorted(found[kind], key=recency))
            if view.ADD_ON and not found[kind]:
                snapshot.unserved.add(kind)
        return snapshot

    def learn(self, query: Query, objects: Iterable[Resource]) -> None:
        """Records the whole answer to a lookup."""
        answer: dict[str, dict[str, Resource]] = {}
        for each in sorted(objects, key=lambda each: (each.namespace, each.name)):
            self.warnings.update(each.warnings)
            if each.name and (each.namespace or not each.KIND.namespaced):
                answer.setdefault(each.namespace, {})[each.key] = each
            else:
                self.warnings.add(f"{each} has no name or no namespace, and was skipped")
        self._answers[query] = answer
        self._underived.clear()

    def give_up(self, query: Query, reason: str) -> None:
        """Records that a lookup cannot be answered."""
        self._gaps[query] = reason
        self._underived.clear()

    def ask(self, question: Question) -> Answer:
        """Only for a `live` snapshot."""
        if answer := self._questions.setdefault(question):
            return answer
        raise NotLoaded

    def answer_questions(self, ask_all: Callable[[Sequence[Question]], Iterable[Answer]]) -> None:
        """Records the answers to those that have been asked since."""
        unanswered = [question for question, answer in self._questions.items() if answer is None]
        self._questions.update(zip(unanswered, ask_all(unanswered), strict=True))
        self._underived.clear()

    def get(self, view: type[R], namespace: str | None, name: str, *, optional: bool = False) -> R | None:
        """The object, or None if it is known to be absent. If `optional`, None too where it cannot be read.

        The namespace of a cluster-scoped kind is ignored.
        """
        try:
            namespace = namespace if view.KIND.namespaced else None
            if not (name and view.FROM_LIST):
                return next(iter(self.list(view, namespace, name)), None) if name else None
            found = self._listed(view, namespace or None).get(name)
            if found is None and (gap := self.gap(view, namespace)):
                raise gap
            return cast("R | None", found)
        except Unknown:
            if optional:
                return None
            raise

    def is_gone(self, view: type[Resource], namespace: str | None, name: str) -> bool:
        """False too where it cannot be read."""
        return unless_unknown(lambda: self.get(view, namespace, name) is None, False)

    def list(
        self,
        view: type[R],
        namespace: str | None = None,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Sequence[R]:
        """All the objects there, of that name and with those labels, in order of name. None stands for any."""
        # In a URL it would lead somewhere else, and the failures would count against the whole kind.
        if odd := next(filter(_NOT_A_NAME.search, (namespace or "", name or "")), None):
            raise Unknown(f"an object refers to a {view.KIND.name} by {odd!r}, which is not a valid name")
        found = self.seen(view, namespace, name, labels)
        is_the_only_one = bool(found and name and (namespace or not view.KIND.namespaced))
        if not is_the_only_one and (gap := self.gap(view, namespace)):
            raise gap
        return found

    def seen(
        self,
        view: type[R],
        namespace: str | None = None,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        *,
        optional: bool = False,
    ) -> Sequence[R]:
        """As `list`, but there may be more. If `optional`, it is empty where the list cannot be read."""
        key = (view, namespace or None, name, tuple(sorted(labels.items())) if labels else ())
        try:
            return self.derived(lambda: self._matches(view, Query(*key)), key)
        except Unknown:
            if optional:
                return ()
            raise

    def require(self, view: type[Resource], namespace: str) -> None:
        """Raises `Unknown` where `list` would, without making the list."""
        self._listed(view, namespace)
        if gap := self.gap(view, namespace):
            raise gap

    def gap(self, view: type[Resource], namespace: str | None, scope: Scope | None = None) -> Unknown | None:
        """Why a list that has been read may lack objects, if it may."""
        kind = view.KIND
        if (kind, namespace or "") in self.sampled:
            return Unknown(f"only some {kind.resource} were saved{' for this namespace' if namespace else ''}", kind)
        if namespace:
            return None
        lacking = [each for each in self.partial.get(kind, ()) if scope is None or each in scope]
        return Unknown(f"no {kind.resource} were saved for {some(lacking, 3, 'namespaces')}", kind) if lacking else None

    def holds(self, view: type[Resource], namespace: str) -> bool:
        """Whether this list is already loaded, so that looking at it costs nothing."""
        loaded = any(each in self._answers for each in Query(view, namespace).wider())
        return loaded or self.is_free_to_read(view.KIND, namespace)

    def require_time(self) -> None:
        """Raises `Unknown` once the run is stopped or has reached its timeout. For work that can take long."""
        if why := self.stopped():
            raise Unknown(why)

    def derived(self, compute: Callable[[], _T], *inputs: object) -> _T:
        """Computes an index once for these inputs, so that a check that compares objects stays linear.

        The place where `compute` is defined tells one index from another, so two cannot clash.
        """
        key = (id(compute.__code__), *inputs)
        if key not in self._derived:
            if key in self._underived:
                raise copy(self._underived[key])
            try:
                self._derived[key] = compute()
            except (NotLoaded, Unknown) as lack:
                # A copy has no traceback, which would keep all that was being computed in memory.
                self._underived[key] = copy(lack)
                raise
        return self._derived[key]  # type: ignore[no-any-return]

    def _listed(self, view: type[Resource], namespace: str | None) -> Mapping[str, Resource]:
        return self.derived(lambda: self._answer(Query(view, namespace)).get(namespace or "", {}), view, namespace)

    def _matches(self, view: type[R], query: Query) -> Sequence[R]:
        answer = self._answer(query)
        groups: Iterable[Mapping[str, Resource]] = answer.values()
        if query.namespace:
            groups = [answer.get(query.namespace, {})]
        elif query.name and (query.labels or len(answer) > 1):
            # The answer is kept with its index, so that no other can take its id.
            groups = self.derived(lambda: (answer, by_name(answer.values())), id(answer))[1].get(query.name, ())
        found = [cast(R, each) for group in groups for each in matching(query, group)]
        return found if query.name else [each for each in found if view.lists(each)]

    def _answer(self, query: Query) -> dict[str, dict[str, Resource]]:
        view = query.view
        if self._other_objects is not None and issubclass(view, CustomObject) and Query(view) not in self._answers:
            read = (read_as(view, raw) for raw in self._other_objects if view.KIND.describes(raw))
            self.learn(Query(view), filter(None, read))
        asked, whole = query.wider(), WHOLE_VIEWS.get(view.KIND, view)
        # Whole objects answer a lookup of summaries too.
        for each in asked if whole is view else (*asked, *Query(whole, *query[1:]).wider()):
            if each in self._answers and not self._hides(each, query):
                return self._answers[each]
        for each in asked:
            # A failed list of the whole cluster says nothing of a read that needs other rights.
            if each in self._gaps and (each == query or (query.view.WIDE and query.name is None)):
                raise Unknown(self._gaps[each], query.view.KIND)
        raise NotLoaded(query)

    def _hides(self, answered: Query, asked: Query) -> bool:
        """A list of all that was saved of a kind does not speak for a namespace that was left out."""
        kind = asked.view.KIND
        narrower = asked.namespace if kind.namespaced else asked.name
        return not (answered.namespace or answered.name) and bool(narrower) and kind in self.partial
