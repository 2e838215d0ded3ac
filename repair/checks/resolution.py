"""Failures of the resolver that nothing else explains."""

from repair.checks import resolver_messages, symptoms
from repair.checks.check import Check, Code, Fault, Terms, may
from repair.checks.lines import successors
from repair.model import kubectl
from repair.model.olm import CSV, CSVSummary, InstallPlan, Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import newest

_MOVING = ("", "InstallReady", "Installing", "Replacing", "Deleting")

RESOLUTION_FAILED = Code(
    "resolution-failed",
    "OLM cannot resolve a namespace's Subscriptions",
    symptom='ResolutionFailed with ConstraintsNotSatisfiable or ErrorPreventedResolution: "constraints not '
    'satisfiable", "no operators found in package", "no operators found in channel".',
    cause="OLM resolves a namespace as a whole. One wrong package, channel or dependency fails them all, and the "
    "message lands on every Subscription.",
    remedy="Follow the finding, which puts the resolver's message into plain words.",
    reads=may("list", Subscription, CSV, InstallPlan),
)


def examine(sub: Subscription, snapshot: Snapshot, terms: Terms) -> Fault | None:
    condition = sub.conditions.get("ResolutionFailed")
    if condition is None:
        return None
    subs = snapshot.list(Subscription, sub.namespace)
    csvs = snapshot.list(CSVSummary, sub.namespace)
    reading = resolver_messages.read(condition.message)
    if reading.may_pass and _upgrade_under_way(sub.namespace, snapshot):
        return None
    return Fault(
        RESOLUTION_FAILED,
        sub,
        reading.summary,
        [f"ResolutionFailed: {condition.message}"],
        reading.advice,
        began=newest(condition.since, *(each.created for each in (*subs, *csvs))),
        blocks=subs,
        next_steps=[kubectl.listing(Subscription.KIND, sub.namespace)],
        cause=sub.namespace,
        explained_by=[symptoms.resolution(sub.namespace)],
    )


def _upgrade_under_way(namespace: str, snapshot: Snapshot) -> bool:
    csvs = snapshot.list(CSVSummary, namespace)
    if any(csv.phase in _MOVING or csv.deleting or successors(csv, csvs) for csv in csvs):
        return True
    pending = any(each.state == "UpgradePending" for each in snapshot.list(Subscription, namespace))
    return pending and any(plan.phase in ("Planning", "Installing") for plan in snapshot.list(InstallPlan, namespace))


CHECKS = (Check((RESOLUTION_FAILED,), (Subscription,), examine),)
