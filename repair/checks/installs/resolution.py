"""Failures of the resolver that nothing else explains.

OLM clears a message only some time after its cause, so each is checked against the objects that it names.
"""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.ages import has_just_begun, is_unpacking, is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.olm.catalogs import CatalogSource, PackageManifest
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import UNPACK_DEADLINE, InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown, unless_unknown
from repair.model.times import newest
from repair.model.workloads import Job
from repair.olm import resolver_messages
from repair.olm.indexes import memoized
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import channel_of, offer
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
    cause="OLM resolves a namespace as a whole. One wrong package, channel or dependency fails every Subscription.",
    reads=may("list", Subscription, CSV, InstallPlan, CatalogSource, PackageManifest, Job),
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    condition, namespace = sub.conditions.get("ResolutionFailed"), sub.namespace
    if condition is None:
        return None
    message = condition.message
    cause = _checked(message, namespace, snapshot)
    if cause.retryable and _upgrading(namespace, settings, snapshot):
        return None
    gone = snapshot.derived(lambda: gone_csv(sub, snapshot), namespace, message)
    if gone and only_waits_for_plans(namespace, snapshot):
        return None
    if gone:
        cause = replace(
            _outdated(cause, f"CSV {gone} no longer exists"),
            advice="OLM makes no new plan here until its next resync, within 15 minutes. Any change to the "
            "Subscription, such as a new annotation, makes it resolve at once.",
        )
    elif cause.code == "outdated" and is_unpacking(sub, snapshot, settings):
        return None
    subs = snapshot.seen(Subscription, namespace, optional=True)
    half_done = (symptoms.mid_upgrade(namespace), symptoms.failed_plan(namespace))
    csvs = snapshot.seen(CSV, namespace, optional=True)
    return Fault(
        RESOLUTION_FAILED,
        sub,
        cause.summary,
        [f"ResolutionFailed: {message}"],
        cause.advice,
        gist=cause.brief,
        began=newest(
            condition.since, snapshot.derived(lambda: newest(*(each.created for each in (*subs, *csvs))), namespace)
        ),
        # OLM gives this condition no time.
        dated=condition.since is not None,
        blocks=subs,
        next_steps=[kubectl.listing(Subscription.KIND, namespace)],
        facts=sub if gone else None,
        cause=namespace,
        explained_by=[symptoms.resolution(namespace), *(half_done if cause.retryable else ())],
    )


@memoized
def _upgrading(namespace: str, settings: CheckSettings, snapshot: Snapshot) -> bool:
    """Whether an upgrade in the namespace is young. An old one must not hide a failure forever."""
    for csv in snapshot.seen(CSV, namespace, optional=True):
        moving = csv.phase in _MOVING or csv.deleting or is_upgrade(csv, snapshot)
        is_new = not csv.phase and has_just_begun(csv.created, snapshot)
        if is_new or (moving and is_young(csv.deleted or csv.unsettled_since, snapshot, settings)):
            return True
    pending = settings.min_age and any(
        each.state == "UpgradePending" for each in snapshot.seen(Subscription, namespace)
    )
    return bool(pending) and any(
        plan.phase in ("Planning", "Installing") and is_young(plan.running_since, snapshot, settings, UNPACK_DEADLINE)
        for plan in snapshot.seen(InstallPlan, namespace, optional=True)
    )


@memoized
def _checked(message: str, namespace: str, snapshot: Snapshot) -> Cause:
    cause, names = resolver_messages.read(message)
    if cause.code in _NOT_FOUND:
        return _with_subscription(cause, names, namespace, snapshot)
    if cause.code == "catalog down":
        return _with_catalog_down(cause, names["catalog"], namespace, snapshot)
    if cause.code == "groups" and unless_unknown(lambda: len(snapshot.list(OperatorGroup, namespace)) == 1, False):
        return _outdated(cause, "it has one OperatorGroup now")
    unreferenced = resolver_messages.unreferenced(message) if cause.retryable else ()
    return next(filter(None, (_with_csv(cause, name, namespace, snapshot) for name in unreferenced)), cause)


def _outdated(cause: Cause, fact: str) -> Cause:
    return Cause(
        f"OLM still shows a failure of its resolver, but the message is out of date: {fact}.",
        "Change nothing because of this message. OLM clears it after its next resolution, which waits for any "
        "bundle that is being unpacked. Any change to the Subscription, such as a new annotation, starts one. If it "
        "stays, read the log of OLM's catalog-operator.",
        code="outdated",
        brief=f"ResolutionFailed is out of date: {fact}",
        retryable=cause.retryable,
    )


