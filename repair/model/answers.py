"""Questions that only an API server can answer. None of them changes anything."""

from typing import NamedTuple

from repair.model.fields import Fields
from repair.model.packed import Packed
from repair.model.resource import Kind


class Get(NamedTuple):
    """A document that is no object, such as `/version`."""

    path: str
    accept: str = "application/json"


class DryRun(NamedTuple):
    """Whether it would accept an object."""

    kind: Kind
    namespace: str
    body: Packed
    #: Each is tried while the answer is 409, as `POST` and then `PUT` for an object that may exist.
    methods: tuple[str, ...]
    #: Whom to impersonate, if anyone.
    user: str = ""


class AccessReview(NamedTuple):
    """Whether the caller has a right. Unlike a request that is refused, this sets off no alarm in an audit log."""

    verb: str
    kind: Kind
    namespace: str
    name: str = ""


Question = Get | DryRun | AccessReview


class Answer(NamedTuple):
    """A refusal is an answer too."""

    body: Fields
    #: Why the request did not succeed, with its HTTP status if it has one.
    failure: str = ""
    status: int | None = None
