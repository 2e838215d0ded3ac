"""Finds objects by a key, so that a check that compares them costs no pass over the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from repair.model.grouping import grouped
from repair.model.snapshot import R, Snapshot

_K = TypeVar("_K")


def indexed(
    snapshot: Snapshot,
    view: type[R],
    namespace: str | None,
    keys: Callable[[R], Iterable[_K]],
    *,
    complete: bool = False,
    optional: bool = False,
) -> Mapping[_K, Sequence[R]]:
    """The objects that `Snapshot.seen` gives, or `list` if `complete`, under each of their keys that is not empty.

    It is built once for the place where `keys` is defined, so the keys must depend on the object alone.
    """

    def build() -> dict[_K, list[R]]:
        found = snapshot.list(view, namespace) if complete else snapshot.seen(view, namespace, optional=optional)
        return grouped((key, each) for each in found for key in dict.fromkeys(keys(each)) if key)

    return snapshot.derived(build, id(keys.__code__), view, namespace, complete, optional)
