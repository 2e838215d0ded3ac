"""The one writer: check again, write with preconditions, wait for the controller, record."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from repair.engine.case import Case
from repair.engine.rights import EVENT
from repair.engine.writing import events
from repair.engine.writing.confirmation import Confirmation
from repair.engine.writing.context import WriteContext
from repair.engine.writing.steps import Execution, Fresh
from repair.gateway.failure import ApiFailure
from repair.model.report import Outcome
from repair.model.resource import Resource

#: For how many seconds one check may serve all the repairs of a group.
_FRESH = 0.5


class Writer:
    def __init__(self, context: WriteContext) -> None:
        self._context = context

    def repair(self, cases: Sequence[Case], reserve: Sequence[Case]) -> None:
        """Gives each case its outcome. One that changes nothing leaves its place to the next of the `reserve`."""
        places, groups = len(cases), []
        for _, members in groupby([*cases, *reserve], key=lambda case: case.group):
            made, used = self._make(list(members), places)
            groups.append(made)
            places -= used
        if not self._context.dry:
            Confirmation(self._context).await_all([group for group in groups if group])
        for case in (*cases, *reserve):
            if case.applied:
                self._record(partial(events.record_repair, self._context.cluster.closing(), case), case.fault.on)

    def _make(self, group: list[Case], places: int) -> tuple[list[Execution], int]:
        """Returns the repairs that the API server took, and how many places were used."""
        context, made, used = self._context, [], 0
        looked: list[Fresh] = context.look().again(group) if len(group) > 1 and places and context.may_write() else []
        stale_at = time.monotonic() + _FRESH
        for index, case in enumerate(group):
            if used == places or (case.outcome is not Outcome.PLANNED and not context.may_write()):
                break
            case.end(Outcome.PLANNED)
            repair = Execution(case, context)
            if repair.make(*looked[index : index + 1] if time.monotonic() < stale_at else ()):
                made.append(repair)
            used += repair.changed_something
        return made, used

    def warn(self, case: Case, on: Resource) -> None:
        if self._context.may_write():
            self._record(partial(events.warn_once, self._context.cluster, case, on), on)

    def _record(self, create: Callable[[], None], on: Resource) -> None:
        try:
            create()
        except ApiFailure as failure:
            error = failure.as_error("create", EVENT, on.namespace or "default")
            self._context.observer.warn(f"No Event was recorded on {on}: {error.message}")
