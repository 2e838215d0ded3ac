"""What a run found and did. The JSON form is a stored format: fields are only ever added."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Any, Literal

from repair.model.cause import Cause
from repair.model.change import Change
from repair.model.fields import Json
from repair.model.masking import masked
from repair.model.resource import Resource
from repair.model.times import stamp
from repair.model.words import counted, some
from repair.version import __version__

SCHEMA_VERSION = 1
Judged = Literal["operators", "plans", "paths"]


class Outcome(StrEnum):
    REPAIRED = "repaired"
    PLANNED = "planned"
    WAITING = "waiting"
    REPORTED = "reported"
    SKIPPED = "skipped"
    FAILED = "failed"


class Reason(StrEnum):
    NO_SAFE_REPAIR = "no-safe-repair"
    NOT_ENABLED = "not-enabled"
    UNKNOWN = "unknown"
    OPTED_OUT = "opted-out"
    CAP = "cap"
    LOCAL_INSTANCE = "local-instance"
    CHANGED = "changed"
    DECLINED = "declined"
    STOPPED = "stopped"
    WOULD_UPGRADE = "would-upgrade"
    NOT_CHOSEN = "not-chosen"


class State(StrEnum):
    """Of an operator, the worst first."""

    STUCK = "stuck"
    UNKNOWN = "unknown"
    AWAITING_APPROVAL = "awaiting-approval"
    PROGRESSING = "progressing"
    UNMANAGED = "unmanaged"
    HEALTHY = "healthy"


@dataclass(frozen=True)
class Operator:
    namespace: str
    package: str | None
    subscription: str | None
    csv: str | None
    version: str | None
    channel: str | None
    state: str
    #: The codes that concern or block it.
    findings: list[str]
    #: The ClusterExtension's name, under OLM v1.
    extension: str | None = None
    #: Why it is in that state, in a few words. A healthy one has a cause only if it is at its pin.
    cause: str = ""
    #: The version that serves, also during a failed upgrade.
    running: str | None = None
    #: The newest version that is known to be offered.
    available: str | None = None
    #: Its Subscription's own, `Manual` or `Automatic`.
    approval: str | None = None
    pin: str | None = None
    #: The InstallPlan that it waits for.
    plan: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        """Of the object that stands for it."""
        return self.extension or self.subscription or self.csv or ""

    @property
    def identity(self) -> tuple[str, str, bool, bool]:
        """An operator with a Subscription or an extension stays the same one through an upgrade."""
        return (self.namespace, self.name, self.subscription is None, self.extension is None)


#: The `approval` of an upgrade whose plan the tool itself approves.
APPROVED = "Approved"


@dataclass(frozen=True)
class Upgrade:
    """An upgrade that a repair sets free."""

    subscription: str
    from_: str | None
    to: str
    approval: str


@dataclass(frozen=True, order=True)
class Blocked:
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, victim: Resource) -> "Blocked":
        return cls(victim.KIND.name, victim.namespace, victim.name)


@dataclass(frozen=True)
class Finding:
    code: str
    api_version: str
    kind: str
    namespace: str | None
    name: str
    uid: str | None
    outcome: str
    reason: str | None
    since: datetime | None
    summary: str
    evidence: list[str]
    blocks: list[Blocked]
    changes: list[Change]
    commands: list[str]
    #: What the repair does, or what a person should do where there is none.
    advice: str
    #: Its object carries the opt-out annotation, so nobody is to be paged for it.
    opted_out: bool = False
    #: For a repair that was made: whether its controller was seen to accept it.
    confirmed: bool | None = None
    #: What the repair sets free. None if that cannot be told.
    upgrades: list[Upgrade] | None = field(default_factory=list)
    #: For a repair that lets OLM go on in a namespace: whether the upgrades there are Manual or Automatic.
    approval: str | None = None
    #: It is only worth knowing, as a deprecation is.
    notice: bool = False
    #: It keeps an operator from being healthy. No part of the JSON.
    blocking: bool = field(default=False, repr=False)

    @property
    def is_approval(self) -> bool:
        """It is a routine upgrade, and nothing is wrong."""
        return self.approval == APPROVED

    @property
    def unconfirmed(self) -> bool:
        return self.outcome == Outcome.REPAIRED and self.confirmed is False

    @property
    def needs_attention(self) -> bool:
        return self.outcome not in (Outcome.REPAIRED, Outcome.WAITING) and not (self.opted_out or self.notice)


class Verdict(StrEnum):
    """Of a plan that awaits approval, or of an upgrade path. The worst first."""

    FAILS = "fails"
    UNKNOWN = "unknown"
    PASSES = "passes"


@dataclass(frozen=True)
class Preflight:
    """What would happen if an InstallPlan were approved."""

    namespace: str
    name: str
    csvs: list[str]
    verdict: str
    blockers: list[Cause]
    warnings: list[Cause]
    #: What could not be checked. A plan passes only if this is empty.
    unknown: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"InstallPlan {self.namespace}/{self.name}, for {some(self.csvs)}"


@dataclass(frozen=True)
class UpgradePath:
    """What OLM would do with a Subscription if its CatalogSource served another catalog."""

    namespace: str
    subscription: str
    #: The installed CSV, and those that would follow it.
    from_: str
    hops: list[str]
    verdict: str
    blockers: list[Cause] = field(default_factory=list)
    warnings: list[Cause] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    #: Those of `from_` and of `hops`. No part of the JSON.
    versions: list[str] = field(default_factory=list, repr=False)

    @property
    def title(self) -> str:
        way = f"to {self.hops[-1]} in {counted(len(self.hops), 'hop')}" if self.hops else "with no hop"
        return f"Subscription {self.namespace}/{self.subscription}, {self.from_ or 'no CSV'} {way}"


@dataclass(frozen=True)
class Unchecked:
    code: str
    namespace: str | None
    reason: str


@dataclass(frozen=True)
class Error:
    verb: str
    resource: str
    namespace: str | None
    status: int | None
    message: str


def run_error(
    message: str, command: str = "olm-repair", namespace: str | None = None, status: int | None = None
) -> Error:
    """An error that is about the run itself, and no request."""
    return Error("run", command, namespace, status, message)


@dataclass(frozen=True)
class Report:
    cluster: str | None
    now: datetime
    dry_run: str
    findings: list[Finding]
    unchecked: list[Unchecked]
    errors: list[Error]
    #: How many objects of each kind were examined.
    examined: dict[str, int] = field(default_factory=dict)
    #: For saved objects: the command that saves what they lack.
    collect: str | None = None
    operators: list[Operator] = field(default_factory=list)
    #: The kubeconfig's context, for the command.
    context: str | None = None
    #: The InstallPlans that await approval.
    plans: list[Preflight] = field(default_factory=list)
    #: With `--catalog`: the installed Subscriptions of each namespace that uses a given catalog.
    paths: list[UpgradePath] = field(default_factory=list)
    #: Why the run saw too little for any verdict, if it did.
    not_judged: str | None = None
    #: What the run was asked about. No part of the JSON.
    judged: Judged = field(default="operators", repr=False)

    @property
    def verdicts(self) -> list[Preflight | UpgradePath]:
        """Those of `preflight`. A scan lists plans too, but they change neither its result nor its exit status."""
        return [] if self.judged == "operators" else [*self.plans, *self.paths]

    def to_dict(self) -> Json:
        """The JSON report, as plain data."""
        body: Json = masked(_as_json(self))
        return {"schemaVersion": SCHEMA_VERSION, "toolVersion": __version__} | body

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)


@dataclass(frozen=True)
class Waited(Report):
    """The last report of `wait`, narrowed to its operator."""

    #: Why it did not pass, if it did not.
    unmet: str | None = None
    verdict: str = field(default="", repr=False)


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if is_dataclass(value):
        return {json_name(each.name): _as_json(getattr(value, each.name)) for each in fields(value) if each.repr}
    if isinstance(value, list | tuple):
        return [_as_json(each) for each in value]
    return stamp(value) if isinstance(value, datetime) else value


@cache
def json_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
