"""The guards that hold for every repair. Pure.

A scan goes through them in this order: `propose` and `decide` for each fault, and then `choose` among them all.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime

from repair.checks import symptoms
from repair.checks.check import Fault
from repair.engine.case import Case
from repair.model.grouping import grouped
from repair.model.report import Outcome, Reason
from repair.model.snapshot import Unknown
from repair.model.times import LONG_AGO
from repair.olm.controllers import down
from repair.olm.freed_upgrades import approval_in, freed_upgrades
from repair.repairs.repair import Context, Refused, Repair, Steps, Why
from repair.settings import Settings, may_repair

AMBIGUOUS = "matches several repairs, so none was made; choose one with --namespace or --checks"
_MOST_REPEATED_VICTIMS = 50
#: OLM removes its own finalizer from a CSV, and the garbage collector removes `orphan`.
_PASSING_FINALIZERS = {"operators.coreos.com/csv-cleanup", "orphan"}


class Unsafe(Why):
    FINALIZERS = "{object} has finalizers, so a delete would hang", "Find out who needs it."
    CONTROLLER_DOWN = "{controller} is down, and the repair needs it", "Bring that back first, and run this again."


def propose(case: Case, repair: Repair, context: Context) -> Case:
    """The case with its repair's steps, or with the reason why it has none."""
    fault = case.fault
    if fault.facts is None:
        return case
    if not (repair.shown_while_off or fault.code.name in context.settings.repairs):
        return replace(case, not_enabled=True)
    try:
        steps = repair.steps(fault.facts, context)
        if fault.unknown:
            return case
        _require_safe(fault, steps, repair, context)
    except Refused as refusal:
        return replace(case, refusal=refusal.with_traceback(None))
    except Unknown as gap:
        if repair.commanded:
            raise
        return replace(case, fault=replace(fault, unknown=gap.with_traceback(None)))
    fault = replace(
        fault,
        cause=steps.one_for or fault.cause,
        began=steps.began or fault.began,
        dated=fault.dated or steps.began is not None,
    )
    return _with_upgrades(replace(case, fault=fault, steps=steps), context)


def _require_safe(fault: Fault, steps: Steps, repair: Repair, context: Context) -> None:
    targets = [change.target for change in steps.changes]
    if damaged := next((each for each in (fault.on, *fault.involves, *targets) if each.damaged), None):
        raise Unknown(f"{damaged} is malformed")
    for change in steps.changes:
        if change.verb == "delete" and set(change.target.finalizers) - _PASSING_FINALIZERS:
            raise Refused(Unsafe.FINALIZERS, object=change.target)
    for controller in repair.needs if steps.changes else ():
        if deployment := down(controller, context.snapshot, context.settings.scope):
            raise Refused(Unsafe.CONTROLLER_DOWN, controller=deployment)
    # A guard that can do without a read must not pass because that read failed. A repair that has begun goes on.
    if context.snapshot.outage and context.snapshot.is_recheck and not (repair.default or context.written):
        raise context.snapshot.outage


def _with_upgrades(case: Case, context: Context) -> Case:
    """With the upgrades that its repair starts, or sets free."""
    namespace, snapshot = case.fault.on.namespace, context.snapshot
    if starts := case.steps.starts:
        return replace(case, approval=starts[0].approval, upgrades=starts)
    held = {*symptoms.nothing_installs(namespace), symptoms.mid_upgrade(namespace)}
    if not case.steps.frees_upgrades and held.isdisjoint(case.fault.explains):
        return case
    are_needed = context.settings.hold_upgrades or not snapshot.is_recheck
    return replace(
        case,
        approval=approval_in(namespace, snapshot),
        upgrades=freed_upgrades(namespace, snapshot) if are_needed else (),
    )


