"""Approves one InstallPlan on the way to a named version, if preflight passes it."""

from collections.abc import Iterable, Iterator
from functools import partial

from repair.checks.check import Check, may
from repair.model.acceptance import Reaction, Sign
from repair.model.change import patch
from repair.model.olm.csv import CSVSummary
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import Concern, Upgrade, Verdict
from repair.model.snapshot import Snapshot
from repair.olm.controllers import Controller
from repair.olm.neighbours import neighbours_in
from repair.olm.semantic_versions import is_newer
from repair.preflight.contents import Install, installs
from repair.preflight.verdict import judge
from repair.repairs import pinned_version, resolve_again
from repair.repairs.pinned_version import ANNOTATION, APPROVE, PINNED, Hop, OutOfReach, Pin, Stalled
from repair.repairs.repair import Context, Refused, Repair, Steps, Why


class NotApproved(Why):
    OUT_OF_REACH = "{because}", "{what}"
    NOT_HEALTHY = "the version that runs now is not healthy: {trouble}", "Put that right, or approve the plan by hand."
    PAST = (
        "OLM offers {offered}, which is not on the way to {version}",
        "The catalog leads past that version. Name one that it offers, or use a channel that leads there.",
    )
    MOVES_OTHERS = "the plan also installs {csvs}", "A plan is for its whole namespace. {how}"
    FAILS = "the plan would fail", "{what} The plan still waits."
    UNKNOWN = "it is not known whether the plan would succeed", "Make it possible to check that, or approve it by hand."


def approve(facts: Hop | Stalled | OutOfReach, context: Context) -> Steps:
    if isinstance(facts, OutOfReach):
        raise Refused(NotApproved.OUT_OF_REACH, because=facts.because, what=facts.advice)
    if isinstance(facts, Stalled):
        return resolve_again.touch(facts.sub, context)
    (sub, pin, plan, trouble), snapshot = facts, context.snapshot
    # Older releases of OLM also list the CSVs that stay as they are.
    moved = [each for each in installs(plan, snapshot) if not snapshot.get(CSVSummary, sub.namespace, each.csv)]
    [own] = [each for each in moved if each.csv == sub.current_csv]
    if not own.version:
        raise Refused(NotApproved.UNKNOWN, [f"Not checked: the version of {own.csv} cannot be read"])
    if not _is_up_to(own.version, pin.version):
        raise Refused(NotApproved.PAST, offered=f"{own.csv} ({own.version})", version=pin.version)
    neighbours = neighbours_in(snapshot, sub.namespace)
    subs = {each: neighbours.recording(each.csv) or neighbours.of_package(each.package) for each in moved}
    if others := [each.csv for each in moved if each != own and not _is_allowed(each, subs[each], pin)]:
        how = f"give their Subscriptions the annotation {ANNOTATION}" if pin.also is None else "name them with --also"
        raise Refused(NotApproved.MOVES_OTHERS, csvs=", ".join(others), how=f"To allow that, {how}.")
    if trouble:
        raise Refused(NotApproved.NOT_HEALTHY, trouble=trouble)
    # A job's refused dry runs would set off alarms, so only the command sends them.
    preflight = judge(plan, snapshot, dry_runs=pin.also is not None)
    if preflight.verdict == Verdict.FAILS:
        advice = " ".join(dict.fromkeys(each.advice for each in preflight.blockers))
        raise Refused(NotApproved.FAILS, list(_lines("Blocker", preflight.blockers)), what=advice)
    if preflight.verdict != Verdict.PASSES:
        raise Refused(NotApproved.UNKNOWN, [f"Not checked: {each}" for each in preflight.unknown])
    replaced = [snapshot.get(CSVSummary, sub.namespace, each.replaces) for each in moved]
    return Steps(
        [patch(plan, "spec", {"approved": False}, {"approved": True})],
        f"Approve InstallPlan {plan.name}, on the way to version {pin.version}.",
        [
            "Preflight passes",
            *(f"It also installs the new dependency {each.csv}" for each in moved if each.is_dependency),
            *_lines("Warning", preflight.warnings),
        ],
        aim=tuple(moved),
        acceptance=partial(_reaction, plan),
        affects=[*filter(None, replaced), *(other for each in moved for other in subs[each])],
        starts=[
            Upgrade(subs[each][0].name if subs[each] else each.package, each.replaces or None, each.csv, "Approved")
            for each in moved
        ],
    )


def _is_up_to(version: str, limit: str) -> bool:
    return version.removeprefix("v") == limit or is_newer(limit, version)


def _is_allowed(other: Install, subs: Iterable[Subscription], pin: Pin) -> bool:
    if other.is_dependency and not other.replaces:
        return True
    if pin.also is not None:
        return not pin.also.isdisjoint([other.package, *(each.name for each in subs)])
    return any(limit and _is_up_to(other.version, limit) for limit in map(pinned_version.pinned_at, subs))


def _lines(label: str, concerns: Iterable[Concern]) -> Iterator[str]:
    for each in concerns:
        yield f"{label}: {each.summary}"
        yield from each.evidence


def _reaction(before: InstallPlan, snapshot: Snapshot) -> Reaction:
    plan = snapshot.get(InstallPlan, before.namespace, before.name)
    if plan is None or plan.uid != before.uid:
        return Reaction(Sign.STANDS)
    if plan.complete:
        return Reaction(Sign.ACCEPTED, f"InstallPlan {plan.name} is Complete")
    if plan.phase == "Failed":
        return Reaction(Sign.REJECTED, f"OLM ran the plan, and says: {plan.error or 'it failed'}")
    return Reaction(Sign.WORKING, "OLM is running the plan") if plan.phase == "Installing" else Reaction(Sign.NONE)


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
    refused="Nothing is approved",
    needs=(Controller.CATALOG_OPERATOR, Controller.OLM_OPERATOR),
)
REPAIRS = (
    _repair(PINNED, check=Check((PINNED,), (Subscription,), pinned_version.examine_annotation)),
    _repair(APPROVE, commanded=True),
)
