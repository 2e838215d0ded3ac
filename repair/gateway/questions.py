"""Asks an API server for its version, for the kinds that it serves, and whether it would accept an object."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.transport import Request
from repair.model.answers import Answer, Discovery, DryRun
from repair.model.fields import Fields, Json
from repair.model.resource import FIELD_MANAGER

Send = Callable[[Request], Json]


def ask(view: type[Answer], name: str, send: Send) -> Answer:
    """A refusal is an answer too."""
    try:
        if issubclass(view, DryRun):
            raw = _dry_run(view, name, send)
        elif view is Discovery:
            version, _, group = quote(name, safe="").partition(".")
            raw = send(Request("GET", f"/apis/{group}/{version}" if group else f"/api/{version}"))
        else:
            raw = send(Request("GET", "/version"))
    except Stopped:
        raise
    except ApiFailure as failure:
        raw = {"failure": failure.message, "status": failure.status}
    return view(raw | {"metadata": {"name": name}})


def _dry_run(view: type[DryRun], name: str, send: Send) -> Json:
    """As OLM does, it tries to create the object first."""
    body, path = view.BODY.open().raw, view.TARGET.path(view.NAMESPACE, name)
    # Without dryRun, this would install the bundle. Fields that the server does not know are dropped, as for OLM.
    options = {"dryRun": "All", "fieldManager": FIELD_MANAGER, "fieldValidation": "Ignore"}
    create = Request("POST", view.TARGET.path(view.NAMESPACE), options, body)
    try:
        send(create)
    except ApiFailure as failure:
        if failure.status != 409:
            raise
        if view.UPDATE == "PUT":
            version = Fields(send(Request("GET", path))).child("metadata").text("resourceVersion")
            body["metadata"]["resourceVersion"] = version
        if view.UPDATE:
            send(replace(create, method=view.UPDATE, path=path, body=body))
    return {}
