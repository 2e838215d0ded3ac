"""What a Subscription's catalog offers, as the package server tells it."""

from repair.model.olm.catalogs import CATALOG, CATALOG_NAMESPACE, Channel, PackageManifest
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot


def offer(sub: Subscription, snapshot: Snapshot, *, optional: bool = True) -> PackageManifest | None:
    """None if the package server lacks the package. If `optional`, None too where it cannot be asked."""
    if not (sub.package and sub.source):
        return None
    # The whole list is huge, and a get by name answers from any catalog.
    labels = {CATALOG: sub.source, CATALOG_NAMESPACE: sub.source_namespace}
    return next(iter(snapshot.seen(PackageManifest, None, sub.package, labels, optional=optional)), None)


def channel_of(sub: Subscription, snapshot: Snapshot, *, optional: bool = True) -> Channel | None:
    """Its own, or the default one if it names none. None too if the package has no such channel."""
    package = offer(sub, snapshot, optional=optional)
    return package.channels.get(sub.channel or package.default_channel) if package else None
