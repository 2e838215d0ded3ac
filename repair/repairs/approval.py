"""Approves one InstallPlan on the way to a named version, if preflight passes it."""

from collections.abc import Sequence
from functools import partial

from repair.checks.check import Check, may
from repair.model.change import patch
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import Upgrade
from repair.model.snapshot import Snapshot
from repair.olm.controllers import Controller
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import plans_in
from repair.olm.semantic_versions import is_newer
from repair.preflight.contents import Install, installs
from repair.preflight.verdict import judge
from repair.repairs import pinned_version, resolve_again, resuming
from repair.repairs.accepting import evidence_of, require_accepted
from repair.repairs.pinned_version import ANNOTATION, APPROVE, PINNED, Hop, OutOfReach, Pin, Stalled
from repair.repairs.repair import Context, Refused, Repair, Steps, Why


class NotApproved(Why):
    OUT_OF_REACH = "{because}", "{what}"
    NOT_HEALTHY = "what runs now is not healthy ({trouble})", "Put that right, or approve the plan by hand."
    PAST = "OLM offers {offered}, which is not on the way to {version}", "Name a version that is offered, or {how}."
    OUTDATED = "the plan also installs {csvs}, which OLM no longer offers", "Delete the plan, so that OLM plans again."
    MOVES_OTHERS = "the plan also installs {csv}", "A plan is for its whole namespace. To allow that, {how}."
    PAST_ITS_PIN = "the plan also installs {csv}, and {sub} is pinned at {version}", "Raise that pin, or wait."
    WAS_REMOVED = (
        "{csv} has been installed before and was removed, as by a rollback",
        "To try it again, approve the plan by hand or with `olm-repair approve`.",
    )
    FAILS = "the plan would fail", "{what} The plan still waits. {accept}"
    UNKNOWN = "it is not known whether the plan would succeed", "Make it possible to check that, or approve it by hand."


def approve(facts: Hop | Stalled | OutOfReach, context: Context) -> Steps:
    if isinstance(facts, OutOfReach):
        raise Refused(NotApproved.OUT_OF_REACH, because=facts.because, what=facts.advice)
    if isinstance(facts, Stalled):
        return resolve_again.touch(facts.sub, context)
    (sub, pin, plan, trouble), snapshot = facts, context.snapshot
    # Older releases of OLM also list the CSVs that stay as they are.
    moved = [each for each in installs(plan, snapshot) if not snapshot.get(CSV, sub.namespace, each.csv)]
    [own] = [each for each in moved if each.csv == sub.current_csv]
    if not own.version:
        raise Refused(NotApproved.UNKNOWN, [f"Not checked: the version of {own.csv} cannot be read"])
    if not _is_up_to(own.version, pin.version):
        how = "use a channel that leads there" if own.replaces else "subscribe again with spec.startingCSV"
        raise Refused(NotApproved.PAST, offered=f"{own.csv} ({own.version})", version=pin.version, how=how)
    if csvs := pinned_version.outdated(plan, snapshot):
        raise Refused(NotApproved.OUTDATED, csvs=", ".join(csvs))
    subs = {each: neighbours_in(snapshot, sub.namespace).recording(each.csv) for each in moved}
    for each in moved:
        if each != own:
            _require_allowed(each, subs[each], pin)
        # Git still pins the version that a person has just rolled back.
        if pin.is_annotation and _was_installed(each.csv, sub.namespace, snapshot):
            raise Refused(NotApproved.WAS_REMOVED, csv=each.csv)
    if trouble:
        raise Refused(NotApproved.NOT_HEALTHY, trouble=trouble)
    # A job's refused dry runs would set off alarms, so only the command sends them.
    preflight = judge(plan, snapshot, dry_runs=not pin.is_annotation)
    accepted = require_accepted(preflight.blockers, plan, context, NotApproved.FAILS)
    if preflight.unknown:
        raise Refused(NotApproved.UNKNOWN, [f"Not checked: {each}" for each in preflight.unknown])
    replaced = [snapshot.get(CSV, sub.namespace, each.replaces) for each in moved]
    return Steps(
        [patch(plan, "spec", {"approved": False}, {"approved": True})],
        f"Approve InstallPlan {plan.name}, on the way to version {pin.version}. {accepted}".strip(),
        [] if preflight.blockers else ["Preflight passes"],
        warnings=[
            *evidence_of("Accepted blocker", preflight.blockers),
            *(f"It also installs the new dependency {each.csv}" for each in moved if each.is_dependency),
            *_past_own_pin(sub, own),
            *evidence_of("Warning", preflight.warnings),
        ],
        aim=tuple(moved),
        # One hop for each namespace in a run.
        one_for=sub.namespace,
        acceptance=partial(resuming.plan_reaction, plan),
        affects=[*filter(None, replaced), *(other for each in moved for other in subs[each])],
        starts=[
            Upgrade(subs[each][0].name if subs[each] else each.package, each.replaces or None, each.csv, "Approved")
            for each in moved
        ],
    )


def _is_up_to(version: str, limit: str) -> bool:
    return version.removeprefix("v") == limit or is_newer(limit, version)


def _was_installed(csv_name: str, namespace: str, snapshot: Snapshot) -> bool:
    return any(plan.installed(csv_name) for plan in plans_in(snapshot, namespace).listing(csv_name))


def _require_allowed(other: Install, subs: Sequence[Subscription], pin: Pin) -> None:
    limits = {each.name: limit for each in subs if (limit := pinned_version.pinned_at(each))}
    for name, limit in limits.items():
        if not _is_up_to(other.version, limit):
            raise Refused(NotApproved.PAST_ITS_PIN, csv=other.csv, sub=name, version=limit)
    if other.is_dependency and not subs:
        return
    if pin.is_annotation:
        is_allowed, how = bool(limits), f"give its Subscription the annotation {ANNOTATION}"
    else:
        names = [*(each.name for each in subs), other.package]
        is_allowed, how = not pin.also.isdisjoint(names), f"pass --also {names[0]}"
    if not is_allowed:
        raise Refused(NotApproved.MOVES_OTHERS, csv=other.csv, how=how)


def _past_own_pin(sub: Subscription, own: Install) -> list[str]:
    limit = pinned_version.pinned_at(sub)
    return [f"Warning: its annotation {ANNOTATION} says {limit}"] if limit and not _is_up_to(own.version, limit) else []


def check_for(pin: Pin) -> Check:
    return Check((APPROVE,), (Subscription,), partial(pinned_version.examine_for, pin))


_repair = partial(
    Repair,
    steps=approve,
    remedy="Approves the plan that OLM waits on, if preflight passes it, it does not go past the version, it moves no "
    "other operator that was not allowed, and the operator is healthy. If OLM makes no next plan after a hop, touches "
    "the Subscription's status. Preflight also needs the right to list the objects of the operator's CRDs.",
    risk="The operator is upgraded, with the rights that its new version asks for.",
    writes=may("patch", InstallPlan) + resolve_again.WRITES,
    # Preflight and the proof of health.
    reads_as_a_scan=True,
    refused="Nothing is approved",
    needs=(Controller.CATALOG_OPERATOR, Controller.OLM_OPERATOR),
)
REPAIRS = (
    _repair(PINNED, check=Check((PINNED,), (Subscription,), pinned_version.examine_annotation)),
    _repair(APPROVE, commanded=True),
)
