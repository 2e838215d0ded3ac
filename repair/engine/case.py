"""A fault on its way to becoming a finding."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from repair.checks.check import Check, Fault
from repair.model import kubectl
from repair.model.change import Change
from repair.model.command import Command, olm_repair
from repair.model.masking import masked
from repair.model.report import Blocked, Finding, Outcome, Reason, State, Upgrade
from repair.model.resource import Resource
from repair.model.snapshot import Unknown
from repair.registry import REPAIRS
from repair.repairs.repair import Refused, Steps
from repair.settings import Settings


@dataclass(frozen=True)
class WriteRestrictions:
    """What the policy needs to know about a fault's namespaces."""

    opted_out: bool = False
    local_instance: bool = False
    #: A namespace could not be read, so it may have opted out.
    unknown: Unknown | None = None


@dataclass(eq=False)
class Case:
    check: Check
    subject: Resource
    fault: Fault
    restrictions: WriteRestrictions = WriteRestrictions()
    #: What its repair proposes, whether or not the run may make it.
    steps: Steps = field(default_factory=Steps)
    refusal: Refused | None = None
    #: It has no steps only because its repair is off, and what they rest on is not read until it is on.
    not_enabled: bool = False
    #: For a repair that lets OLM go on in a namespace: whether the upgrades there are Manual or Automatic.
    approval: str | None = None
    #: The upgrades that the repair sets free, or None if that cannot be told.
    upgrades: Sequence[Upgrade] | None = ()
    outcome: Outcome = Outcome.REPORTED
    reason: Reason | None = None
    #: What happened to it, for the evidence.
    notes: list[str] = field(default_factory=list)
    #: The changes that the API server took.
    applied: Sequence[Change] = ()
    confirmed: bool | None = None
    #: It is waiting, and nothing else keeps it from being repaired.
    only_too_young: bool = False

    def end(self, outcome: Outcome, reason: Reason | None = None, note: str = "") -> None:
        self.outcome, self.reason = outcome, reason
        if note:
            self.notes.append(note)

    def end_repaired(self, confirmed: bool, note: str = "") -> None:
        self.end(Outcome.REPAIRED, note=note)
        self.confirmed = confirmed

    @property
    def group(self) -> Hashable:
        """The same for repairs that are made together."""
        return self if self.steps.together is None else self.steps.together

    @property
    def may_start_an_upgrade(self) -> bool:
        return self.approval not in (None, "Manual") and self.upgrades != []

    @property
    def gap(self) -> Unknown | None:
        """What its repair rests on, and is not known."""
        return self.fault.unknown or (self.restrictions.unknown if self.steps.changes else None)

    @property
    def summary(self) -> str:
        """For a command such as `rollback`, a refusal is the main thing to say."""
        if self.refusal and REPAIRS[self.fault.code].commanded:
            return f"{self.fault.summary} {REPAIRS[self.fault.code].refused}: {self.refusal}."
        return self.fault.summary

    @property
    def advice(self) -> str:
        """Without its hints, whose commands are for the person who made the run."""
        if self.refusal is None:
            return self.steps.advice or self.fault.advice
        repair = REPAIRS[self.fault.code]
        instead = self.refusal.why.advice.format(advice=self.fault.advice, **self.refusal.facts).strip()
        return instead if repair.commanded else f"{repair.refused}, because {self.refusal}. {instead}".rstrip()

    @property
    def evidence(self) -> list[str]:
        unknown = [f"The repair rests on something unknown: {self.gap.reason}"] if self.gap else []
        own = (self.refusal or self.steps).evidence
        return [*self.fault.evidence, *own, *self.steps.warnings, *unknown, *self.notes]

    def _commands(self, settings: Settings, live: bool) -> Sequence[Command]:
        changes = self.steps.changes
        if not changes:
            return self.fault.next_steps or [kubectl.show(self.fault.on)]
        # Saved files do not prove that what a delete rests on, such as a lock's pod, is gone. The tool checks first.
        # A patch that holds a password cannot be shown.
        if len(changes) == 1 and (live or changes[0].verb == "patch") and masked(changes[0].after) == changes[0].after:
            return [kubectl.write(changes[0])]
        return [self.tool_command(settings)]

    def tool_command(self, settings: Settings) -> Command:
        """The `olm-repair` command that makes just this repair."""
        code, on = self.fault.code, self.fault.on
        if REPAIRS[code].commanded:
            return olm_repair(code.name, on.name, "-n", on.namespace)
        written = {on.namespace, *(each.target.namespace for each in self.steps.changes)}
        namespaces = settings.namespace if "" in written else sorted(written)
        where = (word for each in namespaces for word in ("-n", each))
        return olm_repair("--repair", code.name, "--only", f"{on.KIND.name}/{on.name}", *where, *settings.guard_flags)

    def finding(self, settings: Settings, live: bool, collect: str = "") -> Finding:
        """`collect` saves what the files lack. That is the next step where a repair rests on something unknown."""
        fault, on, flags = self.fault, self.fault.on, settings.cluster_flags
        hints = (self.refusal or self.steps).hints or fault.hints
        changes = list(self.applied if self.outcome is Outcome.REPAIRED else self.steps.changes)
        commands = [each.line(flags) for each in self._commands(settings, live)]
        if collect and self.reason is Reason.UNKNOWN and not changes:
            commands = [collect]
        return Finding(
            code=fault.code.name,
            api_version=on.KIND.api_version,
            kind=on.KIND.name,
            namespace=on.namespace or None,
            name=on.name,
            uid=on.uid or None,
            outcome=self.outcome.value,
            reason=self.reason.value if self.reason else None,
            since=fault.since if fault.dated else None,
            summary=self.summary,
            evidence=self.evidence,
            blocks=sorted({Blocked.of(each) for each in fault.blocks} - {Blocked.of(on)}),
            changes=changes,
            commands=commands,
            advice=" ".join([self.advice, *(each.sentence(flags) for each in hints)]).strip(),
            opted_out=self.restrictions.opted_out,
            confirmed=self.confirmed,
            upgrades=None if self.upgrades is None else list(self.upgrades),
            approval=self.approval,
            notice=fault.code.notice,
            blocking=fault.state is State.STUCK,
        )
