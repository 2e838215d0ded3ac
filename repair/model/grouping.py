"""An index of objects by a key. A check keeps one with `Snapshot.derived`."""

from collections.abc import Iterable
from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class Groups(dict[_K, list[_V]]):
    """A key that it does not have gives an empty list."""

    def __missing__(self, key: _K) -> list[_V]:
        return []


def grouped(pairs: Iterable[tuple[_K, _V]]) -> Groups[_K, _V]:
    """The values of each key, in their order."""
    groups: Groups[_K, _V] = Groups()
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
