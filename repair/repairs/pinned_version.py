"""Subscriptions that have a version limit, and what stands between them and it."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from repair.checks import symptoms
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.health.states import health_of
from repair.model import kubectl
from repair.model.command import Hint, olm_repair
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO, parse_duration
from repair.olm.freed_upgrades import approval_in
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import channel_of
from repair.olm.pins import APPROVE_UP_TO, Limit, pin_of
from repair.olm.plans import plans_in
from repair.olm.semantic_versions import is_newer
from repair.olm.stale_failure import gone_csv, only_waits_for_plans, unpacks_now

APPROVE_AFTER = "olm-repair/approve-after"

PINNED = Code(
    "approve-up-to",
    "An upgrade towards a Subscription's pinned version waits for approval",
    symptom=f"The Subscription has the annotation {APPROVE_UP_TO}, runs an older version, and its InstallPlan is "
    "RequiresApproval.",
    cause="OLM cannot pin a version. With Manual approval, each hop waits for someone to approve it.",
    reads=may("list", Subscription),
    warns=True,
)
APPROVE = Code(
    "approve",
    "A person has asked for an upgrade to a version",
    symptom="The Subscription runs an older version, and its InstallPlan is RequiresApproval.",
    cause=PINNED.cause,
    reads=may("list", Subscription),
)


class Pin(NamedTuple):
    limit: Limit
    #: The other Subscriptions or packages that the command allows to move.
    also: frozenset[str] = frozenset()
    #: It is from the annotation, and not from the command. Each other Subscription then needs its own annotation.
    is_annotation: bool = False


class Hop(NamedTuple):
    sub: Subscription
    pin: Pin
    #: The plan that OLM waits on.
    plan: InstallPlan
    #: Those of the operators that it moves which are stuck now, each with the cause.
    unhealthy: dict[str, str]


class Stalled(NamedTuple):
    """OLM makes no next plan until something makes it resolve again."""

    sub: Subscription


class OutOfReach(NamedTuple):
    """No approval leads to the version."""

    because: str


def delay_of(sub: Subscription) -> timedelta | None:
    """How long its plans have to wait. None if its annotation is no duration."""
    try:
        return parse_duration(sub.annotations.get(APPROVE_AFTER, "0").strip())
    except ValueError:
        return None


def examine_annotation(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if sub.annotations.keys().isdisjoint((APPROVE_UP_TO, APPROVE_AFTER)):
        return None
    if delay_of(sub) is None:
        return _bad_value(sub, APPROVE_AFTER, "duration", "Write it like 12h or 3d.")
    if limit := pin_of(sub):
        return _next(sub, Pin(limit, is_annotation=True), snapshot, settings)
    return _bad_value(sub, APPROVE_UP_TO, "version limit", "Write it like 2.4.1, 2.4.x, 2.x or latest.")


def _bad_value(sub: Subscription, annotation: str, wanted: str, advice: str) -> Fault:
    return _fault(
        PINNED,
        sub,
        f"Its annotation {annotation} is {sub.annotations.get(annotation, '')[:100]!r}, which is not a {wanted}.",
        OutOfReach(f"no {wanted} is given"),
        advice,
    )


def examine_for(pin: Pin, sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """The annotation is only a limit, but the command has to end at its very version, if it names one."""
    running, limit = running_version(sub, snapshot), pin.limit
    refusal = partial(_fault, APPROVE, sub, f"It has not reached version {limit}.")
    if limit.is_passed_by(running):
        return refusal(OutOfReach(f"it is at {running} already"), "OLM does not downgrade.")
    if not limit.holds_at(running, ""):
        plan = snapshot.get(InstallPlan, sub.namespace, sub.plan)
        if plan and plan.phase == "Failed":
            hint = Hint("To see what can be done", [olm_repair("describe", sub.name, "-n", sub.namespace)])
            return replace(refusal(OutOfReach(f"InstallPlan {plan.name} failed: {plan.error}")), hints=[hint])
        channel = channel_of(sub, snapshot)
        if channel and limit.is_exact and is_newer(limit.text, channel.version):
            return refusal(OutOfReach(f"channel {channel.name} ends at {channel.version}"), "Check the version.")
    return _next(sub, pin, snapshot, settings)


def _next(sub: Subscription, pin: Pin, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """None while there is nothing to do: it is at its pin, or OLM is at work."""
    code, running = PINNED if pin.is_annotation else APPROVE, running_version(sub, snapshot)
    gone = "" if only_waits_for_plans(sub.namespace, snapshot) else gone_csv(sub, snapshot)
    has_arrived = pin.limit.holds_at(running, "")
    if approval_in(sub.namespace, snapshot) == "Automatic" and (gone or not has_arrived or pin.is_annotation):
        return _fault(
            code,
            sub,
            f"OLM upgrades it unchecked, whatever the limit {pin.limit}.",
            OutOfReach("its approval is Automatic"),
            "Set installPlanApproval: Manual.",
        )
    plan = None if has_arrived else waiting_plan(sub, snapshot)
    if plan is None or pin.limit.holds_at(running, plan.bundles[sub.current_csv].version):
        # While this repair is off, the stall is left to resolution-failed.
        is_mine = code.name in settings.repairs or not pin.is_annotation
        return _stalled(code, sub, gone, snapshot) if gone and is_mine else None
    moved = [each for each in neighbours_in(snapshot, sub.namespace).all if each.current_csv in plan.bundles]
    healths = {each.name: health_of(each, snapshot, settings) for each in moved}
    if any(health.state is State.PROGRESSING for health in healths.values()):
        return None
    unhealthy = {name: health.cause for name, health in healths.items() if health.state is State.STUCK}
    where = f"It is at {running}" if running else "Nothing is installed yet"
    return replace(
        _fault(
            code,
            sub,
            f"{where}, and InstallPlan {plan.name} for {sub.current_csv} waits for approval.",
            Hop(sub, pin, plan, unhealthy),
        ),
        next_steps=[kubectl.show(plan)],
    )


def _stalled(code: Code, sub: Subscription, gone: str, snapshot: Snapshot) -> Fault:
    """It takes the place of resolution-failed, once for the namespace: two touches would each undo the other."""
    return replace(
        _fault(code, sub, f"OLM has not resolved the namespace since CSV {gone} was removed.", Stalled(sub)),
        gist="OLM has not resolved the namespace since an upgrade",
        state=State.STUCK,
        blocks=neighbours_in(snapshot, sub.namespace).all,
        cause=sub.namespace,
        explains=[symptoms.resolution(sub.namespace)],
    )


def running_version(sub: Subscription, snapshot: Snapshot) -> str:
    csv = snapshot.get(CSV, sub.namespace, sub.installed_csv)
    return csv.release.removeprefix("v") if csv else ""


def waiting_plan(sub: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """OLM keeps the plans that nobody approved, and moves a Subscription's reference only when its own CSV changes."""
    if snapshot.get(CSV, sub.namespace, sub.current_csv):
        return None
    plans, neighbours = plans_in(snapshot, sub.namespace), neighbours_in(snapshot, sub.namespace)
    listing = plans.listing[sub.current_csv]
    if any(each and each.approved and each.under_way for each in (*listing, *map(plans.named, neighbours.plans))):
        return None
    waiting = [each for each in listing if each.name in neighbours.plans and each.awaits_approval and not each.deleting]
    plan = max(waiting, key=lambda it: (not outdated(it, snapshot), it.name == sub.plan, it.order), default=None)
    # Before 0.25, OLM asked for approval while it still unpacked.
    return None if plan and any(not each.has_failed(snapshot.now) for each in plan.unfinished_unpacks) else plan


def is_upgrading(namespace: str, snapshot: Snapshot) -> bool:
    """Whether OLM is unpacking a bundle there, running a plan or replacing a CSV."""
    subs = neighbours_in(snapshot, namespace).all
    plans = filter(None, (snapshot.get(InstallPlan, namespace, each.plan) for each in subs))
    return (
        any(csv.phase not in ("Succeeded", "Failed") for csv in snapshot.list(CSV, namespace))
        or any(plan.under_way and not plan.awaits_approval for plan in plans)
        or any(unpacks_now(each, snapshot) for each in subs)
    )


def outdated(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """Its CSVs whose Subscriptions have since been offered another."""
    neighbours = neighbours_in(snapshot, plan.namespace)
    return [
        name
        for name, bundle in plan.bundles.items()
        if not neighbours.recording[name] and not bundle.packages.isdisjoint(neighbours.of_package)
    ]


def _fault(code: Code, sub: Subscription, summary: str, facts: object, advice: str = "") -> Fault:
    # OLM does nothing about it by itself, so it is never too young.
    return Fault(code, sub, summary, [], advice, began=LONG_AGO, dated=False, state=None, facts=facts)
