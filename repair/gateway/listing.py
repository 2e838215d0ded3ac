"""Turns the pages of a list into views, one object at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from repair.jsonstream import JsonStream
from repair.model.fields import Fields, Json
from repair.model.resource import Detail, Resource

_AS = {Detail.METADATA: "PartialObjectMetadata", Detail.TABLE: "Table"}


class ColumnsMissing(Exception):
    """The CRD does not print a column that the view needs, so whole objects have to be read."""


class Page(NamedTuple):
    objects: list[Resource]
    continue_token: str


def accept(detail: Detail, listed: bool) -> str:
    if detail is Detail.WHOLE:
        return "application/json"
    suffix = "List" if listed and detail is Detail.METADATA else ""
    return f"application/json;as={_AS[detail]}{suffix};g=meta.k8s.io;v=v1,application/json"


def read_page(view: type[Resource], text: Iterator[str]) -> Page:
    objects: dict[tuple[str, str], Resource] = {}

    columns: list[str] = []

    def take(item: Any, envelope: Json) -> None:
        if not isinstance(item, dict):
            raise ValueError("an item is not an object")
        if "rows" in envelope and not columns:
            columns.extend(each.text("name") for each in Fields(envelope).children("columnDefinitions"))
        raw = _from_row(view, item, columns) if "rows" in envelope else item
        if view.matters(raw):
            each = view(raw)
            objects[each.namespace, each.key] = each

    stream = JsonStream(text)
    envelope = Fields(stream.read_object(take, "items", "rows"))
    stream.finish()
    # Anything else that a proxy might answer with 200 must not pass for an empty list.
    if not envelope.text("kind").endswith(("List", "Table")) or envelope.raw.keys().isdisjoint({"items", "rows"}):
        raise ValueError("it is not a list")
    return Page(list(objects.values()), envelope.child("metadata").text("continue"))


def _from_row(view: type[Resource], row: Json, columns: list[str]) -> Json:
    cells = dict(zip(columns, row.get("cells") or (), strict=False))
    metadata = Fields(row).child("object").child("metadata")
    if not metadata or not cells.keys() >= view.COLUMNS.keys():
        raise ColumnsMissing
    raw: Json = {"metadata": metadata.raw}
    for column, (section, key) in view.COLUMNS.items():
        raw.setdefault(section, {})[key] = cells[column]
    return raw
