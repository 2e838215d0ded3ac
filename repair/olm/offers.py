"""What a Subscription's catalog offers, as the package server tells it."""

from typing import NamedTuple

from repair.model.olm.catalogs import CATALOG, CATALOG_NAMESPACE, Channel, PackageManifest
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot


class Offer(NamedTuple):
    channels: dict[str, Channel]
    #: The Subscription's channel, or the default one if it names none. None if the package has no such channel.
    channel: Channel | None


def offer(sub: Subscription, snapshot: Snapshot, *, optional: bool = True) -> Offer | None:
    """None if the package server lacks the package. If `optional`, None too where it cannot be asked."""
    # The whole list is huge, and a get by name answers from any catalog.
    labels = {CATALOG: sub.source, CATALOG_NAMESPACE: sub.source_namespace}
    found = (
        snapshot.seen(PackageManifest, None, sub.package, labels, optional=optional)
        if sub.package and sub.source
        else ()
    )
    if not found:
        return None
    return Offer(found[0].channels, found[0].channels.get(sub.channel or found[0].default_channel))
