"""Sends the requests that answer a `Question`."""

from collections.abc import Callable

from repair.gateway.failure import ApiFailure
from repair.gateway.transport import Request
from repair.model.answers import AccessReview, Answer, DryRun, Get, Question
from repair.model.fields import Fields, Json
from repair.model.resource import FIELD_MANAGER

Send = Callable[[Request], Json]

#: Without dryRun, this would install the bundle. Fields that the server does not know are dropped, as for OLM.
_DRY_RUN = {"dryRun": "All", "fieldManager": FIELD_MANAGER, "fieldValidation": "Ignore"}
_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


def ask(question: Question, send: Send) -> Answer:
    try:
        if isinstance(question, Get):
            return Answer(Fields(send(Request("GET", question.path, accept=question.accept))))
        if isinstance(question, AccessReview):
            verb, kind, namespace, name = question
            right = {"verb": verb, "group": kind.group, "resource": kind.plural, "namespace": namespace, "name": name}
            return Answer(Fields(send(Request("POST", _REVIEWS, _DRY_RUN, {"spec": {"resourceAttributes": right}}))))
        _dry_run(question, send)
    except ApiFailure as failure:
        return Answer(failure.body or Fields({}), failure.message, failure.status)
    return Answer(Fields({}))


def _dry_run(question: DryRun, send: Send) -> None:
    kind, namespace, packed, (method, *others), user = question
    body = packed.open().raw
    path = kind.path(namespace, None if method == "POST" else body["metadata"]["name"])
    if method == "PUT":
        body["metadata"]["resourceVersion"] = (
            Fields(send(Request("GET", path, user=user))).child("metadata").text("resourceVersion")
        )
    try:
        send(Request(method, path, _DRY_RUN, body, user=user))
    except ApiFailure as failure:
        if failure.status != 409 or not others:
            raise
        _dry_run(question._replace(methods=tuple(others)), send)
