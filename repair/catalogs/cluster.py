"""A namespace of the cluster as OLM's resolver sees it."""

from collections.abc import Sequence
from dataclasses import replace

from semver import Version

from repair.catalogs.bundles import Bundle, api_need, from_properties
from repair.model.fields import embedded
from repair.model.olm import PROPERTIES
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import WholeCSV
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.replacement_chains import Chains
from repair.olm.semantic_versions import parse_version

_NO_GLOBAL_CATALOGS = "olm.operatorframework.io/exclude-global-namespace-resolution"


def source_of(sub: Subscription) -> str:
    return f"{sub.source_namespace}/{sub.source}"


def in_reach(namespace: str, subs: Sequence[Subscription], snapshot: Snapshot) -> list[str]:
    """The CatalogSources that OLM uses there, in its order of preference: the namespace's own, and the global ones.

    No object says which namespace is the global one. But OLM lists those catalogs in each Subscription's status, and
    that also serves a tenant who may not read them.
    """
    recorded = {source for sub in subs for source in sub.catalogs}
    places = {namespace, *([place for place, _ in recorded] or [sub.source_namespace for sub in subs])}
    groups = snapshot.seen(OperatorGroup, namespace, optional=True)
    if any(each.annotations.get(_NO_GLOBAL_CATALOGS) == "true" for each in groups):
        places = {namespace}
    priorities = {source: 0 for source in recorded if source[0] in places}
    for place in sorted(places):
        found = snapshot.seen(CatalogSource, place, optional=True) if recorded else snapshot.list(CatalogSource, place)
        priorities |= {(place, each.name): each.priority for each in found}
    return [*map("/".join, sorted(priorities, key=lambda each: (-priorities[each], each[0] != namespace, each[1])))]


def installed(namespace: str, subs: Sequence[Subscription], snapshot: Snapshot) -> dict[str, Bundle]:
    """Each CSV by its name."""
    csvs, packages = snapshot.list(WholeCSV, namespace), {sub.installed_csv: sub.package for sub in subs}
    broken = [each for each in (*subs, *csvs) if each.omitted or each.damaged]
    if broken := [*broken, *(csv for csv in csvs if csv.broken_properties)]:
        raise Unknown(broken[0].omitted or f"{broken[0]} has a value of the wrong type, or broken JSON in {PROPERTIES}")
    return {csv.name: _bundle(csv, packages.get(csv.name, "")) for csv in csvs}


def require_no_upgrade(namespace: str, snapshot: Snapshot) -> None:
    """With two CSVs of a package, OLM resolves nothing, whatever the catalog. Nothing says which of them will stay."""
    chains = Chains(snapshot.list(WholeCSV, namespace))
    if csv := next(filter(chains.predecessor, chains.csvs), None):
        raise Unknown(f"{csv.name} is replacing {csv.replaces}, and OLM makes no hop here until that has ended")


def awaited(sub: Subscription) -> Bundle:
    """What stands in for the CSV of a Subscription that has none."""
    return Bundle(
        str(sub),
        sub.package,
        Version(0),
        prohibited=f"OLM finds nothing to install for {sub}",
        starting_csv=sub.starting_csv,
    )


def _bundle(csv: WholeCSV, subscribed: str) -> Bundle:
    if not (version := parse_version(csv.release or "0")):
        raise Unknown(f"{csv} has a spec.version that is not a version")
    if recorded := embedded(csv.properties):
        bundle = from_properties(
            csv.name, min(csv.bundle.packages, default=subscribed), version, recorded.children("properties")
        )
    else:
        bundle = Bundle(csv.name, subscribed, version, csv.provides, [api_need(each) for each in csv.requires])
    # The view also reads the author's annotation, and keeps the number 4.20 from turning into 4.2.
    return replace(bundle, openshift_limits=csv.openshift_limits)
