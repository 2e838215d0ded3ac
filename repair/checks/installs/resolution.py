"""Failures of the resolver that nothing else explains.

OLM clears a message only some time after its cause, so each is checked against the objects that it names.
"""

from contextlib import suppress
from datetime import datetime

from repair.checks import symptoms
from repair.checks.ages import is_unpacking, is_young
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.catalogs import CatalogSource, PackageManifest
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import UNPACK_DEADLINE, InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import newest
from repair.model.workloads import Job
from repair.olm import resolver_messages
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import offer
from repair.olm.resolver_messages import Reading
from repair.olm.stale_failure import gone_csv, only_waits_for_plans
from repair.olm.victims import is_replaced, is_upgrade

_MOVING = ("", "InstallReady", "Installing", "Deleting")
#: The messages which say that a catalog lacks what one Subscription asks for.
_NOT_FOUND = ("starting CSV", "channel", "package", "empty catalog", "no match")
_MOST_CHANNELS = 30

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
    reading = snapshot.derived(lambda: _checked(message, namespace, snapshot), namespace, message)
    if reading.transient and snapshot.derived(lambda: _upgrading(sub, snapshot, settings), namespace):
        return None
    gone = snapshot.derived(lambda: gone_csv(sub, snapshot), namespace, message)
    if gone and only_waits_for_plans(namespace, snapshot):
        return None
    if gone:
        advice = (
            "OLM makes no new plan here until it looks again, within 15 minutes. Any change to the Subscription, such "
            "as a new annotation, makes it look at once."
        )
        reading = _outdated(reading, f"CSV {gone} no longer exists")._replace(advice=advice)
    elif reading.topic == "outdated" and is_unpacking(sub, snapshot, settings):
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


def _checked(message: str, namespace: str, snapshot: Snapshot) -> Reading:
    reading = resolver_messages.read(message)
    if reading.topic in _NOT_FOUND:
        return _with_subscription(reading, namespace, snapshot)
    if reading.topic == "catalog down":
        return _with_catalog_down(reading, namespace, snapshot)
    with suppress(Unknown):
        if reading.topic == "groups" and len(snapshot.list(OperatorGroup, namespace)) == 1:
            return _outdated(reading, "it has one OperatorGroup now")
    for name in resolver_messages.unreferenced(message) if reading.transient else ():
        if better := _with_csv(reading, name, namespace, snapshot):
            return better
    return reading


def _outdated(reading: Reading, fact: str) -> Reading:
    return reading._replace(
        topic="outdated",
        summary=f"OLM still shows a failure of its resolver, but the message is out of date: {fact}.",
        advice="Change nothing because of this message. OLM clears it after its next resolution, which waits for any "
        "bundle that is being unpacked. Any change to the Subscription, such as a new annotation, starts one. If it "
        "stays, read the log of OLM's catalog-operator.",
    )


def _with_subscription(reading: Reading, namespace: str, snapshot: Snapshot) -> Reading:
    name = reading.parts["sub"]
    if snapshot.is_gone(Subscription, namespace, name):
        return _outdated(reading, f"Subscription {name} no longer exists")
    sub = snapshot.get(Subscription, namespace, name, optional=True)
    if sub and (fact := _changed_since(reading, sub, snapshot)):
        return _outdated(reading, fact)
    if reading.topic == "empty catalog":
        return _with_empty_catalog(reading, namespace, bool(sub and sub.catalog_healthy), snapshot)
    if sub and reading.topic in ("channel", "no match") and (offered := offer(sub, snapshot)) and offered.channels:
        listed = ", ".join(sorted(offered.channels)[:_MOST_CHANNELS])
        return reading._replace(advice=f"{reading.advice} Package {sub.package} has the channels {listed}.")
    return reading


