"""How each operator gets its state. A `Source` finds the operators of one OLM, and says what can be proved of them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from repair.checks.check import CheckSettings
from repair.model.report import State
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.olm.installations import Installation


@dataclass(frozen=True)
class Health:
    """What an operator's own objects prove. The findings that block it can only make that worse."""

    state: State
    #: What was seen, as a short clause such as "Deployment x is not available".
    cause: str = ""
    evidence: Sequence[str] = ()
    #: The earliest that this can have begun, and whether it is known to have begun just then.
    began: datetime | None = None
    dated: bool = False
    #: A fault that `explains` one of these blocks the operator.
    explained_by: Sequence[Hashable] = ()
    #: A fault on one of these is listed with the operator, and does not block it.
    related: Sequence[Resource] = ()
    #: The codes that this operator's state rests on, besides those of its `Source`.
    needs: frozenset[str] = frozenset()
    #: Those of them whose fault on any object in its namespace would block it.
    needs_nearby: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Source:
    #: The first is the kind whose absence means that this OLM is not installed.
    subjects: tuple[type[Resource], ...]
    #: None where the subject is part of another subject's installation. It must not raise `Unknown`.
    installation: Callable[[Any, Snapshot], Installation | None]
    judge: Callable[[Installation, Snapshot, CheckSettings], Health]
    #: Without the checks for these codes, an operator's state is unknown.
    needs: frozenset[str]
