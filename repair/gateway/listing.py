"""Turns the pages of a list into views, one object at a time."""

from collections.abc import Callable, Iterator
from typing import Any

from repair.decoding import truncated
from repair.jsonstream import JsonStream
from repair.model.fields import Fields, Json
from repair.model.resource import Resource

#: Whether to keep an item, where a label selector cannot say it exactly.
Filter = Callable[[Json], bool]


def accept(metadata_only: bool, listed: bool = False) -> str:
    if not metadata_only:
        return "application/json"
    return f"application/json;as=PartialObjectMetadata{'List' if listed else ''};g=meta.k8s.io;v=v1,application/json"


def read_page(view: type[Resource], wanted: Filter, text: Iterator[str]) -> tuple[list[Resource], str]:
    """The objects, and the token for the next page."""
    objects: dict[tuple[str, str], Resource] = {}

    def take(item: Any, envelope: Json) -> None:
        if not isinstance(item, dict):
            raise ValueError("an item is not an object")
        if view.matters(item) and wanted(item):
            each = view(truncated(item))
            objects[each.namespace, each.key] = each

    stream = JsonStream(text)
    envelope = Fields(stream.read_object(take, "items"))
    # Anything else that a proxy might answer with 200 must not pass for an empty list.
    # A CRD may call its lists what it likes.
    is_list = envelope.text("kind").endswith("List") or envelope.text("apiVersion") == view.KIND.api_version != "v1"
    if list(stream.values()) or not is_list or "items" not in envelope.raw:
        raise ValueError("it is not a list")
    return list(objects.values()), envelope.child("metadata").text("continue")
