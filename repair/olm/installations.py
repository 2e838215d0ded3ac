"""Which Subscriptions and CSVs make up one operator."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from repair.model.olm.bundle import Bundle
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Deployment
from repair.olm.deployments import deployments_of
from repair.olm.indexes import memoized
from repair.olm.neighbours import Neighbours
from repair.olm.packages import attribute, labelled_packages
from repair.olm.replacement_chains import Chains


@dataclass(frozen=True, kw_only=True)
class Installation:
    """One operator. The text fields are those of the report's `Operator`."""

    subject: Resource
    namespace: str
    package: str = ""
    csv: str = ""
    version: str = ""
    channel: str = ""
    #: Its other objects. A fault that is on the subject or one of these, or blocks one, is this operator's.
    parts: Sequence[Resource] = ()

    @property
    def csvs(self) -> list[CSV]:
        return [each for each in (self.subject, *self.parts) if isinstance(each, CSV)]

    def deployments(self, snapshot: Snapshot) -> Sequence[Deployment]:
        """Those that exist, under either OLM."""
        owners = [each for each in (self.subject, *self.parts) if isinstance(each, CSV | ClusterExtension)]
        return list(dict.fromkeys(each for owner in owners for each in deployments_of(owner, snapshot)))

    def version_of(self, csv_name: str, plan: InstallPlan | None) -> str:
        """Of one of its CSVs, or of one that the plan would install. Empty if neither tells."""
        planned = plan.bundles.get(csv_name, Bundle()) if plan else Bundle()
        return next((each.release for each in self.csvs if each.name == csv_name), planned.version)


def installation_of(subject: Resource, snapshot: Snapshot) -> Installation | None:
    """None for a CSV that is part of a Subscription's. It raises no `Unknown`."""
    if isinstance(subject, ClusterExtension):
        return Installation(
            subject=subject,
            namespace=subject.install_namespace,
            package=subject.package,
            csv=subject.bundle,
            version=subject.bundle_version,
            channel=",".join(subject.channels),
        )
    return _installations(subject.namespace, snapshot).get(subject)


@memoized
def _installations(namespace: str, snapshot: Snapshot) -> dict[Resource, Installation]:
    subs = snapshot.seen(Subscription, namespace, optional=True)
    neighbours, chains = Neighbours(subs), Chains(snapshot.seen(CSV, namespace, optional=True))
    owned: dict[Subscription, list[CSV]] = {sub: [] for sub in subs}
    installations: dict[Resource, Installation] = {}
    for chain in chains.all:
        owners = [sub for csv in chain for sub in neighbours.recording[csv.name]]
        packages = {package for csv in chain for package in csv.bundle.packages}
        if not packages and not owners:
            packages = {package for csv in chain for package in _packages(csv, subs, snapshot)}
        # Of several Subscriptions for one package, the first stands for what none of them records.
        owners += [sub for package in packages for sub in neighbours.of_package[package][:1]]
        for sub in dict.fromkeys(owners):
            owned[sub] += chain
        if not owners:
            installations |= {csv: _alone(csv, chains.successors(csv), packages) for csv in chain}
    return installations | {sub: _subscribed(sub, parts) for sub, parts in owned.items()}


def _packages(csv: CSV, subs: Sequence[Subscription], snapshot: Snapshot) -> frozenset[str]:
    """Plans are big, and can matter only if a Subscription has no CSV."""

    with suppress(Unknown):
        if snapshot.derived(
            lambda: not all(snapshot.get(CSV, it.namespace, it.installed_csv) for it in subs), csv.namespace
        ):
            return attribute(csv, snapshot).packages
        return frozenset(labelled_packages(csv, snapshot))
    return frozenset()


def _alone(csv: CSV, successors: list[CSV], packages: set[str]) -> Installation:
    # One that is being replaced waits for its successor, and shares its fate.
    return Installation(
        subject=csv,
        namespace=csv.namespace,
        package=min(csv.bundle.packages or packages, default=""),
        csv=csv.name,
        version=csv.release,
        parts=successors,
    )


def _subscribed(sub: Subscription, csvs: list[CSV]) -> Installation:
    replaced = {each.replaces for each in csvs}
    shown = min(csvs, key=lambda each: (each.name != sub.installed_csv, each.name in replaced), default=None)
    return Installation(
        subject=sub,
        namespace=sub.namespace,
        package=sub.package,
        csv=shown.name if shown else sub.installed_csv,
        version=shown.release if shown else "",
        channel=sub.channel,
        parts=csvs,
    )
