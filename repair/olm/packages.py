"""Which package a CSV belongs to, and which of two CSVs is the older.

A similar name is no evidence of a package, nor is `startingCSV`, which people type, nor a plan's owner list,
which names the namespace's other Subscriptions too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from semver import Version

from repair.model.grouping import grouped
from repair.model.olm import GROUP, operators_labelled
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.olm.indexes import memoized
from repair.olm.neighbours import neighbours_in
from repair.olm.plans import Plans, plans_in, stem
from repair.olm.resolver_messages import rivals
from repair.olm.semantic_versions import parse_version

_VERSION_IN_NAME = re.compile(r"[.-]v?([0-9]+\.[0-9]+(?:\.[0-9]+)?(?:[-+].*)?)$")
_LONGEST_NAME = 253


class Attribution(NamedTuple):
    #: More than one means that the evidence contradicts itself.
    packages: frozenset[str]
    evidence: str


def attribute(csv: CSV, snapshot: Snapshot) -> Attribution:
    """The strongest evidence there is. Weaker evidence, and the reads it needs, are not consulted."""
    for packages, source in _evidence(csv, snapshot):
        if packages:
            listed = " or ".join(sorted(packages))
            return Attribution(frozenset(packages), f"CSV {csv.name} is of package {listed}, says {source}")
    return Attribution(frozenset(), f"Nothing says which package CSV {csv.name} is of")


def _evidence(csv: CSV, snapshot: Snapshot) -> Iterator[tuple[set[str], str]]:
    yield set(csv.bundle.packages), "its properties annotation"

    listed = [plan.bundles[csv.name] for plan in plans_in(snapshot, csv.namespace).listing[csv.name] if plan.complete]
    yield {package for bundle in listed for package in bundle.packages}, "the InstallPlan that installed it"

    neighbours = neighbours_in(snapshot, csv.namespace)
    named = _named_by_resolver(csv.namespace, snapshot)
    yield set(named.get(f"@existing/{csv.namespace}//{csv.name}", ())), "the resolver's message"

    yield {each.package for each in neighbours.recording[csv.name]}, "the Subscription's status"
    upgraded = neighbours.recording[csv.replaces]
    yield {each.package for each in upgraded}, f"its spec.replaces, which names {csv.replaces}"

    yield labelled_packages(csv, snapshot), f"its {GROUP} label"


@memoized
def _named_by_resolver(namespace: str, snapshot: Snapshot) -> dict[str, list[str]]:
    """The packages of each bundle that a message names."""
    messages = {
        each.conditions["ResolutionFailed"].message
        for each in neighbours_in(snapshot, namespace).all
        if each.resolution_failed
    }
    return grouped((bundle, package) for each in messages for package, bundles in rivals(each) for bundle in bundles)


def labelled_packages(csv: CSV, snapshot: Snapshot) -> set[str]:
    """A label that was cut to length can stand for several of the namespace's packages."""
    packages: set[str] = set()
    for name in operators_labelled(csv.labels):
        if known := neighbours_in(snapshot, csv.namespace).with_label[f"{GROUP}/{name}"]:
            packages.update(each.package for each in known)
        elif name.endswith(f".{csv.namespace}"):
            packages.add(name.removesuffix(f".{csv.namespace}"))
    return packages


def is_older(csv: CSV, recorded: str, plans: Plans) -> bool | None:
    """Whether `csv` comes before the CSV of that name, which is gone. None if nothing tells."""
    if recorded in (csv.name, csv.replaces):
        return False
    bundles = [plan.bundles[recorded] for plan in plans.listing[recorded]]
    if any(bundle.replaces == csv.name for bundle in bundles):
        return True
    ours = _version(csv.release, csv.name)
    theirs = _version(next((bundle.version for bundle in bundles if bundle.version), ""), recorded)
    if ours and theirs and ours.finalize_version() != theirs.finalize_version():
        return ours < theirs
    # A rebuild of one release has a suffix, and publishers do not agree on how those sort.
    our_plan, their_plan = plans.latest_for(csv.name), plans.latest_for(recorded)
    if our_plan and their_plan and our_plan.generation != their_plan.generation:
        return our_plan.generation < their_plan.generation
    return False if ours and theirs and str(ours) == str(theirs) else None


def deleted_upgrade(package: str, csv: CSV, snapshot: Snapshot) -> str:
    """What the plans show of a newer CSV that was installed and is gone, as a sentence. Empty if nothing."""
    plans = plans_in(snapshot, csv.namespace)
    own = plans.latest_for(csv.name)
    for plan in plans.perhaps_concerning(package, csv.name):
        for name, bundle in plan.bundles.items():
            similar = not bundle.packages and stem(name) == stem(csv.name)
            related = package in bundle.packages or bundle.replaces == csv.name or similar
            if related and plan.installed(name) and snapshot.get(CSV, csv.namespace, name) is None:
                older = is_older(csv, name, plans)
                if older or (older is None and not (own and plan.order < own.order)):
                    return f"InstallPlan {plan.name} installed {name}, which may be newer than {csv.name} and is gone"
    return ""


def _version(declared: str, csv_name: str) -> Version | None:
    in_name = _VERSION_IN_NAME.search(csv_name[:_LONGEST_NAME])
    return parse_version(declared) or (in_name and parse_version(in_name[1]))
