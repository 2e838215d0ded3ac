"""Operators whose package, channel or version the catalog has deprecated."""

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO

#: The widest first, since a new version is no way out of a deprecated package.
_ADVICE = {
    "PackageDeprecated": ("package", "Plan the move to the operator that takes its place."),
    "ChannelDeprecated": ("channel", "Move to a channel that is still supported."),
    "BundleDeprecated": ("version", "Upgrade to a version that is still supported."),
}

DEPRECATED = Code(
    "operator-deprecated",
    "The catalog has deprecated an operator's package, channel or version",
    symptom="The Subscription or ClusterExtension has PackageDeprecated, ChannelDeprecated or BundleDeprecated.",
    cause="Its publisher is ending support. That does not make the operator stuck.",
    remedy="Follow the publisher's message.",
    reads=may("list", Subscription, ClusterExtension),
    notice=True,
)


def examine(operator: Subscription | ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    said = operator.deprecations
    if not said:
        return None
    what, advice = zip(*(way for name, way in _ADVICE.items() if name in said), strict=True)
    return Fault(
        DEPRECATED,
        operator,
        f"The catalog has deprecated its {' and '.join(what)}.",
        [f"{name}: {' '.join(message.split())}" for name, message in said.items()],
        advice[0],
        began=LONG_AGO,
        dated=False,
        state=None,
    )
