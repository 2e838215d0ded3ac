"""The requests that the tool makes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from repair.decoding import truncated
from repair.gateway.budget import Budget, Pace
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.listing import Filter, accept, read_page
from repair.gateway.questions import ask
from repair.gateway.retry import Attempt, T, retrying
from repair.gateway.transport import Request, Transport
from repair.jsonstream import JsonStream
from repair.model.answers import Answer, Question
from repair.model.fields import Fields, Json
from repair.model.resource import FIELD_MANAGER, Kind, Resource
from repair.model.snapshot import Query

_PAGE = 500
LIST_STARTS = 3
#: After this many operations on one kind have failed in a row despite retries, the rest are not sent.
_FAILURES_IN_A_ROW = 3


class Unserved(Exception):
    """The cluster does not serve this kind, so it has no such objects."""


@dataclass(frozen=True)
class Cluster:
    transport: Transport
    budget: Budget
    pace: Pace
    _closing: bool = False
    _best_effort: bool = False
    #: For each topic, its failures since it last succeeded.
    _failures: dict[str, list[ApiFailure]] = field(default_factory=dict)

    def closing(self) -> "Cluster":
        """The same cluster, for the requests that still go out after the run was told to stop."""
        return replace(self, _closing=True)

    def best_effort(self) -> "Cluster":
        """The same cluster, for reads that the run can do without. Each gets two short tries."""
        return replace(self, _best_effort=True)

    def retry(self, topic: str, operation: Callable[[Attempt], T]) -> T:
        """Runs the operation under the retry policy. For a `topic` that keeps failing, nothing more is sent."""
        if len(failures := self._failures.setdefault(topic, [])) >= _FAILURES_IN_A_ROW:
            raise failures[-1]
        try:
            result = retrying(operation, self.budget, self.pace, self._best_effort)
        except ApiFailure as failure:
            failures[:] = [*failures, failure] if failure.retryable and failure.status != 409 else []
            raise
        failures.clear()
        return result

    def _fetch(self, topic: str, request: Request, read: Callable[[Iterator[str]], T]) -> T:
        return self.retry(topic, lambda attempt: self.send(request, attempt, read))

    def read(
        self, query: Query, cached: bool, selector: str = "", wanted: Filter = bool, starts: int = LIST_STARTS
    ) -> list[Resource]:
        """All that matches. A list may come from the server's cache if `cached`; one object never does."""
        view = query.view
        try:
            if query.name and query.is_one_object:
                raw = self.get(view.KIND, query.namespace, query.name, view.METADATA_ONLY)
                return [view(raw)] if raw and view.matters(raw) else []
            return [each for page in self.pages(query, view.METADATA_ONLY, cached, selector, wanted) for each in page]
        except ApiFailure as failure:
            # The list's version has expired. Pages of two versions do not make one list.
            if failure.status == 410 and starts > 1:
                return self.read(query, cached, selector, wanted, starts - 1)
            # Nothing is ever concluded from the absence of an optional kind, so it needs no proof.
            if failure.status == 404 and view.KIND.group and (view.OPTIONAL or not self._serves(view.KIND)):
                raise Unserved from None
            # The server checks rights before it looks for the kind, and no right is needed to what is not there.
            with suppress(ApiFailure):
                if failure.status == 403 and view.ADD_ON and not self._serves(view.KIND):
                    raise Unserved from None
            raise

    def ask(self, question: Question) -> Answer:
        return ask(question, lambda request: self._fetch(f"ask {request.path}", request, _object))

    def get(self, kind: Kind, namespace: str | None, name: str, metadata_only: bool = False) -> Json | None:
        """The object, or None if the API server says that there is none."""
        request = Request("GET", kind.path(namespace, name), accept=accept(metadata_only))
        try:
            return self._fetch(f"get {kind.plural}", request, partial(_object, name=name))
        except ApiFailure as failure:
            if failure.says_absent(name):
                return None
            raise

    def pages(
        self,
        query: Query,
        metadata_only: bool,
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
            request = Request(
                "GET", view.KIND.path(namespace), options | position, accept=accept(metadata_only, listed=True)
            )
            try:
                objects, token = self._fetch(f"list {view.KIND.plural}", request, partial(read_page, view, wanted))
            except ApiFailure as failure:
                objects, token = [], (failure.body or Fields({})).child("metadata").text("continue")
                if not (slowly and failure.status == 410 and token):
                    raise
            yield objects
            if not token:
                return
            if token == position.get("continue"):
                raise ApiFailure("the server sends the same page again and again")
            position = {"continue": token}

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
        return Fields(self._fetch("discovery", Request("GET", path), partial(_object, kind=expected)))

    # A write is one attempt. Its caller has to read again before the next.
    # The answer can be the whole object. `METADATA_ONLY` holds for it too, so that a Secret's data is never sent.

    def create(self, kind: Kind, namespace: str, body: Json, attempt: Attempt) -> Json:
        return self._write(
            Request("POST", kind.path(namespace), _write_options(False), body), attempt, body["metadata"]["name"]
        )

    def patch(self, target: Resource, subresource: str | None, body: Json, attempt: Attempt, dry: bool = False) -> Json:
        path = target.KIND.path(target.namespace, target.name) + (f"/{subresource}" if subresource else "")
        return self._write(
            Request("PATCH", path, _write_options(dry), body, accept(target.METADATA_ONLY)), attempt, target.name
        )

    def delete(
        self,
        target: Resource,
        preconditions: Json,
        attempt: Attempt,
        dry: bool = False,
        propagation: str = "Background",
    ) -> None:
        # A Job's pods would be orphaned by default.
        body: Json = {
            "kind": "DeleteOptions",
            "apiVersion": "v1",
            "preconditions": preconditions,
            "propagationPolicy": propagation,
            # With a body, the API server ignores dryRun in the URL and deletes for real.
            "dryRun": ["All"] if dry else [],
        }
        path, options = target.KIND.path(target.namespace, target.name), {"dryRun": "All"} if dry else {}
        self._write(Request("DELETE", path, options, body, accept(target.METADATA_ONLY)), attempt)

    def _write(self, request: Request, attempt: Attempt, name: str = "") -> Json:
        if self.budget.stopped and not self._closing:
            raise Stopped(self.budget.stopped)
        # Once it is on its way, it is waited for, so that the report can say what became of it.
        return self.closing().send(request, attempt, partial(_object, name=name))

    def send(self, request: Request, attempt: Attempt, read: Callable[[Iterator[str]], T]) -> T:
        def abort() -> str:
            return "" if self._closing and self.budget.left() > 0 else self.budget.ended

        return self.transport.send(request, attempt, read, abort)


def _write_options(dry: bool) -> dict[str, str]:
    return {"fieldManager": FIELD_MANAGER} | ({"dryRun": "All"} if dry else {})


def _object(text: Iterator[str], name: str = "", kind: str = "") -> Json:
    """A proxy may answer 200 with anything, so it has to have the `name` and the `kind` that are given."""
    match list(JsonStream(text).values()):
        case [dict(raw)] if name in ("", Fields(raw).child("metadata").text("name")) and kind in ("", raw.get("kind")):
            return truncated(raw)
    raise ValueError("it is not the object that was asked for")
