"""What a controller has made of a repair."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from repair.model.snapshot import Snapshot


class Sign(Enum):
    #: It took the repair, and got on with its work.
    ACCEPTED = auto()
    #: It tried, and reports an error again.
    REJECTED = auto()
    #: It has put the old values back.
    UNDONE = auto()
    #: It is at work on it, so a long wait is worth it.
    WORKING = auto()
    #: The change stands, and counts as accepted if it still does a few seconds after the write.
    STANDS = auto()
    #: It has given no sign, and may be down.
    NONE = auto()


class Reaction(NamedTuple):
    sign: Sign
    #: What was seen, as a sentence for the evidence.
    note: str = ""


#: A pure function of consistent reads, called again and again after the writes. It may raise as a check does.
Acceptance = Callable[[Snapshot], Reaction]
