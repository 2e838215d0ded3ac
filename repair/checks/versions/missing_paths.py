"""Subscriptions that OLM calls up to date, while their channel has moved on."""

from datetime import datetime

from repair.checks import symptoms
from repair.checks.ages import is_unpacking, is_young
from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.catalogs import CatalogSource, PackageManifest
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.times import newest
from repair.model.workloads import Job, Pod
from repair.olm.indexes import indexed
from repair.olm.offers import channel_of
from repair.olm.pods import catalog_pods
from repair.olm.semantic_versions import is_in_range, is_newer
from repair.olm.victims import is_replaced, is_upgrade

#: While one of these is true, OLM has another reason not to upgrade.
_BUSY = ("ResolutionFailed", "BundleUnpackFailed", "InstallPlanPending", "InstallPlanFailed")

PATH_MISSING = Code(
    "upgrade-path-missing",
    "The channel has a newer version, and no upgrade leads to it",
    symptom="The Subscription says AtLatestKnown and never upgrades, although the catalog has a later version.",
    cause="No entry of the channel replaces or skips the installed version, as in a pruned catalog or after a change "
    "of channel. Or a dependency holds it back.",
    remedy="Use a catalog or a channel that has the versions in between. Or uninstall the operator and subscribe "
    "again, if its publisher supports that jump.",
    reads=may("list", Subscription, CSV, CatalogSource, PackageManifest, Job, Pod),
)


def examine(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if sub.state != "AtLatestKnown" or any(each in sub.conditions for each in _BUSY):
        return None
    csv = snapshot.get(CSV, sub.namespace, sub.installed_csv)
    if not csv or csv.phase != "Succeeded" or csv.deleting or is_replaced(csv, snapshot) or is_upgrade(csv, snapshot):
        return None
    # Hardly any tool saves PackageManifests, so files without them are not incomplete.
    channel = channel_of(sub, snapshot, optional=not snapshot.live)
    if not channel or channel.head == csv.name or not is_newer(channel.version, csv.release):
        return None
    # OLM needs a moment to act on a catalog that has just changed.
    began = newest(sub.created, csv.created, _catalog_changed(sub, snapshot, settings))
    if is_young(began, snapshot, settings) or is_unpacking(sub, snapshot, settings):
        return None
    catalog = f"{sub.source_namespace}/{sub.source}"
    evidence = [f"CSV {csv.name} is version {csv.release}", f"The head of the channel is version {channel.version}"]
    if channel.entries and csv.name not in channel.entries:
        evidence.append(f"Catalog {catalog} no longer has {csv.name} in that channel")
    gist = f"no upgrade leads to {channel.head}"
    advice = (
        f"Set spec.source or spec.channel to one that leads on from {csv.name}, or add the missing versions to "
        f"catalog {catalog}. If the publisher supports the jump, you can also uninstall it and subscribe again."
    )
    if dependent := _needing_an_older(sub, channel.version, snapshot):
        other, wanted = dependent
        evidence.append(f"CSV {other} requires package {sub.package} in the range {wanted}")
        gist = f"{other} needs a version {wanted}"
        advice = (
            f"OLM keeps it back for {other}. Upgrade that operator to a version that works with {channel.head}, "
            "or leave both as they are."
        )
    elif csv.name in channel.entries:
        evidence.append(f"The channel still lists {csv.name}, so a path may exist")
        gist = f"it does not upgrade to {channel.head}"
        advice = (
            "OLM silently skips a version if no catalog has one of its dependencies. Check those of "
            f"the next version first. Otherwise: {advice}"
        )
    return Fault(
        PATH_MISSING,
        sub,
        f"It stays on {csv.name} and says AtLatestKnown, but channel {channel.name} is at {channel.head}.",
        evidence,
        advice,
        gist=gist,
        began=began,
        dated=False,
        # A get by name would answer from any catalog.
        next_steps=[
            kubectl.listing(
                PackageManifest.KIND,
                sub.namespace,
                f"--field-selector=metadata.name={sub.package}",
                "-l",
                f"catalog={sub.source}",
                "-o",
                "yaml",
            )
        ],
        explained_by=symptoms.nothing_installs(sub.namespace),
    )


def _catalog_changed(sub: Subscription, snapshot: Snapshot, settings: CheckSettings) -> datetime | None:
    """`lastConnect` is new after every reconnect. What a catalog offers changes only when its pod starts."""
    catalog = snapshot.get(CatalogSource, sub.source_namespace, sub.source, optional=True)
    if catalog is None:
        return None
    if not is_young(catalog.changed, snapshot, settings):
        return catalog.changed
    starts = [time for pod in catalog_pods(catalog, snapshot) for time in (pod.created, pod.readiness_changed)]
    return newest(*starts) or catalog.renewed or catalog.changed


def _needing_an_older(sub: Subscription, version: str, snapshot: Snapshot) -> tuple[str, str] | None:
    """A CSV of its namespace that requires its package in a range without that version, and that range."""
    dependents = indexed(snapshot, CSV, sub.namespace, lambda csv: dict(csv.bundle.requires))[sub.package]
    ranges = ((csv.name, wanted) for csv in dependents for name, wanted in csv.bundle.requires if name == sub.package)
    return next(((name, wanted) for name, wanted in ranges if is_in_range(version, wanted) is False), None)
