"""Why something fails or would fail, and what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from repair.model.command import Hint


@dataclass(frozen=True)
class Cause:
    """A plan's blockers and warnings are causes, so the fields that have a `repr` are in the JSON report."""

    summary: str
    advice: str = ""
    evidence: Sequence[str] = field(default_factory=list)
    #: A stable name, for a program to test.
    code: str = ""
    #: The summary in a few words, for a table.
    brief: str = field(default="", repr=False)
    #: It can end by itself, as a registry's outage does.
    retryable: bool = field(default=False, repr=False)
    #: For a plan's blocker or warning, the name of the CSV whose bundle it is about. Empty if it is about them all.
    csv: str = field(default="", repr=False)
    hints: Sequence[Hint] = field(default=(), repr=False)
