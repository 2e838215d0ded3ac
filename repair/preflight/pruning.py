"""The fields that a schema does not know. The API server erases them without a word."""

from collections.abc import Iterator
from typing import Any

from repair.model.fields import Fields

_ALWAYS_KEPT = ("apiVersion", "kind", "metadata")
_ANYTHING = Fields({})


def pruned(value: Any, schema: Fields, erased: set[str], path: str = "") -> Any:
    """What is left of the value. The paths of what is not are added to `erased`."""
    if isinstance(value, list) and schema:
        return [pruned(each, schema.child("items"), erased, f"{path}[]") for each in value]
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


def lost_fields(old: Fields, new: Fields, path: str = "") -> Iterator[str]:
    """Those that one schema names and the next would erase."""
    if not (old and new):
        return
    yield from lost_fields(old.child("items"), new.child("items"), f"{path}[]")
    yield from lost_fields(old.child("additionalProperties"), new.child("additionalProperties"), _joined(path, "*"))
    for name in old.child("properties").raw:
        inner = _schema_of(name, new, path)
        if inner is None:
            yield _joined(path, name)
        else:
            yield from lost_fields(old.child("properties").child(name), inner, _joined(path, name))


def _schema_of(name: str, parent: Fields, path: str) -> Fields | None:
    """None if that field is erased."""
    if name in _ALWAYS_KEPT and (not path or parent.flag("x-kubernetes-embedded-resource")):
        return _ANYTHING
    if name in parent.child("properties").raw:
        return parent.child("properties").child(name)
    if "additionalProperties" in parent.raw or parent.flag("x-kubernetes-preserve-unknown-fields"):
        return parent.child("additionalProperties")
    return None


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
