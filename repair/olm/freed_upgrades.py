"""The upgrades that go ahead once a namespace resolves again."""

from typing import Literal

from repair.model.olm.csv import CSV
from repair.model.report import Upgrade
from repair.model.snapshot import Snapshot, unless_unknown
from repair.olm.indexes import memoized
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import channel_of
from repair.olm.packages import attribute
from repair.olm.replacement_chains import chains_in
from repair.olm.semantic_versions import is_newer


@memoized
def approval_in(namespace: str, snapshot: Snapshot) -> Literal["Manual", "Automatic"]:
    """One Manual Subscription makes every plan in its namespace wait."""
    return "Manual" if any(each.manual for each in neighbours_in(snapshot, namespace).all) else "Automatic"


def freed_upgrades(namespace: str, snapshot: Snapshot) -> list[Upgrade] | None:
    """None if it cannot be told for every Subscription there."""
    return unless_unknown(lambda: _upgrades(namespace, snapshot), None)


@memoized
def _upgrades(namespace: str, snapshot: Snapshot) -> list[Upgrade] | None:
    subs = neighbours_in(snapshot, namespace).all
    heads = {sub: channel for sub in subs if (channel := channel_of(sub, snapshot)) and channel.head}
    if len(heads) < len(subs):
        return None
    chains = chains_in(snapshot, namespace)
    newest = [csv for csv in chains.csvs if not chains.successors(csv)]
    running = {package: csv for csv in newest for package in attribute(csv, snapshot).packages}
    upgrades = []
    for sub, channel in heads.items():
        csv = snapshot.get(CSV, namespace, sub.installed_csv) or running.get(sub.package)
        # In an upgrade that is held up, the status names the new CSV while the old one still runs.
        csv = csv and (chains.oldest(csv) or csv)
        name = csv.name if csv else sub.installed_csv or None
        if name == channel.head or (csv and is_newer(csv.release, channel.version)):
            continue
        # From a version that the channel lacks, only a skipRange leads on, and the package server does not list those.
        if csv and channel.entries and all(each.name not in channel.entries for each in chains.chain_of(csv)):
            return None
        upgrades.append(Upgrade(sub.name, name, channel.head, approval_in(namespace, snapshot)))
    return upgrades
