"""Approves one InstallPlan within a version limit, if preflight passes it."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial

from repair.checks.check import Check, may
from repair.model.change import patch
from repair.model.command import Hint, olm_repair
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import APPROVED, Preflight, Upgrade
from repair.model.snapshot import Snapshot
from repair.model.times import brief
from repair.olm.controllers import Controller
from repair.olm.neighbours import neighbours_in
from repair.olm.pins import APPROVE_UP_TO, Limit, pin_of
from repair.olm.plans import plans_in
from repair.preflight.contents import Install, installs
from repair.preflight.releases import ClusterVersion
from repair.preflight.rights import ADMIN_RIGHTS
from repair.preflight.verdict import judge
from repair.repairs import pinned_version, resolve_again, resuming
from repair.repairs.accepting import evidence_of, require_accepted
from repair.repairs.pinned_version import APPROVE, APPROVE_AFTER, PINNED, Hop, OutOfReach, Pin, Stalled
from repair.repairs.repair import Context, Refused, Repair, Steps, Why

#: The CSVs that a plan installs, each with its Subscriptions.
Moves = Mapping[Install, Sequence[Subscription]]


class NotApproved(Why):
    OUT_OF_REACH = "{because}"
    NOT_HEALTHY = "operator {name} is not healthy now", "Put that right, or approve the plan by hand."
    PAST = (
        "OLM offers {offered}, which is not on the way to {limit}",
        "Name a version that is offered, or use a channel that leads there.",
    )
    STARTS_PAST = (
        "a first install would start at {offered}, which is not on the way to {limit}: it needs spec.startingCSV",
        "Set that to the name of a CSV within the limit, delete the Subscription and InstallPlan {plan}, and create "
        "the Subscription again.",
    )
    OUTDATED = "the plan also installs {csvs}, which OLM no longer offers", "Delete the plan, so that OLM plans again."
    MOVES_OTHERS = (
        "the plan also installs {csvs}",
        "OLM makes one plan for a whole namespace, so waiting does not help: these operators can only move together. "
        "Either {how}, or give {name} a namespace of its own.",
    )
    BAD_DELAY = "the plan also moves {name}, whose annotation {annotation} is not a duration", "Write it like 3d."
    WAS_REMOVED = "{csv} has been installed before and was removed, as by a rollback", ""
    FAILS = "the plan would fail or do harm ({codes})", "{what} The plan still waits. {accept}"
    GAINS_RIGHTS = "a version range does not cover a hop that gains an administrator's rights", "{what} {accept}"
    UNKNOWN = "it is not known whether the plan would succeed", "Make it possible to check that, or approve it by hand."


def approve(facts: Hop | Stalled | OutOfReach, context: Context) -> Steps:
    if isinstance(facts, OutOfReach):
        raise Refused(NotApproved.OUT_OF_REACH, because=facts.because)
    if isinstance(facts, Stalled):
        return resolve_again.touch(facts.sub, context)
    (sub, pin, plan, unhealthy), snapshot = facts, context.snapshot
    # Older releases of OLM also list the CSVs that stay as they are.
    moved = [each for each in installs(plan, snapshot) if not snapshot.get(CSV, sub.namespace, each.csv)]
    moves = {each: neighbours_in(snapshot, sub.namespace).recording[each.csv] for each in moved}
    [own] = [each for each in moves if each.csv == sub.current_csv]
    if not own.version:
        raise Refused(NotApproved.UNKNOWN, [f"Not checked: the version of {own.csv} cannot be read"])
    _require_within(pin.limit, own, sub, plan)
    if csvs := pinned_version.outdated(plan, snapshot):
        raise Refused(NotApproved.OUTDATED, csvs=", ".join(csvs))
    _require_others_may_move(sub, pin, moves)
    delay = _unattended_delay(sub, moves, snapshot) if pin.is_annotation else timedelta(0)
    for name, cause in unhealthy.items():
        raise Refused(NotApproved.NOT_HEALTHY, [f"{name}: {cause}"], name=name)
    preflight = judge(plan, snapshot, dry_runs=True)
    accepted = _require_no_blocker(preflight, pin.limit, sub, plan, context)
    if preflight.unknown:
        raise Refused(NotApproved.UNKNOWN, [f"Not checked: {each}" for each in preflight.unknown])
    replaced = {each: snapshot.get(CSV, sub.namespace, each.replaces) for each in moves}
    hops = ", ".join(_described(each, old) for each, old in replaced.items())
    when = f" once it has waited for {brief(delay)}" if delay else ""
    return Steps(
        [patch(plan, "spec", {"approved": False}, {"approved": True})],
        f"Approve InstallPlan {plan.name}{when}: {hops}. The limit is {pin.limit}. {accepted}".strip(),
        [] if preflight.blockers else ["Preflight passes"],
        warnings=[
            *evidence_of("Accepted blocker", preflight.blockers),
            *(f"It also installs the new dependency {each.csv}" for each in moves if each.is_dependency),
            *(f"Warning: its pin is {each}" for each in filter(None, [pin_of(sub)]) if not each.allows(own.version)),
            *evidence_of("Warning", preflight.warnings),
        ],
        aim=tuple(moves),
        # One hop for each namespace in a run.
        one_for=sub.namespace,
        acceptance=partial(resuming.plan_reaction, plan),
        affects=[*filter(None, replaced.values()), *(each for subs in moves.values() for each in subs)],
        starts=[Upgrade(_name(each, moves), each.replaces or None, each.csv, APPROVED) for each in moves],
        began=(plan.created or snapshot.now) if delay else None,
        patience=delay,
    )


def require_way_to(version: Limit, sub: Subscription, plan: InstallPlan, context: Context) -> None:
    """For `wait`. Raises `Refused` if the plan goes past the version, or has a blocker that nobody has accepted."""
    for each in installs(plan, context.snapshot):
        if each.csv == sub.current_csv and each.version:
            _require_within(version, each, sub, plan)
    _require_no_blocker(judge(plan, context.snapshot), pin_of(sub) or version, sub, plan, context)


def _name(install: Install, moves: Moves) -> str:
    return next((each.name for each in moves[install]), install.package)


def _described(new: Install, old: CSV | None) -> str:
    if old:
        return f"upgrade {new.package} from {old.release} to {new.version}"
    return f"install {new.package} {new.version}"


def _require_within(limit: Limit, own: Install, sub: Subscription, plan: InstallPlan) -> None:
    if not limit.allows(own.version):
        raise Refused(
            NotApproved.PAST if sub.installed_csv else NotApproved.STARTS_PAST,
            offered=f"{own.csv} ({own.version})",
            limit=limit,
            plan=plan.name,
        )


def _require_others_may_move(sub: Subscription, pin: Pin, moves: Moves) -> None:
    held = {}
    for other, subs in moves.items():
        if other.csv == sub.current_csv or (other.is_dependency and not subs):
            continue
        name, limits = _name(other, moves), list(filter(None, map(pin_of, subs)))
        if too_low := [each for each in limits if not each.allows(other.version)]:
            held[other.csv] = f"raise the pin of {name} from {too_low[0]} to {other.version}"
        elif pin.is_annotation and not limits:
            held[other.csv] = f"give {name} the annotation {APPROVE_UP_TO} with {other.version} or later"
        elif not pin.is_annotation and pin.also.isdisjoint([other.package, *(each.name for each in subs)]):
            held[other.csv] = f"pass --also {name}"
    if held:
        raise Refused(NotApproved.MOVES_OTHERS, csvs=", ".join(held), how=" and ".join(held.values()), name=sub.name)


def _unattended_delay(sub: Subscription, moves: Moves, snapshot: Snapshot) -> timedelta:
    """The longest that any operator of the plan asks for. A person at the command line is not kept waiting."""
    longest = timedelta(0)
    for each, subs in moves.items():
        # Git still pins the version that a person has just rolled back.
        if any(plan.installed(each.csv) for plan in plans_in(snapshot, sub.namespace).listing[each.csv]):
            again = olm_repair("approve", _name(each, moves), "-n", sub.namespace, "--to", each.version)
            raise Refused(NotApproved.WAS_REMOVED, hints=[Hint("To try it again", [again])], csv=each.csv)
        for other in subs:
            if (delay := pinned_version.delay_of(other)) is None:
                raise Refused(NotApproved.BAD_DELAY, name=other.name, annotation=APPROVE_AFTER)
            longest = max(longest, delay)
    return longest


def _require_no_blocker(
    preflight: Preflight, limit: Limit, sub: Subscription, plan: InstallPlan, context: Context
) -> str:
    """Returns what a person has accepted. Under a range, the gain of an administrator's rights is a blocker too."""

    def limit_of(csv: str) -> Limit:
        others = (each for each in neighbours_in(context.snapshot, sub.namespace).recording[csv] if each != sub)
        return next(filter(None, map(pin_of, others)), limit)

    gains = [each for each in preflight.warnings if each.code == ADMIN_RIGHTS and not limit_of(each.csv).is_exact]
    return require_accepted(
        [*preflight.blockers, *gains],
        plan,
        context,
        NotApproved.FAILS if preflight.blockers else NotApproved.GAINS_RIGHTS,
    )


def check_for(pin: Pin) -> Check:
    return Check((APPROVE,), (Subscription,), partial(pinned_version.examine_for, pin))


_repair = partial(
    Repair,
    steps=approve,
    remedy="Approves the plan if preflight passes, each operator in it stays within its pin, and the operator is "
    "healthy. If OLM then stalls, it updates the Subscription's status. Preflight needs the right to list the "
    "operator's objects.",
    risk="The operator is upgraded, with the rights that its new version asks for.",
    # Without the ClusterVersion, a hop that depends on the release of OLM could never pass on OpenShift.
    writes=may("patch", InstallPlan) + resolve_again.WRITES + may("get", ClusterVersion),
    # Preflight and the proof of health.
    reads_as_a_scan=True,
    refused="Nothing is approved",
    needs=(Controller.CATALOG_OPERATOR, Controller.OLM_OPERATOR),
)
REPAIRS = (
    # Its steps take a whole preflight, which would delay every other repair and each poll of `wait`.
    _repair(PINNED, check=Check((PINNED,), (Subscription,), pinned_version.examine_annotation), shown_while_off=False),
    _repair(APPROVE, commanded=True),
)
