"""Operators that stop an upgrade of OpenShift."""

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.catalogs import Channel, PackageManifest
from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.subscription import Subscription
from repair.model.openshift import parse_release
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import LONG_AGO
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import offer
from repair.olm.semantic_versions import is_newer
from repair.olm.victims import is_replaced

BLOCKED = Code(
    "cluster-upgrade-blocked",
    "An operator does not allow the OpenShift version that you will upgrade to",
    symptom="The ClusterOperator operator-lifecycle-manager has Upgradeable=False, with "
    "IncompatibleOperatorsInstalled. It is looked for only with --openshift-version.",
    cause="The operator's olm.maxOpenShiftVersion is lower than that version, by major and minor.",
    remedy="Upgrade the operator before the cluster, or uninstall it. The finding says whether its channel has a "
    "version that fits.",
    reads=may("list", Subscription, CSV, PackageManifest),
)


def examine(csv: CSVSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    target = settings.openshift_version
    if not target or _fits(csv.max_openshift, target) or is_replaced(csv, snapshot):
        return None
    if parse_release(csv.max_openshift):
        summary = f"It allows OpenShift up to {csv.max_openshift}, which stops the upgrade to {target}."
    else:
        summary = f"Its olm.maxOpenShiftVersion {csv.max_openshift!r} is not a version, which stops every upgrade."
    fact, advice = _way_out(csv, target, snapshot)
    return Fault(
        BLOCKED,
        csv,
        summary,
        [f"Its olm.maxOpenShiftVersion is {csv.max_openshift}", fact],
        advice,
        # It is no passing state that OLM could clear, so it does not wait for --min-age.
        began=LONG_AGO,
        dated=False,
        state=None,
        next_steps=[kubectl.listing(Subscription.KIND, csv.namespace)],
    )


def _fits(limit: str, target: str) -> bool:
    highest, wanted = parse_release(limit), parse_release(target)
    return not limit or bool(highest and wanted and highest >= wanted)


def _way_out(csv: CSVSummary, target: str, snapshot: Snapshot) -> tuple[str, str]:
    """What its channel has, and what to do."""
    ask = f"Ask its publisher for a version that allows {target}, or uninstall it before you upgrade the cluster."
    try:
        neighbours = neighbours_in(snapshot, csv.namespace)
    except Unknown as gap:
        return f"Whether its channel has a version that fits is unknown: {gap.reason}", ask
    subs = [
        *neighbours.recording(csv.name),
        *(sub for each in csv.bundle.packages for sub in neighbours.of_package(each)),
    ]
    if not subs:
        return "No Subscription for it was found, so it has no channel", ask
    sub = subs[0]
    offered = offer(sub, snapshot)
    if offered is None:
        return "Whether its channel has a version that fits is unknown: no PackageManifest could be read", ask

    def helps(channel: Channel) -> bool:
        return is_newer(channel.version, csv.release) and _fits(channel.max_openshift, target)

    if (own := offered.channel) and helps(own):
        fact = f"Its channel {own.name} has a version that fits: {own.head}"
        return fact, f"Upgrade it to {own.head} first, through Subscription {sub.name}."
    fact = f"Its channel {own.name if own else sub.channel} has no version that fits"
    if others := ", ".join(f"{each.name} ({each.head})" for each in offered.channels.values() if helps(each)):
        return fact, f"Set spec.channel of Subscription {sub.name} to one that has a version that fits: {others}."
    return fact, ask


CHECKS = (Check((BLOCKED,), (CSVSummary,), examine),)