def decide(case: Case, settings: Settings, now: datetime) -> None:
    """Gives the case its outcome, as if it were the only one."""
    fault = case.fault
    if any(each.opted_out for each in case.steps.affects):
        case.restrictions = replace(case.restrictions, opted_out=True)
    outcome, reason = _outcome(case, settings)
    min_age = max(settings.min_age, case.steps.patience)
    may_wait = outcome is Outcome.PLANNED or not fault.final
    if may_wait and min_age and fault.since and now - fault.since < min_age:
        case.only_too_young = outcome is Outcome.PLANNED
        outcome, reason = Outcome.WAITING, None
    case.end(outcome, reason)


def _outcome(case: Case, settings: Settings) -> tuple[Outcome, Reason | None]:
    """The first guard that applies decides."""
    steps, restrictions = case.steps, case.restrictions
    guards = [
        (case.not_enabled, Outcome.REPORTED, Reason.NOT_ENABLED),
        (not steps.changes and case.fault.unknown, Outcome.REPORTED, Reason.UNKNOWN),
        (not steps.changes, Outcome.REPORTED, Reason.NO_SAFE_REPAIR),
        (restrictions.opted_out, Outcome.SKIPPED, Reason.OPTED_OUT),
        (not may_repair(settings, case.fault.code), Outcome.REPORTED, Reason.NOT_ENABLED),
        (restrictions.unknown, Outcome.REPORTED, Reason.UNKNOWN),
        (restrictions.local_instance, Outcome.SKIPPED, Reason.LOCAL_INSTANCE),
        (settings.hold_upgrades and case.may_start_an_upgrade, Outcome.SKIPPED, Reason.WOULD_UPGRADE),
    ]
    return next(((outcome, reason) for applies, outcome, reason in guards if applies), (Outcome.PLANNED, None))


def in_order_of_need(cases: Sequence[Case]) -> list[Case]:
    """The repairs that may be made, within the cap or over it: those that block others first, then the oldest."""

    def need(case: Case) -> tuple[bool, bool, datetime, str]:
        fault = case.fault
        blocks_others = any(each != fault.on for each in fault.blocks)
        return (not blocks_others, not (fault.blocks or fault.explains), fault.since or LONG_AGO, str(fault.on))

    due = (case for case in cases if case.outcome is Outcome.PLANNED or case.reason is Reason.CAP)
    groups = grouped((case.group, case) for case in sorted(due, key=need))
    return [case for group in groups.values() for case in group]


def choose(cases: Sequence[Case], settings: Settings) -> None:
    """Leaves out the repairs that --only does not name, and those that are over the cap."""
    _list_victims_once(cases)
    named = {case for matches in chosen(cases, settings).values() if len(matches) == 1 for case in matches}
    for case in in_order_of_need(cases):
        if settings.only and case not in named:
            case.end(Outcome.SKIPPED, Reason.NOT_CHOSEN)
    for index, case in enumerate(in_order_of_need(cases)):
        case.end(*(Outcome.PLANNED, None) if index < settings.max_changes else (Outcome.SKIPPED, Reason.CAP))


def chosen(cases: Sequence[Case], settings: Settings) -> dict[str, list[Case]]:
    """The repairs that each word of --only matches."""
    repairable = [case for case in cases if case.steps.changes]
    return {
        choice: [case for case in repairable if f"{case.fault.on.KIND.name}/{case.fault.on.name}" == choice]
        for choice in settings.only
    }


def _list_victims_once(cases: Sequence[Case]) -> None:
    """Many faults that each block all of a large namespace would make the report grow with its square."""
    first: dict[Hashable, Fault] = {}
    for case in cases:
        victims = case.fault.blocks
        if len(victims) > _MOST_REPEATED_VICTIMS:
            listing = first.setdefault((victims[0], victims[-1], len(victims)), case.fault)
            if listing is not case.fault and listing.blocks == victims:
                case.fault = replace(
                    case.fault,
                    blocks=[listing.on],
                    evidence=[*case.fault.evidence, f"It blocks the same objects as the finding on {listing.on}"],
                )
