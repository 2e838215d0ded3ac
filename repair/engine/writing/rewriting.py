"""Has the API server store every object of a kind again, one page at a time.

It leaves no mark on the objects, so a run that is cut off loses nothing, and the next one starts again.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from repair.engine.access import Access
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.retry import Attempt
from repair.model.kubectl import guarded, preconditions
from repair.model.resource import Detail, Namespace, Resource
from repair.model.snapshot import Query

_CONCURRENCY = 4
_LIST_STARTS = 3
_MOST_NAMED = 5


def rewrite_all(view: type[Resource], access: Access) -> str:
    """Returns a sentence for the evidence. Raises `ApiFailure` unless every object was rewritten."""
    rewriting = _Rewriting(view, access)
    for start in range(1, _LIST_STARTS + 1):
        try:
            # A first pass that only reads, so that nothing is written for a repair that cannot be finished.
            total = sum(map(len, rewriting.pages()))
            done = rewriting.rewrite(total)
            return f"All {done} {view.KIND.resource} {'can be' if access.dry else 'were'} stored again"
        except Stopped:
            raise
        except ApiFailure as failure:
            # The list's version has expired, and the server gave no token to go on from.
            if failure.status != 410 or start == _LIST_STARTS:
                why = failure.as_error("list", view.KIND, None).message
                raise ApiFailure(f"not every object was stored again, so storedVersions stays: {why}") from None
    raise AssertionError("the last start returns or raises")


class _Rewriting:
    def __init__(self, view: type[Resource], access: Access) -> None:
        self._view = view
        self._access = access

    def pages(self) -> Iterator[list[Resource]]:
        """Of all namespaces. Terminating objects count too, since they are stored as well.

        An object that is created meanwhile may be missed, and is in the storage version already.
        """
        has_opted_out = cache(self._has_opted_out)
        for page in self._access.cluster.pages(Query(self._view), Detail.METADATA, cached=False, slowly=True):
            self._access.require_permission()
            _raise_for([f"{each} {why}" for each in page if (why := self._why_off_limits(each, has_opted_out))])
            yield page

    def rewrite(self, total: int) -> int:
        done, plural = 0, self._view.KIND.plural
        with ThreadPoolExecutor(_CONCURRENCY) as pool:
            for page in self.pages():
                refusals = []
                for refusal in pool.map(self._rewrite_one, page):
                    done += 1
                    self._access.observer.progress(f"Storing {plural} again ({done} of {total})")
                    if refusal:
                        refusals.append(refusal)
                    if len(refusals) > _MOST_NAMED:
                        pool.shutdown(cancel_futures=True)
                        break
                _raise_for(refusals)
                self._access.observer.info(f"Sent the empty patch to {done} of {total} {plural}")
        return done

    def _why_off_limits(self, each: Resource, has_opted_out: Callable[[str], bool]) -> str:
        if each.namespace and each.namespace not in self._access.instance.scope:
            return "is in an excluded namespace"
        if each.opted_out or (each.namespace and has_opted_out(each.namespace)):
            return "has opted out"
        return ""

    def _has_opted_out(self, name: str) -> bool:
        try:
            raw = self._access.cluster.get(Namespace.KIND, None, name)
        except Stopped:
            raise
        except ApiFailure as failure:
            raise ApiFailure(failure.as_error("get", Namespace.KIND, name).message) from None
        return raw is not None and Namespace(raw).opted_out

    def _rewrite_one(self, each: Resource) -> str:
        """Returns why it could not be done."""
        self._access.require_permission()
        try:
            self._access.cluster.retry(f"rewrite {self._view.KIND.plural}", partial(self._attempt, [each]))
        except Stopped:
            raise
        except ApiFailure as failure:
            return f"{each}: {failure.as_error('patch', each.KIND, each.namespace).message}"
        return ""

    def _attempt(self, latest: list[Resource], limits: Attempt) -> None:
        """`latest` holds the object as it was last read."""
        cluster, [each] = self._access.cluster, latest
        # A rewrite takes long, and an opt-out counts from the moment that it is set.
        if why := self._why_off_limits(each, self._has_opted_out):
            raise ApiFailure(f"it {why}")
        try:
            cluster.patch(each, None, guarded({}, preconditions(each)), limits, self._access.dry)
        except ApiFailure as failure:
            if failure.says_absent(each.name):
                return
            if failure.status != 409:
                raise
            raw = cluster.get(each.KIND, each.namespace, each.name, Detail.METADATA)
            if raw is None:
                return
            latest[0] = self._view(raw)
            failure.retryable = True
            raise


def _raise_for(problems: list[str]) -> None:
    if problems:
        raise ApiFailure("; ".join(problems[:_MOST_NAMED]) + ("; and more" if len(problems) > _MOST_NAMED else ""))
