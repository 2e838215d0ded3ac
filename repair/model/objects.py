"""From plain objects to views. `Snapshot.from_objects` and saved files both come through here, so that they agree."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from repair.decoding import TRUNCATED
from repair.model.fields import Fields, Json
from repair.model.resource import LAST_APPLIED, Resource
from repair.model.times import LONG_AGO


def is_list(raw: Mapping[str, Any]) -> bool:
    return "items" in raw and isinstance(raw["items"], list | None) and not raw.get("spec")


def has_kind(raw: Mapping[str, Any]) -> bool:
    return all(isinstance(raw.get(key), str) and raw[key] for key in ("apiVersion", "kind"))


def with_kind(item: Mapping[str, Any], envelope: Mapping[str, Any]) -> Json:
    """The items of a list such as a `PodList` come without a kind, and take it from the list."""
    listed = str(envelope.get("kind") or "").removesuffix("List")
    implied = {"kind": listed, "apiVersion": envelope.get("apiVersion")} if listed else {}
    return dict(item) | {key: value for key, value in implied.items() if not item.get(key)}


def flatten(objects: Iterable[object], envelope: Mapping[str, Any] | None = None) -> Iterator[Json]:
    """The objects, with each list among them replaced by its items."""
    for each in objects:
        if not isinstance(each, Mapping):
            raise TypeError(f"objects must be dicts, as `kubectl get -o json` prints them, not {type(each).__name__}")
        if "api_version" in each:
            raise ValueError(
                "objects must have the API's own keys; use ApiClient.sanitize_for_serialization on a model"
            )
        if is_list(each):
            yield from flatten(each["items"] or (), each)
            continue
        raw = with_kind(each, envelope or {})
        if not has_kind(raw):
            # Passing over it would make it look deleted.
            name = Fields(raw).child("metadata").text("name")
            raise ValueError(f"the object {name!r} has no kind or no apiVersion; add them, or pass its whole list")
        yield raw


def read_as(view: type[Resource], raw: Json) -> Resource | None:
    """None if no check wants it. A view of the metadata sees no more than that, so a Secret's data is never kept."""
    if view.METADATA_ONLY:
        meta = dict(Fields(raw).child("metadata").raw)
        if isinstance(meta.get("annotations"), dict):
            meta["annotations"] = {key: value for key, value in meta["annotations"].items() if key != LAST_APPLIED}
        raw = {key: raw[key] for key in ("apiVersion", "kind", TRUNCATED) if key in raw} | {"metadata": meta}
    return view(raw) if view.matters(raw) else None


def recency(resource: Resource) -> tuple[bool, datetime, int, datetime]:
    """Of an object that is given twice, the greater is the one to judge."""
    number = int(resource.version) if re.fullmatch("[0-9]{1,39}", resource.version) else 0
    return (not resource.omitted, resource.created or LONG_AGO, number, resource.latest or LONG_AGO)
