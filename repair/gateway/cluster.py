"""The requests that the tool makes."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from typing import TypeVar

from repair.decoding import truncated
from repair.gateway.budget import Budget, Pace
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.listing import Filter, Page, accept, read_page
from repair.gateway.questions import ask
from repair.gateway.retry import Attempt, retrying
from repair.gateway.transport import Request, Transport
from repair.jsonstream import JsonStream
from repair.model.answers import Answer, Question
from repair.model.fields import Fields, Json
from repair.model.resource import FIELD_MANAGER, Detail, Kind, Resource
from repair.model.snapshot import Query

_T = TypeVar("_T")
_PAGE = 500
_LIST_STARTS = 3
#: After this many operations on one kind have failed in a row despite retries, the rest are not sent.
_FAILURES_IN_A_ROW = 3


class Unserved(Exception):
    """The cluster does not serve this kind, so it has no such objects."""


class Cluster:
    def __init__(self, transport: Transport, budget: Budget, pace: Pace) -> None:
        self.transport = transport
        self.budget = budget
        self.pace = pace
        self._closing = False
        self._impatient = False
        self._failures: Counter[str] = Counter()
        self._last_failure: dict[str, ApiFailure] = {}

    def closing(self) -> "Cluster":
        """The same cluster, for the requests that still go out after the run was told to stop."""
        twin = copy(self)
        twin._closing = True
        return twin

    def impatient(self) -> "Cluster":
        """The same cluster, for reads that the run can do without. Each gets two short tries."""
        twin = copy(self)
        twin._impatient = True
        return twin

    def retry(self, topic: str, operation: Callable[[Attempt], _T]) -> _T:
        """Runs the operation under the retry policy. A `topic` that keeps failing is left in peace."""
        if self._failures[topic] >= _FAILURES_IN_A_ROW:
            raise self._last_failure[topic]
        try:
            result = retrying(operation, self.budget, self.pace, self._impatient)
        except ApiFailure as failure:
            sick = failure.retryable and failure.status != 409
            self._last_failure[topic] = failure
            self._failures[topic] = self._failures[topic] + 1 if sick else 0
            raise
        self._failures[topic] = 0
        return result

    def read(self, query: Query, cached: bool, selector: str = "", wanted: Filter = bool) -> list[Resource]:
        """All that matches. A list may come from the server's cache if `cached`; one object never does."""
        try:
            return self._read(query, cached, selector, wanted)
        except ApiFailure as failure:
            view = query.view
            # Nothing is ever concluded from the absence of an optional kind, so it needs no proof.
            if failure.status == 404 and view.KIND.group and (view.OPTIONAL or not self._serves(view.KIND)):
                raise Unserved from None
            # The server refuses before it looks for the kind, and a missing right to what is not there is no gap.
            if failure.status == 403 and view.ADD_ON:
                with suppress(ApiFailure):
                    if not self._serves(view.KIND):
                        raise Unserved from None
            raise

    def _read(self, query: Query, cached: bool, selector: str, wanted: Filter) -> list[Resource]:
        view = query.view
        if query.name and query.is_one_object:
            raw = self.get(view.KIND, query.namespace, query.name, view.DETAIL)
            return [view(raw)] if raw and view.matters(raw) else []
        return self._list(query, cached, selector, wanted)

    def ask(self, question: Question) -> Answer:
        return ask(question, self._ask)

    def _ask(self, request: Request) -> Json:
        return self.retry(f"ask {request.path}", lambda attempt: self.send(request, attempt, _object))

    def get(self, kind: Kind, namespace: str | None, name: str, detail: Detail = Detail.WHOLE) -> Json | None:
        """The object, or None if the API server says that there is none."""
        request = Request("GET", kind.path(namespace, name), accept=accept(detail, listed=False))
        try:
            return self.retry(f"get {kind.plural}", lambda attempt: self.send(request, attempt, _named(name)))
        except ApiFailure as failure:
            if failure.says_absent(name):
                return None
            raise

    def _list(
        self, query: Query, cached: bool, selector: str, wanted: Filter, starts: int = _LIST_STARTS
    ) -> list[Resource]:
        try:
            return [each for page in self.pages(query, query.view.DETAIL, cached, selector, wanted) for each in page]
        except ApiFailure as failure:
            # The list's version has expired. Pages of two versions do not make one list.
            if failure.status != 410 or starts == 1:
                raise
        return self._list(query, cached, selector, wanted, starts - 1)

    def pages(
        self,
        query: Query,
        detail: Detail,
        cached: bool,
        selector: str = "",
        wanted: Filter = bool,
        *,
        slowly: bool = False,
    ) -> Iterator[list[Resource]]:
        """If `slowly`, it goes on when the list's version has expired. Its pages are then of different moments."""
        view, namespace, name, labels = query
        selector = ",".join(filter(None, [view.SELECTOR, selector, *(f"{key}={value}" for key, value in labels)]))
        selectors = {"labelSelector": selector, "fieldSelector": f"metadata.name={name}" if name else view.FIELDS}
        options = {"limit": str(_PAGE)} | {key: value for key, value in selectors.items() if value}
        position = {"resourceVersion": "0"} if cached else {}
        while True:
            request = Request("GET", view.KIND.path(namespace), options | position, accept=accept(detail, listed=True))
            try:
                page = self.retry(
                    f"list {view.KIND.plural}",
                    lambda attempt: self.send(request, attempt, lambda text: read_page(view, wanted, text)),  # noqa: B023
                )
            except ApiFailure as failure:
                token = failure.body.child("metadata").text("continue") if failure.body else ""
                if not (slowly and failure.status == 410 and token):
                    raise
                page = Page([], token)
            yield page.objects
            if not page.continue_token:
                return
            if page.continue_token == position.get("continue"):
                raise ApiFailure("the server sends the same page again and again")
            position = {"continue": page.continue_token}

    def _serves(self, kind: Kind) -> bool:
        """Asks discovery, since a 404 alone may come from a proxy that has lost its way."""
        groups = self._discover("/apis", "APIGroupList").children("groups")
        if kind.api_version not in [
            each.text("groupVersion") for group in groups for each in group.children("versions")
        ]:
            return False
        resources = self._discover(f"/apis/{kind.api_version}", "APIResourceList").children("resources")
        return any(each.text("name") == kind.plural for each in resources)

    def _discover(self, path: str, expected: str) -> Fields:
        def read(text: Iterator[str]) -> Fields:
            document = Fields(_object(text))
            if document.text("kind") != expected:
                raise ValueError(f"it is not an {expected}")
            return document

        return self.retry("discovery", lambda attempt: self.send(Request("GET", path), attempt, read))

    # A write is one attempt. Its caller has to read again before the next.

    def create(self, kind: Kind, namespace: str, body: Json, attempt: Attempt) -> Json:
        request = Request("POST", kind.path(namespace), _write_options(False), body)
        return self._write(request, attempt, _named(body["metadata"]["name"]))

    def patch(self, target: Resource, subresource: str | None, body: Json, attempt: Attempt, dry: bool = False) -> Json:
        path = target.KIND.path(target.namespace, target.name) + (f"/{subresource}" if subresource else "")
        request = Request("PATCH", path, _write_options(dry), body, _answer_for(target))
        return self._write(request, attempt, _named(target.name))

    def delete(
        self,
        target: Resource,
        preconditions: Json,
        attempt: Attempt,
        dry: bool = False,
        propagation: str = "Background",
    ) -> None:
        # A Job's pods would be orphaned by default.
        body: Json = {"preconditions": preconditions, "propagationPolicy": propagation}
        # With a body, the API server ignores dryRun in the URL and deletes for real.
        body |= {"kind": "DeleteOptions", "apiVersion": "v1"} | ({"dryRun": ["All"]} if dry else {})
        path = target.KIND.path(target.namespace, target.name)
        request = Request("DELETE", path, {"dryRun": "All"} if dry else {}, body, _answer_for(target))
        self._write(request, attempt, _object)

    def _write(self, request: Request, attempt: Attempt, read: Callable[[Iterator[str]], Json]) -> Json:
        if self.budget.stopped and not self._closing:
            raise Stopped(self.budget.stopped)
        # Once it is on its way, it is waited for, so that the report can say what became of it.
        return self.closing().send(request, attempt, read)

    def send(self, request: Request, attempt: Attempt, read: Callable[[Iterator[str]], _T]) -> _T:
        def abort() -> str:
            return "" if self._closing and self.budget.left() > 0 else self.budget.ended

        return self.transport.send(request, attempt, read, abort)


def _answer_for(target: Resource) -> str:
    """The answer to a write can be the whole object, and that of a Secret must not hold its data."""
    return accept(Detail.METADATA if target.DETAIL is Detail.METADATA else Detail.WHOLE, listed=False)


def _write_options(dry: bool) -> dict[str, str]:
    return {"fieldManager": FIELD_MANAGER} | ({"dryRun": "All"} if dry else {})


def _object(text: Iterator[str]) -> Json:
    stream = JsonStream(text)
    value = stream.read_value()
    stream.finish()
    if not isinstance(value, dict):
        raise ValueError("it is not an object")
    return truncated(value)


def _named(name: str) -> Callable[[Iterator[str]], Json]:
    def read(text: Iterator[str]) -> Json:
        raw = _object(text)
        if Fields(raw).child("metadata").text("name") != name:
            raise ValueError("it is not the object that was asked for")
        return raw

    return read
