"""Indexes that are built once for a snapshot, so that a check that compares them costs no pass over the others."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

from repair.model.grouping import Groups, grouped
from repair.model.snapshot import R, Snapshot

_K = TypeVar("_K")
_F = TypeVar("_F", bound=Callable[..., Any])


def indexed(
    snapshot: Snapshot,
    view: type[R],
    namespace: str | None,
    keys: Callable[[R], Iterable[_K]],
    *,
    complete: bool = False,
    optional: bool = False,
) -> Groups[_K, R]:
    """The objects that `Snapshot.seen` gives, or `list` if `complete`, under each of their keys that is not empty.

    It is built once for the place where `keys` is defined, so the keys must depend on the object alone.
    """

    def build() -> Groups[_K, R]:
        found = snapshot.list(view, namespace) if complete else snapshot.seen(view, namespace, optional=optional)
        return grouped((key, each) for each in found for key in dict.fromkeys(keys(each)) if key)

    return snapshot.derived(build, id(keys.__code__), view, namespace, complete, optional)


def memoized(compute: _F) -> _F:
    """For a function whose last argument is the snapshot: computes it once for the other arguments."""

    @wraps(compute)
    def once(*arguments: Any) -> Any:
        return arguments[-1].derived(lambda: compute(*arguments), compute, *arguments[:-1])

    return cast(_F, once)
