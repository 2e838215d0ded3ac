"""What a repair declares, and what it returns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any, NamedTuple

from repair.checks.check import Check, CheckSettings, Code, Right
from repair.model.change import Change
from repair.model.command import Hint
from repair.model.olm.csv import CSV
from repair.model.report import Upgrade
from repair.model.resource import Resource
from repair.model.snapshot import R, Snapshot
from repair.olm.controllers import Controller


class Context(NamedTuple):
    """All that a repair may know besides its fault's facts."""

    snapshot: Snapshot
    settings: CheckSettings
    #: The objects that its earlier steps in this run have written.
    written: frozenset[Resource] = frozenset()


class Sign(Enum):
    """What a controller has made of a repair."""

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


def as_it_is_now(before: R, snapshot: Snapshot) -> R | None:
    """None if it is gone, also where another object has taken its name."""
    now = snapshot.get(type(before), before.namespace, before.name)
    return now if now == before else None


@dataclass(frozen=True)
class Steps:
    """What is left to do. The dry run, the log, the Event and the commands to paste all come from here."""

    changes: Sequence[Change] = ()
    #: What the steps do, if the fault's advice does not say that. It goes into an Event, so it names nothing in
    #: another namespace.
    advice: str = ""
    evidence: Sequence[str] = ()
    #: Shown with the evidence, and part of what a person agrees to. With one more, it is another repair.
    warnings: Sequence[str] = field(default=(), kw_only=True)
    #: What the repair rests on besides the values that it writes, such as the holder that a lock is taken from.
    #: If that differs just before the write, it is another repair.
    aim: Hashable = None
    #: How the controller shows that it took the repair. By default, it is enough that the changes stay in place.
    acceptance: Acceptance = lambda snapshot: Reaction(Sign.STANDS)
    #: Objects that the repair changes through OLM. If one of them has opted out, so has the repair.
    affects: Sequence[Resource] = ()
    #: The CSV whose operator it stops. If the run ends before that has succeeded, the report says so first.
    restarts: CSV | None = None
    #: Repairs with the same value hold only if all of them do, so they are made and awaited together.
    together: Hashable = None
    #: It lets OLM go on with the namespace's upgrades. That also holds if its fault explains why nothing installs.
    frees_upgrades: bool = False
    #: The upgrades that it starts by itself, whatever their approval.
    starts: Sequence[Upgrade] = ()
    #: Of the repairs of one code with the same value, a run makes only one.
    one_for: Hashable = None
    #: When the fault began, where the repair knows that better than the check.
    began: datetime | None = None
    #: How long after that to leave it alone at least, whatever `--min-age` says.
    patience: timedelta = timedelta(0)
    hints: Sequence[Hint] = ()


class Why(Enum):
    """The reasons for which a repair is refused. Both texts have `{fields}` for the facts of a refusal."""

    def __init__(self, because: str, advice: str = "{advice}") -> None:
        #: Completes "It is not repaired, because ...". It goes into an Event, so it names nothing in another namespace.
        self.because = because
        #: What a person should do. `{advice}` stands for the fault's own.
        self.advice = advice


class Refused(Exception):
    """A repair would not be safe. The engine makes the sentence."""

    def __init__(self, why: Why, /, evidence: Sequence[str] = (), hints: Sequence[Hint] = (), **facts: object) -> None:
        self.why = why
        self.evidence = evidence
        self.hints = hints
        self.facts = facts

    def __str__(self) -> str:
        return self.why.because.format(**self.facts)


@dataclass(frozen=True, eq=False)
class Repair:
    code: Code
    #: From a fault's `facts` to the steps that are left. It raises `Refused`, or `Unknown` as any lookup does.
    #: It is called again before each step, so the steps must be in an order in which the fault stays to the last.
    steps: Callable[[Any, Context], Steps]
    #: What it changes, for `explain`.
    remedy: str
    risk: str
    writes: tuple[Right, ...]
    #: What it reads, besides what its check does.
    reads: tuple[Right, ...] = ()
    #: Whether it may read whatever a scan does.
    reads_as_a_scan: bool = False
    #: The controllers that have to finish it. It is not begun while one of them is known to be down.
    needs: tuple[Controller, ...] = ()
    #: Part of `--repair default`. No release may add to that set.
    default: bool = False
    #: False if its steps rest on something that must not be read until a person has enabled it.
    shown_while_off: bool = True
    #: How a refusal begins.
    refused: str = "It is not repaired"
    #: It belongs to a command of its own, such as `rollback`, and is never part of a scan.
    commanded: bool = False
    #: The check that finds its faults, if no family of `checks/` has it.
    check: Check | None = None
