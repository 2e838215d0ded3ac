"""The fields that a schema does not know. The API server erases them without an error."""

from collections.abc import Iterator
from typing import Any

from repair.model.fields import Fields

_ALWAYS_KEPT = ("apiVersion", "kind", "metadata")
_PRESERVES = "x-kubernetes-preserve-unknown-fields"
_ANYTHING = Fields({})


def pruned(value: Any, schema: Fields, erased: set[str], path: str = "") -> Any:
    """What is left of the value. The paths of what is not are added to `erased`."""
    if isinstance(value, list) and schema:
        return [pruned(each, _items_of(schema), erased, f"{path}[]") for each in value]
    if not (isinstance(value, dict) and schema):
        return value
    kept = {}
    for name, each in value.items():
        inner = _schema_of(name, schema, path)
        if inner is None:
            erased.add(_joined(path, name))
        else:
            named = name in schema.child("properties").raw
            kept[name] = pruned(each, inner, erased, _joined(path, name if named else "*"))
    return kept


def in_use(value: Any, schema: Fields) -> Any:
    """Without the values that are empty or the schema's default. None if nothing is left. `0` and `false` are kept."""
    if value == schema.raw.get("default"):
        return None
    if isinstance(value, list):
        value = [kept for each in value if (kept := in_use(each, schema.child("items"))) is not None]
    elif isinstance(value, dict):
        named, others = schema.child("properties"), schema.child("additionalProperties")
        inner = {name: in_use(each, named.child(name) or others) for name, each in value.items()}
        value = {name: each for name, each in inner.items() if each is not None}
    return None if value in ("", [], {}) else value


def lost_fields(old: Fields, new: Fields, path: str = "") -> Iterator[str]:
    """Those that one schema keeps and the next would erase. `*` stands for the fields that have no schema."""
    if not (old and new):
        return
    if "items" in old.raw:
        yield from lost_fields(_items_of(old), _items_of(new), f"{path}[]")
        return
    for name in (*old.child("properties").raw, "*"):
        before, after = _schema_of(name, old, path), _schema_of(name, new, path)
        if before is not None and after is None:
            yield _joined(path, name)
        elif before and after:
            yield from lost_fields(before, after, _joined(path, name))


def _items_of(array: Fields) -> Fields:
    """An array that preserves unknown fields does so in its items too."""
    return Fields(array.child("items").raw | {_PRESERVES: True}) if array.flag(_PRESERVES) else array.child("items")


def _schema_of(name: str, parent: Fields, path: str) -> Fields | None:
    """None if that field is erased."""
    if name in _ALWAYS_KEPT and (not path or parent.flag("x-kubernetes-embedded-resource")):
        return _ANYTHING
    if name in parent.child("properties").raw:
        return parent.child("properties").child(name)
    if "additionalProperties" in parent.raw or parent.flag(_PRESERVES):
        return parent.child("additionalProperties")
    return None


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
