"""Has the API server store every object of a kind again, one page at a time.

It leaves no mark on the objects, so a run that is cut off loses nothing, and the next one starts again.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from repair.engine.access import Access
from repair.gateway.cluster import LIST_STARTS
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.retry import Attempt
from repair.model.change import why_excluded
from repair.model.kubectl import guarded, preconditions
from repair.model.resource import Namespace, Resource
from repair.model.snapshot import Query

_CONCURRENCY = 4
_MOST_NAMED = 5


def rewrite_all(view: type[Resource], access: Access, starts_left: int = LIST_STARTS) -> str:
    """Returns a sentence for the evidence. Raises `ApiFailure` unless every object was rewritten."""
    try:
        # A first pass that only reads, so that nothing is written for a repair that cannot be finished.
        total = sum(map(len, _pages(view, access)))
        done = _rewrite(view, total, access)
    except Stopped:
        raise
    except ApiFailure as failure:
        # The list's version has expired, and the server gave no token to go on from.
        if failure.status == 410 and starts_left > 1:
            return rewrite_all(view, access, starts_left - 1)
        why = failure.as_error("list", view.KIND, None).message
        raise ApiFailure(f"not every object was stored again, so storedVersions stays: {why}") from None
    return f"All {done} {view.KIND.resource} {'can be' if access.dry else 'were'} stored again"


def _pages(view: type[Resource], access: Access) -> Iterator[list[Resource]]:
    """Of all namespaces. Terminating objects count too, since they are stored as well.

    An object that is created meanwhile may be missed, and is in the storage version already.
    """
    scope, namespace_of = access.instance.scope, cache(partial(_namespace, access))
    for page in access.cluster.pages(Query(view), metadata_only=True, cached=False, slowly=True):
        access.require_permission()
        _raise_for([f"{each} {why}" for each in page if (why := why_excluded(each, scope, namespace_of))])
        yield page


def _rewrite(view: type[Resource], total: int, access: Access) -> int:
    done, plural = 0, view.KIND.plural
    with ThreadPoolExecutor(_CONCURRENCY) as pool:
        for page in _pages(view, access):
            refusals = []
            for refusal in pool.map(partial(_rewrite_one, access), page):
                done += 1
                access.observer.progress(f"Storing {plural} again ({done} of {total})")
                if refusal:
                    refusals.append(refusal)
                if len(refusals) > _MOST_NAMED:
                    pool.shutdown(cancel_futures=True)
                    break
            _raise_for(refusals)
            access.observer.info(f"Sent the empty patch to {done} of {total} {plural}")
    return done


def _rewrite_one(access: Access, each: Resource) -> str:
    """Returns why it could not be done."""
    cluster = access.cluster

    def attempt(limits: Attempt) -> None:
        nonlocal each
        # A rewrite takes long, and an opt-out counts from the moment that it is set.
        if why := why_excluded(each, access.instance.scope, partial(_namespace, access)):
            raise ApiFailure(f"it {why}")
        try:
            cluster.patch(each, None, guarded({}, preconditions(each)), limits, access.dry)
        except ApiFailure as failure:
            if failure.says_absent(each.name):
                return
            if failure.status != 409:
                raise
            if raw := cluster.get(each.KIND, each.namespace, each.name, metadata_only=True):
                each, failure.retryable = type(each)(raw), True
                raise

    access.require_permission()
    try:
        cluster.retry(f"rewrite {each.KIND.plural}", attempt)
    except Stopped:
        raise
    except ApiFailure as failure:
        return f"{each}: {failure.as_error('patch', each.KIND, each.namespace).message}"
    return ""


def _namespace(access: Access, name: str) -> Namespace | None:
    try:
        raw = access.cluster.get(Namespace.KIND, None, name)
    except Stopped:
        raise
    except ApiFailure as failure:
        raise ApiFailure(failure.as_error("get", Namespace.KIND, name).message) from None
    return Namespace(raw) if raw else None


def _raise_for(problems: list[str]) -> None:
    if problems:
        raise ApiFailure("; ".join(problems[:_MOST_NAMED]) + ("; and more" if len(problems) > _MOST_NAMED else ""))
