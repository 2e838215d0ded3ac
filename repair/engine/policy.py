"""What becomes of a fault, given the settings. Pure."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime

from repair.checks.check import Fault
from repair.engine.case import Case
from repair.model.report import Outcome, Reason
from repair.model.times import LONG_AGO
from repair.settings import Settings, may_repair

AMBIGUOUS = "matches several repairs, so none was made; choose one with --namespace or --checks"
_MOST_REPEATED_VICTIMS = 50


def decide(case: Case, settings: Settings, now: datetime) -> None:
    fault = case.fault
    if any(each.opted_out for each in case.steps.affects):
        case.restrictions = replace(case.restrictions, opted_out=True)
    outcome, reason = _outcome(case, settings)
    min_age = max(settings.min_age, case.steps.patience)
    if min_age and fault.since and now - fault.since < min_age:
        case.only_too_young = outcome is Outcome.PLANNED
        outcome, reason = Outcome.WAITING, None
    case.end(outcome, reason)


def _outcome(case: Case, settings: Settings) -> tuple[Outcome, Reason | None]:
    fault, restrictions = case.fault, case.restrictions
    if case.not_enabled:
        return Outcome.REPORTED, Reason.NOT_ENABLED
    if not case.steps.changes:
        return Outcome.REPORTED, Reason.UNKNOWN if fault.unknown else Reason.NO_SAFE_REPAIR
    if restrictions.opted_out:
        return Outcome.SKIPPED, Reason.OPTED_OUT
    if not may_repair(settings, fault.code):
        return Outcome.REPORTED, Reason.NOT_ENABLED
    if restrictions.unknown:
        return Outcome.REPORTED, Reason.UNKNOWN
    if restrictions.local_instance:
        return Outcome.SKIPPED, Reason.LOCAL_INSTANCE
    if settings.hold_upgrades and case.may_start_an_upgrade:
        return Outcome.SKIPPED, Reason.WOULD_UPGRADE
    return Outcome.PLANNED, None


def in_order_of_need(cases: Sequence[Case]) -> list[Case]:
    """The repairs that may be made, within the cap or over it: those that block others first, then the oldest."""

    def need(case: Case) -> tuple[bool, bool, datetime, str]:
        fault = case.fault
        blocks_others = any(each != fault.on for each in fault.blocks)
        return (not blocks_others, not (fault.blocks or fault.explains), fault.since or LONG_AGO, str(fault.on))

    groups: dict[Hashable, list[Case]] = {}
    for case in sorted(
        (case for case in cases if case.outcome is Outcome.PLANNED or case.reason is Reason.CAP), key=need
    ):
        groups.setdefault(case.group, []).append(case)
    return [case for group in groups.values() for case in group]


def choose(cases: Sequence[Case], settings: Settings) -> None:
    """Leaves out the repairs that --only does not name, and those that are over the cap."""
    _list_victims_once(cases)
    named = {case for matches in chosen(cases, settings).values() if len(matches) == 1 for case in matches}
    for case in in_order_of_need(cases) if settings.only else ():
        if case not in named:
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
    first: dict[int, Fault] = {}
    for case in cases:
        if len(case.fault.blocks) > _MOST_REPEATED_VICTIMS:
            listing = first.setdefault(id(case.fault.blocks), case.fault)
            if listing is not case.fault:
                evidence = [*case.fault.evidence, f"It blocks the same objects as the finding on {listing.on}"]
                case.fault = replace(case.fault, blocks=[listing.on], evidence=evidence)