def _with_subscription(cause: Cause, names: dict[str, str], namespace: str, snapshot: Snapshot) -> Cause:
    if snapshot.is_gone(Subscription, namespace, names["sub"]):
        return _outdated(cause, f"Subscription {names['sub']} no longer exists")
    sub = snapshot.get(Subscription, namespace, names["sub"], optional=True)
    if sub and (fact := _changed_since(names, sub, snapshot)):
        return _outdated(cause, fact)
    if cause.code == "empty catalog":
        return _with_empty_catalog(names, namespace, bool(sub and sub.catalog_healthy), snapshot) or cause
    if sub and cause.code in ("channel", "no match") and (offered := offer(sub, snapshot)) and offered.channels:
        listed = ", ".join(sorted(offered.channels)[:_MOST_CHANNELS])
        return replace(cause, advice=f"{cause.advice} Package {sub.package} has the channels {listed}.")
    return cause


def _changed_since(names: dict[str, str], sub: Subscription, snapshot: Snapshot) -> str:
    asked = {"package": sub.package, "channel": sub.channel, "catalog": sub.source, "namespace": sub.source_namespace}
    for key, value in asked.items():
        if value and names.get(key, "") not in ("", value):
            return f"Subscription {sub.name} now asks for {key} {value}"
    # The package server also shows catalogs that this namespace may not use. Its catalogHealth does not.
    channel = sub.catalog_healthy and channel_of(sub, snapshot)
    if channel and sub.starting_csv in ("", *channel.entries):
        return f"its catalog offers {channel.head} in channel {channel.name} of package {sub.package}"
    return ""


def _with_empty_catalog(names: dict[str, str], namespace: str, is_usable: bool, snapshot: Snapshot) -> Cause | None:
    catalog = snapshot.get(CatalogSource, names["namespace"], names["catalog"], optional=True)
    if catalog is None or catalog.state != "READY":
        return None
    if is_usable or catalog.namespace == namespace:
        return Cause(
            f"Catalog {catalog.full_name} is READY now, but had no operator at all when OLM last resolved.",
            "That may be out of date, so annotate the Subscription. If it stays, check the catalog's image and log.",
            brief=f"catalog {catalog.full_name} was empty",
        )
    return Cause(
        f"Catalog {catalog.full_name} is READY, but Subscription {names['sub']} gets nothing from it. OLM uses only "
        "the catalogs in the Subscription's own namespace and in its global one.",
        f"Create the CatalogSource in {namespace} or in OLM's global namespace (olm, or openshift-marketplace), and "
        f"set spec.sourceNamespace to that. If {catalog.namespace} is the global one, the catalog is empty.",
        brief=f"catalog {catalog.full_name} is in another namespace",
    )


def _with_catalog_down(cause: Cause, catalog: str, namespace: str, snapshot: Snapshot) -> Cause:
    # OLM has written it both as namespace/name and as name/namespace.
    one, _, other = catalog.partition("/")
    # Only where Subscriptions here look, since the wrong half is no namespace at all.
    known = {namespace, *(each.source_namespace for each in neighbours_in(snapshot, namespace).all)}
    places = [place for place in ((one, other), (other, one)) if place[0] in known]
    found = [each for place in places if (each := snapshot.get(CatalogSource, *place, optional=True))]
    if places and all(snapshot.is_gone(CatalogSource, *place) for place in places):
        return _outdated(cause, f"catalog {catalog} no longer exists")
    if found and all(each.state == "READY" for each in found):
        return replace(
            cause,
            summary=f"OLM could not read catalog {found[0].full_name}, although that is READY now.",
            advice="If this stays, read the log of the catalog's pod, which may be in a restart loop.",
        )
    return cause


def _with_csv(cause: Cause, name: str, namespace: str, snapshot: Snapshot) -> Cause | None:
    """None if the CSV really has no Subscription. Otherwise, removing it would stop an operator that is wanted."""
    neighbours = neighbours_in(snapshot, namespace)
    if holder := next((each for each in neighbours.recording[name] if each.installed_csv == name), None):
        return _outdated(cause, f"Subscription {holder.name} does record CSV {name}")
    cause = replace(cause, brief=f"no Subscription records CSV {name}")
    try:
        csv = snapshot.get(CSV, namespace, name)
    except Unknown:
        return replace(
            cause,
            summary=f"OLM finds no Subscription that records CSV {name}.",
            advice=f"Look at CSV {name}. If it is a Subscription's operator, run olm-repair on the cluster to bind it.",
        )
    if csv is None:
        return _outdated(cause, f"CSV {name} no longer exists")
    if csv.terminating or is_replaced(csv, snapshot):
        return replace(
            cause,
            summary=f"CSV {name} is being replaced or deleted, and OLM resolves nothing here until it is gone.",
            advice="Find out why its upgrade or its removal does not finish.",
        )
    if sub := next((sub for package in sorted(csv.bundle.packages) for sub in neighbours.of_package[package]), None):
        return replace(
            cause,
            summary=f"Subscription {sub.name} does not record CSV {name}, which is of its package.",
            advice="Run the subscription-* checks, which say how to bind it.",
        )
    return None