def _changed_since(reading: Reading, sub: Subscription, snapshot: Snapshot) -> str:
    asked = {"package": sub.package, "channel": sub.channel, "catalog": sub.source, "namespace": sub.source_namespace}
    for key, value in asked.items():
        if value and reading.parts.get(key, "") not in ("", value):
            return f"Subscription {sub.name} now asks for {key} {value}"
    # The package server also shows catalogs that this namespace may not use. Its catalogHealth does not.
    offered = offer(sub, snapshot) if sub.catalog_healthy else None
    if offered and offered.channel and (sub.starting_csv in ("", *offered.channel.entries)):
        return f"its catalog offers {offered.channel.head} in channel {offered.channel.name} of package {sub.package}"
    return ""


def _with_empty_catalog(reading: Reading, namespace: str, is_usable: bool, snapshot: Snapshot) -> Reading:
    parts = reading.parts
    catalog = snapshot.get(CatalogSource, parts["namespace"], parts["catalog"], optional=True)
    if catalog is None or catalog.state != "READY":
        return reading
    if is_usable or catalog.namespace == namespace:
        return reading._replace(
            summary=f"Catalog {catalog.full_name} is READY now, but had no operator at all when OLM last looked.",
            advice="That may be out of date, so annotate the Subscription. If it stays, check the catalog's image and "
            "log.",
        )
    return reading._replace(
        summary=f"Catalog {catalog.full_name} is READY, but Subscription {parts['sub']} gets nothing from it. OLM uses "
        "only the catalogs in the Subscription's own namespace and in its global one.",
        advice=f"Create the CatalogSource in {namespace} or in OLM's global namespace (olm, or openshift-marketplace), "
        f"and set spec.sourceNamespace to that. If {catalog.namespace} is the global one, the catalog is empty.",
    )


def _with_catalog_down(reading: Reading, namespace: str, snapshot: Snapshot) -> Reading:
    # OLM has written it both as namespace/name and as name/namespace.
    one, _, other = reading.parts["catalog"].partition("/")
    # Only where Subscriptions here look, since the wrong half is no namespace at all.
    known = {namespace, *(each.source_namespace for each in neighbours_in(snapshot, namespace).all)}
    places = [place for place in ((one, other), (other, one)) if place[0] in known]
    found = [each for place in places if (each := snapshot.get(CatalogSource, *place, optional=True))]
    if places and all(snapshot.is_gone(CatalogSource, *place) for place in places):
        return _outdated(reading, f"catalog {reading.parts['catalog']} no longer exists")
    if found and all(each.state == "READY" for each in found):
        return reading._replace(
            summary=f"OLM could not read catalog {found[0].full_name}, although that is READY now.",
            advice="If this stays, read the log of the catalog's pod, which may be restarting again and again.",
        )
    return reading


def _with_csv(reading: Reading, name: str, namespace: str, snapshot: Snapshot) -> Reading | None:
    """None if the CSV really has no Subscription. Otherwise, removing it would stop an operator that is wanted."""
    neighbours = neighbours_in(snapshot, namespace)
    if holder := next((each for each in neighbours.recording(name) if each.installed_csv == name), None):
        return _outdated(reading, f"Subscription {holder.name} does record CSV {name}")
    try:
        csv = snapshot.get(CSV, namespace, name)
    except Unknown:
        advice = f"Look at CSV {name}. If it is a Subscription's operator, run olm-repair on the cluster to bind it."
        return reading._replace(summary=f"OLM finds no Subscription that records CSV {name}.", advice=advice)
    if csv is None:
        return _outdated(reading, f"CSV {name} no longer exists")
    if csv.terminating or is_replaced(csv, snapshot):
        summary = f"CSV {name} is on its way out, and OLM resolves nothing here until it has gone."
        return reading._replace(summary=summary, advice="Find out why its upgrade or its removal does not finish.")
    if sub := next((sub for package in sorted(csv.bundle.packages) for sub in neighbours.of_package(package)), None):
        summary = f"Subscription {sub.name} does not record CSV {name}, which is of its package."
        return reading._replace(summary=summary, advice="Run the subscription-* checks, which say how to bind it.")
    return None


CHECKS = (Check((RESOLUTION_FAILED,), (Subscription,), examine),)
