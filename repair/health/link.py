"""One object of an operator, with what its own status proves."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

from repair.model.olm.subscription import Subscription
from repair.model.report import State
from repair.model.resource import Kind, Resource
from repair.model.snapshot import Unknown

#: A plan that awaits approval counts only once nothing else is under way.
_WORST_FIRST = [State.STUCK, State.UNKNOWN, State.PROGRESSING, State.AWAITING_APPROVAL, State.UNMANAGED, State.HEALTHY]


class Missing(NamedTuple):
    """Stands for an object that does not exist, or could not be read."""

    KIND: Kind
    namespace: str = ""
    name: str = ""


class Link(NamedTuple):
    of: Resource | Missing
    state: State = State.HEALTHY
    #: A short clause, such as "Deployment x is not available". A healthy link may have one too, as a pin gives.
    cause: str = ""
    #: The earliest that this can have begun, and whether it is known to have begun just then.
    since: datetime | None = None
    dated: bool = False
    #: A fault that `explains` one of these is the reason.
    explained_by: Sequence[Hashable] = ()
    #: Why it is unknown.
    gap: Unknown | None = None

    @classmethod
    def unknown(cls, of: Resource | Missing, gap: Unknown) -> "Link":
        return cls(of, State.UNKNOWN, gap.reason, gap=gap.with_traceback(None))


def worst(links: Sequence[Link]) -> Link:
    """Of several that are as bad, the first that has a cause. The CSV and what it runs say more than what led to it."""
    return min(links, key=lambda it: (_WORST_FIRST.index(it.state), not it.cause, it.of.KIND is Subscription.KIND))
