"""Typed access to JSON that may have any shape."""

import json
from datetime import datetime
from typing import Any, TypeVar

from repair.model.times import parse_time, stamp

Json = dict[str, Any]
_T = TypeVar("_T")
_READ_AS_TEXT = (str, int, type(None))


def plain(value: Any) -> Any:
    """A deep copy that holds only JSON types. YAML loaders turn unquoted times into datetimes."""

    def as_text(odd: object) -> str:
        moment = parse_time(odd)
        return stamp(moment) if moment else str(odd)

    return json.loads(json.dumps(value, default=as_text, skipkeys=True))


class Fields:
    """Reads one JSON object. A missing field is empty. So is one of the wrong type, which is also noted."""

    __slots__ = ("mistyped", "raw")

    def __init__(self, raw: Json, mistyped: list[str] | None = None) -> None:
        self.raw = raw
        self.mistyped = [] if mistyped is None else mistyped

    def __bool__(self) -> bool:
        return bool(self.raw)

    # A scan calls these for every field, so the common ones do without a further call.

    def _typed(self, key: str, wanted: type[_T]) -> _T | None:
        value = self.raw.get(key)
        if isinstance(value, wanted):
            return value
        if value is not None:
            self.mistyped.append(key)
        return None

    def _each(self, key: str, wanted: type[_T]) -> list[_T]:
        values = self._typed(key, list) or ()
        kept = [value for value in values if isinstance(value, wanted)]
        if len(kept) < len(values):
            self.mistyped.append(key)
        return kept

    def text(self, key: str) -> str:
        value = self.raw.get(key, "")
        return value if isinstance(value, str) else self._typed(key, str) or ""

    def number(self, key: str) -> int | None:
        return self._typed(key, int)

    def flag(self, key: str) -> bool:
        return bool(self._typed(key, bool))

    def time(self, key: str) -> datetime | None:
        value = self.raw.get(key)
        if value is None:
            return None
        moment = parse_time(value)
        if moment is None:
            self.mistyped.append(key)
        return moment

    def texts(self, key: str) -> list[str]:
        return self._each(key, str) if key in self.raw else []

    def mapping(self, key: str) -> dict[str, str]:
        """Labels, annotations or data. An unquoted `true` or `1` in hand-edited YAML reads as its text."""
        found: dict[str, str] = {}
        for name, value in (self._typed(key, dict) or {}).items():
            if not isinstance(value, _READ_AS_TEXT):
                self.mistyped.append(key)
            found[str(name)] = "" if value is None else str(value)
        return found

    def child(self, key: str) -> "Fields":
        value = self.raw.get(key, {})
        return Fields(value if isinstance(value, dict) else self._typed(key, dict) or {}, self.mistyped)

    def objects(self, key: str) -> list[Json]:
        """Like `children`, for a long list of which few are read."""
        return self._each(key, dict)

    def children(self, key: str) -> list["Fields"]:
        return [Fields(item, self.mistyped) for item in self._each(key, dict)] if key in self.raw else []


def embedded(text: str) -> Fields | None:
    """The JSON object held in a string, such as an annotation, or None if it holds none."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return Fields(value) if isinstance(value, dict) else None
