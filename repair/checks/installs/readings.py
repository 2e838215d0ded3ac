"""The resolver's message, checked against the objects. OLM clears an old message only some time after its cause."""

from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm import resolver_messages
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import offer
from repair.olm.resolver_messages import Reading
from repair.olm.victims import is_replaced

OUTDATED = "outdated"
_MOST_CHANNELS = 30
#: The messages which say that a catalog lacks what one Subscription asks for.
_NOT_FOUND = ("starting CSV", "channel", "package", "empty catalog", "no match")


def checked(message: str, namespace: str, snapshot: Snapshot) -> Reading:
    reading = resolver_messages.read(message)
    if fact := _contradiction(reading, namespace, snapshot):
        return _outdated(reading, fact)
    if reading.topic in ("channel", "no match"):
        return _with_channels(reading, namespace, snapshot)
    if reading.topic in ("empty catalog", "catalog down"):
        return _with_catalog(reading, namespace, snapshot)
    if reading.transient:
        for name in resolver_messages.unreferenced(message):
            if better := _with_csv(reading, name, namespace, snapshot):
                return better
    return reading


def _outdated(reading: Reading, fact: str) -> Reading:
    return reading._replace(
        topic=OUTDATED,
        summary=f"OLM still shows a failure of its resolver, but the message is out of date: {fact}.",
        advice="Change nothing because of this message. OLM clears it after its next resolution, which waits for any "
        "bundle that is being unpacked. Any change to the Subscription, such as a new annotation, starts one. If it "
        "stays, read the log of OLM's catalog-operator.",
    )


def _contradiction(reading: Reading, namespace: str, snapshot: Snapshot) -> str:
    """What the objects show by now, if that is not what the message says of a Subscription or the OperatorGroups."""
    parts = reading.parts
    try:
        if reading.topic == "groups":
            return "it has one OperatorGroup now" if len(snapshot.list(OperatorGroup, namespace)) == 1 else ""
        if reading.topic not in _NOT_FOUND:
            return ""
        sub = snapshot.get(Subscription, namespace, parts["sub"])
    except Unknown:
        return ""
    if sub is None:
        return f"Subscription {parts['sub']} no longer exists"
    asked = {"package": sub.package, "channel": sub.channel, "catalog": sub.source, "namespace": sub.source_namespace}
    if changed := [key for key, value in asked.items() if value and parts.get(key, value) not in ("", value)]:
        return f"Subscription {sub.name} now asks for {changed[0]} {asked[changed[0]]}"
    # The package server also shows catalogs that this namespace may not use. Its catalogHealth does not.
    offered = offer(sub, snapshot) if sub.catalog_healthy else None
    if offered and offered.channel and (sub.starting_csv in ("", *offered.channel.entries)):
        return f"its catalog offers {offered.channel.head} in channel {offered.channel.name} of package {sub.package}"
    return ""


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


def _with_channels(reading: Reading, namespace: str, snapshot: Snapshot) -> Reading:
    named = [each for each in neighbours_in(snapshot, namespace).all if each.name == reading.parts["sub"]]
    offered = offer(named[0], snapshot) if named else None
    if offered is None or not offered.channels:
        return reading
    listed = ", ".join(sorted(offered.channels)[:_MOST_CHANNELS])
    return reading._replace(advice=f"{reading.advice} Package {named[0].package} has the channels {listed}.")


def _with_catalog(reading: Reading, namespace: str, snapshot: Snapshot) -> Reading:
    parts = reading.parts
    if reading.topic == "catalog down":
        # OLM has written it both as namespace/name and as name/namespace.
        one, _, other = parts["catalog"].partition("/")
        # Only where Subscriptions here look, since the wrong half is no namespace at all.
        known = {namespace, *(each.source_namespace for each in neighbours_in(snapshot, namespace).all)}
        places = [place for place in ((one, other), (other, one)) if place[0] in known]
        found = [each for place in places if (each := snapshot.get(CatalogSource, *place, optional=True))]
        if places and all(snapshot.is_gone(CatalogSource, *place) for place in places):
            return _outdated(reading, f"catalog {parts['catalog']} no longer exists")
        if found and all(each.state == "READY" for each in found):
            return reading._replace(
                summary=f"OLM could not read catalog {found[0].full_name}, although that is READY now.",
                advice="If this stays, read the log of the catalog's pod, which may be restarting again and again.",
            )
        return reading
    catalog = snapshot.get(CatalogSource, parts["namespace"], parts["catalog"], optional=True)
    if catalog is None or catalog.state != "READY":
        return reading
    if catalog.namespace == namespace or any(
        each.name == parts["sub"] and each.catalog_healthy for each in neighbours_in(snapshot, namespace).all
    ):
        summary = f"Catalog {catalog.full_name} is READY now, but had no operator at all when OLM last looked."
        advice = (
            "That may be out of date, so annotate the Subscription. If it stays, check the catalog's image and log."
        )
        return reading._replace(summary=summary, advice=advice)
    return reading._replace(
        summary=f"Catalog {catalog.full_name} is READY, but Subscription {parts['sub']} gets nothing from it. OLM uses "
        "only the catalogs in the Subscription's own namespace and in its global one.",
        advice=f"Create the CatalogSource in {namespace} or in OLM's global namespace (olm, or openshift-marketplace), "
        f"and set spec.sourceNamespace to that. If {catalog.namespace} is the global one, the catalog is empty.",
    )
