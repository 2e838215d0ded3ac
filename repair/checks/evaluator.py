"""Runs pure functions over a snapshot, and loads what they turn out to need."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from repair.checks.check import CheckSettings
from repair.model.report import Error
from repair.model.resource import Resource
from repair.model.snapshot import NotLoaded, Query, Snapshot, Unknown

_S = TypeVar("_S")
_T = TypeVar("_T")

#: Answers each query in the snapshot, or gives it up.
Load = Callable[[Collection[Query]], None]


class Evaluator:
    def __init__(
        self, snapshot: Snapshot, load: Load | None, settings: CheckSettings, stopped: Callable[[], str]
    ) -> None:
        self.snapshot = snapshot
        self.settings = settings
        #: The checks that crashed.
        self.errors: list[Error] = []
        self._load = load or self._give_up
        snapshot.stopped = stopped

    def _give_up(self, queries: Collection[Query]) -> None:
        for query in queries:
            self.snapshot.give_up(query, f"the snapshot has no {query.view.KIND.plural}")

    def evaluate(self, tasks: Sequence[Callable[[], _T]]) -> list[_T | Unknown]:
        """The tasks' results, in order."""
        results = dict(self.each(lambda index: tasks[index](), range(len(tasks))))
        return [results[index] for index in range(len(tasks))]

    def each(self, work: Callable[[_S], _T], items: Iterable[_S]) -> Iterator[tuple[_S, _T | Unknown]]:
        """Works on each item until it lacks nothing. What a round of them asks for is loaded together.

        Only the items that wait are kept, since a scan has one for every check of every object.
        """
        loaded: set[Query] = set()
        while True:
            waiting = []
            wanted: dict[Query, None] = {}
            for item in items:
                try:
                    self.snapshot.require_time()
                    result: _T | Unknown = work(item)
                except NotLoaded as lack:
                    assert loaded.isdisjoint(lack.args[:1]), f"{lack.args[0]} was neither answered nor given up"
                    wanted.update(dict.fromkeys(lack.args))
                    waiting.append(item)
                    continue
                except Unknown as gap:
                    result = gap.with_traceback(None)
                yield item, result
            if not waiting:
                return
            self._load(wanted)
            loaded.update(wanted)
            items = waiting

    def guarded(self, work: Callable[[_S, Snapshot, CheckSettings], _T], at: _S, subject: Resource) -> _T:
        """Runs `work` on something of this subject's. A crash becomes an error in the report, and `Unknown`."""
        if subject.omitted:
            raise Unknown(subject.omitted)
        try:
            return work(at, self.snapshot, self.settings)
        except (NotLoaded, Unknown):
            raise
        except Exception as bug:
            # An object that a check was not made for must not cost the report, or the other repairs.
            message = f"a bug in olm-repair stopped the check of {subject}: {bug!r}"
            self.errors.append(Error("check", subject.KIND.plural, subject.namespace or None, None, message))
            raise Unknown(message) from None
