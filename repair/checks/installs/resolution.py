"""Failures of the resolver that nothing else explains."""

from datetime import datetime

from repair.checks import symptoms
from repair.checks.ages import is_unpacking, is_young
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.installs import readings
from repair.model import kubectl
from repair.model.olm.catalogs import CatalogSource, PackageManifest
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import UNPACK_DEADLINE, InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Job
from repair.olm.stale_failure import gone_csv, only_waits_for_plans
from repair.olm.victims import is_upgrade

_MOVING = ("", "InstallReady", "Installing", "Deleting")

RESOLUTION_FAILED = Code(
    "resolution-failed",
    "OLM cannot resolve a namespace's Subscriptions",
    symptom='ResolutionFailed with ConstraintsNotSatisfiable or ErrorPreventedResolution: "constraints not '
    'satisfiable", "no operators found in package", "no operators found in channel".',
    cause="OLM resolves a namespace as a whole. One wrong package, channel or dependency fails them all, and the "
    "message lands on every Subscription.",
    reads=may("list", Subscription, CSV, InstallPlan, CatalogSource, PackageManifest, Job),
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    condition, namespace = sub.conditions.get("ResolutionFailed"), sub.namespace
    if condition is None:
        return None
    message = condition.message
    reading = snapshot.derived(lambda: readings.checked(message, namespace, snapshot), namespace, message)
    if reading.transient and snapshot.derived(lambda: _upgrading(sub, snapshot, settings), namespace):
        return None
    gone = snapshot.derived(lambda: gone_csv(sub, snapshot), namespace, message)
    if gone and only_waits_for_plans(namespace, snapshot):
        return None
    if gone:
        reading = reading._replace(
            summary=f"OLM still shows a failure of its resolver, but the message is out of date: CSV {gone} no longer "
            "exists.",
            advice="OLM makes no new plan here until it looks again, within 15 minutes. Any change to the "
            "Subscription, such as a new annotation, makes it look at once.",
        )
    elif reading.topic == readings.OUTDATED and is_unpacking(sub, snapshot, settings):
        return None
    subs = snapshot.seen(Subscription, namespace, optional=True)
    half_done = (symptoms.mid_upgrade(namespace), symptoms.failed_plan(namespace))

    def last_newcomer() -> datetime | None:
        return newest(*(each.created for each in (*subs, *snapshot.seen(CSV, namespace, optional=True))))

    return Fault(
        RESOLUTION_FAILED,
        sub,
        reading.summary,
        [f"ResolutionFailed: {message}"],
        reading.advice,
        gist=reading.summary.rstrip("."),
        began=newest(condition.since, snapshot.derived(last_newcomer, namespace)),
        # OLM gives this condition no time.
        dated=condition.since is not None,
        blocks=subs,
        next_steps=[kubectl.listing(Subscription.KIND, namespace)],
        facts=sub if gone else None,
        cause=namespace,
        explained_by=[symptoms.resolution(namespace), *(half_done if reading.transient else ())],
    )


def _upgrading(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> bool:
    """Whether an upgrade in the namespace is young. An old one must not hide a failure for ever."""
    namespace = sub.namespace
    if not settings.min_age:
        return False
    for csv in snapshot.seen(CSV, namespace, optional=True):
        moving = csv.phase in _MOVING or csv.deleting or is_upgrade(csv, snapshot)
        if moving and is_young(csv.deleted or csv.unsettled_since, snapshot, settings):
            return True
    if not any(each.state == "UpgradePending" for each in snapshot.seen(Subscription, namespace)):
        return False
    return any(
        plan.phase in ("Planning", "Installing") and is_young(plan.running_since, snapshot, settings, UNPACK_DEADLINE)
        for plan in snapshot.seen(InstallPlan, namespace, optional=True)
    )


CHECKS = (Check((RESOLUTION_FAILED,), (Subscription,), examine),)
