"""What a check declares, and what it returns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from repair.model.command import Command, Hint
from repair.model.report import State
from repair.model.resource import Kind, Resource
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest


class Right(NamedTuple):
    """One RBAC permission."""

    verb: str
    kind: Kind
    subresource: str = ""

    @property
    def plural(self) -> str:
        return f"{self.kind.plural}/{self.subresource}" if self.subresource else self.kind.plural

    @property
    def resource(self) -> str:
        return f"{self.kind.resource}/{self.subresource}" if self.subresource else self.kind.resource


def may(verb: str, *views: type[Resource], subresource: str = "") -> tuple[Right, ...]:
    return tuple(Right(verb, view.KIND, subresource) for view in views)


@dataclass(frozen=True, eq=False)
class Code:
    """One kind of fault. `explain`, the docs and the RBAC tests all come from here."""

    name: str
    title: str
    #: What a person sees, in the words that they would search for.
    symptom: str
    cause: str
    reads: tuple[Right, ...]
    #: What a person should do. A code that has a repair leaves this to the repair.
    remedy: str = ""
    #: It is only worth knowing, so it fails no gate and fires no alert.
    notice: bool = False
    #: Puts a Warning Event on the objects involved.
    warns: bool = False
    #: Also about objects that are being deleted, and about terminating namespaces. It can have no repair.
    terminating: bool = False


@dataclass(frozen=True, eq=False)
class CheckSettings:
    """The settings that decide what counts as a fault."""

    scope: Scope
    min_age: timedelta
    lease_ttl: timedelta
    protected_locks: tuple[str, ...]
    #: The codes that the run looks for, and those that it may repair.
    codes: frozenset[str]
    repairs: frozenset[str]
    #: Where OLM v1 may keep its release records.
    olm_v1_namespaces: tuple[str, ...]
    hold_upgrades: bool = False
    #: The OpenShift version that the cluster will be upgraded to, if one was given.
    openshift_version: str = ""
    #: The blockers that a person has accepted with `--accept`, each as `CODE@VERSION`.
    accepted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Fault:
    """What is wrong. It says nothing of how to write."""

    code: Code
    on: Resource
    summary: str
    evidence: Sequence[str]
    #: What a person should do.
    advice: str
    #: The other objects that the decision rests on.
    involves: Sequence[Resource] = ()
    #: When it began, if not at the newest creation or phase change among its objects.
    began: datetime | None = None
    #: False if it is only known not to have begun before that. The report then shows no age.
    dated: bool = True
    #: OLM will never put it right by itself, so only a repair waits for `--min-age`.
    final: bool = False
    #: The cause in a few words, for the table of operators. The code's title if empty.
    gist: str = ""
    #: The state of the operators that it is about. None if it does not block them.
    state: State | None = State.STUCK
    blocks: Sequence[Resource] = ()
    #: What the repair of its code works from, as the type that that repair takes. None if there is nothing to repair.
    facts: object = None
    #: Commands that only read, for a fault with no repair.
    next_steps: Sequence[Command] = ()
    #: The end of the advice. A command is never part of a sentence, since it could not be aimed at the cluster.
    hints: Sequence[Hint] = ()
    #: The fault is certain, but its repair rests on this.
    unknown: Unknown | None = None
    #: For a cluster-scoped object that has no `home` of its own: the namespace that it serves.
    home: str = ""
    #: Faults of one code with the same cause are one finding.
    cause: Hashable = None
    #: A fault is dropped as a mere symptom when another one `explains` something that it is `explained_by`.
    explains: Sequence[Hashable] = ()
    explained_by: Sequence[Hashable] = ()

    @cached_property
    def since(self) -> datetime | None:
        """Kept, since it is asked for once for each object that the fault blocks, and there can be thousands."""
        return self.began or newest(*(each.changed for each in (self.on, *self.involves)))

    @property
    def namespace(self) -> str:
        return self.on.namespace or self.on.home or self.home


@dataclass(frozen=True, eq=False)
class Check:
    codes: tuple[Code, ...]
    subjects: tuple[type[Resource], ...]
    examine: Callable[[Any, Snapshot, CheckSettings], Fault | None]
    #: It only adds to what another check for its codes finds, so subjects that cannot be read leave nothing unchecked.
    extra: bool = False
    #: It sees what no object's own status shows, such as a pod between two crashes. So a state needs its answer.
    essential: bool = False
