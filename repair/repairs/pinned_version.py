"""Subscriptions that should be at a named version, and what stands between them and it."""

from typing import NamedTuple

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.health.subscriptions import judge_with_pods
from repair.model import kubectl
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO
from repair.olm.freed_upgrades import needs_approval
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import offer
from repair.olm.plans import plans_in
from repair.olm.semantic_versions import checked_version, is_newer
from repair.olm.stale_failure import gone_csv, only_waits_for_plans
from repair.preflight.contents import installs

ANNOTATION = "olm-repair/approve-up-to"

PINNED = Code(
    "approve-up-to",
    "An upgrade towards a Subscription's pinned version waits for approval",
    symptom=f"The Subscription has the annotation {ANNOTATION}, runs an older version, and its InstallPlan is "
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
    version: str
    #: The other Subscriptions or packages that the command allows to move.
    also: frozenset[str] = frozenset()
    #: It is from the annotation, and not from the command. Each other Subscription then needs its own annotation.
    is_annotation: bool = False


class Hop(NamedTuple):
    sub: Subscription
    pin: Pin
    #: The plan that OLM waits on.
    plan: InstallPlan
    #: Why one of the operators that it moves is not healthy now. Empty if all are.
    trouble: str


class Stalled(NamedTuple):
    """OLM makes no next plan until something makes it look again."""

    sub: Subscription


class OutOfReach(NamedTuple):
    """No approval leads to the version."""

    because: str
    advice: str


def pinned_at(sub: Subscription) -> str:
    """The version in its annotation. Empty if it has none, or that is no version."""
    try:
        return checked_version(sub.annotations.get(ANNOTATION, "").strip())
    except ValueError:
        return ""


def examine_annotation(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if ANNOTATION not in sub.annotations:
        return None
    if version := pinned_at(sub):
        return _next(sub, Pin(version, is_annotation=True), snapshot, settings)
    summary = f"Its annotation {ANNOTATION} is {sub.annotations[ANNOTATION]!r}, which is not a version."
    return _fault(PINNED, sub, summary, OutOfReach("no version is named", "Write a CSV's spec.version, like 2.0.0."))


def examine_for(pin: Pin, sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """The annotation is only a limit, but the command has to end at its very version."""
    running, summary = _running(sub, snapshot), f"It is not at version {pin.version}."
    if is_newer(running, pin.version):
        return _fault(APPROVE, sub, summary, OutOfReach(f"it is at {running} already", "OLM does not downgrade."))
    if running != pin.version:
        plan = snapshot.get(InstallPlan, sub.namespace, sub.plan)
        if plan and plan.phase == "Failed":
            advice = f"Run `olm-repair describe {sub.name} -n {sub.namespace}` to see what can be done."
            return _fault(APPROVE, sub, summary, OutOfReach(f"InstallPlan {plan.name} failed: {plan.error}", advice))
        channel = (offered := offer(sub, snapshot)) and offered.channel
        if channel and is_newer(pin.version, channel.version):
            ends = OutOfReach(f"channel {channel.name} ends at {channel.version}", "Check the version and the channel.")
            return _fault(APPROVE, sub, summary, ends)
    return _next(sub, pin, snapshot, settings)


def _next(sub: Subscription, pin: Pin, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """None while there is nothing to do: it has arrived, or OLM is at work."""
    code, running = PINNED if pin.is_annotation else APPROVE, _running(sub, snapshot)
    gone = "" if only_waits_for_plans(sub.namespace, snapshot) else gone_csv(sub, snapshot)
    arrived = running == pin.version or is_newer(running, pin.version)
    if not needs_approval(sub.namespace, snapshot) and (gone or not arrived or pin.is_annotation):
        automatic = OutOfReach("its approval is Automatic", "Set spec.installPlanApproval to Manual.")
        return _fault(code, sub, f"OLM would not stop at version {pin.version}.", automatic)
    plan = None if arrived else _waiting_plan(sub, snapshot)
    if plan is None:
        summary = f"OLM has not looked at the namespace since CSV {gone} went."
        return _fault(code, sub, summary, Stalled(sub)) if gone else None
    moved = [each for each in neighbours_in(snapshot, sub.namespace).all if each.current_csv in plan.bundles]
    healths = {each.name: judge_with_pods(each, snapshot, settings) for each in moved}
    if any(health.state is State.PROGRESSING for health in healths.values()):
        return None
    trouble = next((f"{name}: {health.cause}" for name, health in healths.items() if health.state is State.STUCK), "")
    where = f"It is at {running}" if running else "Nothing is installed yet"
    summary = f"{where}, and InstallPlan {plan.name} for {sub.current_csv} waits for approval."
    return _fault(code, sub, summary, Hop(sub, pin, plan, trouble), plan)


def _running(sub: Subscription, snapshot: Snapshot) -> str:
    csv = snapshot.get(CSV, sub.namespace, sub.installed_csv)
    return csv.release.removeprefix("v") if csv else ""


def _waiting_plan(sub: Subscription, snapshot: Snapshot) -> InstallPlan | None:
    """OLM keeps the plans that nobody approved, and moves a Subscription's reference only when its own CSV changes."""
    if snapshot.get(CSV, sub.namespace, sub.current_csv):
        return None
    plans, neighbours = plans_in(snapshot, sub.namespace), neighbours_in(snapshot, sub.namespace)
    listing = plans.listing(sub.current_csv)
    if any(each and each.approved and each.under_way for each in (*listing, *map(plans.named, neighbours.plans))):
        return None
    waiting = [each for each in listing if each.name in neighbours.plans and each.awaits_approval and not each.deleting]
    plan = max(waiting, key=lambda it: (not outdated(it, snapshot), it.name == sub.plan, it.order), default=None)
    # Before 0.25, OLM asked for approval while it still unpacked.
    return None if plan and any(not each.has_failed(snapshot.now) for each in plan.unfinished_unpacks) else plan


def outdated(plan: InstallPlan, snapshot: Snapshot) -> list[str]:
    """Its CSVs whose Subscriptions have since been offered another."""
    neighbours = neighbours_in(snapshot, plan.namespace)
    return [
        each.csv
        for each in installs(plan, snapshot)
        if not neighbours.recording(each.csv) and neighbours.of_package(each.package)
    ]


def _fault(code: Code, sub: Subscription, summary: str, facts: object, plan: InstallPlan | None = None) -> Fault:
    return Fault(
        code,
        sub,
        summary,
        [],
        "",
        # OLM does nothing about it by itself, so it is never too young.
        began=LONG_AGO,
        dated=False,
        state=None,
        facts=facts,
        next_steps=[kubectl.show(plan or sub)],
    )
