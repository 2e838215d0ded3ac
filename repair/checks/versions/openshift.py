"""Operators that stop an upgrade of OpenShift."""

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model.olm import PROPERTIES
from repair.model.olm.catalogs import Channel, PackageManifest
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.openshift import MAX_VERSION, objection
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import LONG_AGO
from repair.model.workloads import Deployment
from repair.olm.deployments import deployments_of
from repair.olm.neighbours import neighbours_in
from repair.olm.offers import channel_of, offer
from repair.olm.semantic_versions import is_newer
from repair.olm.victims import is_replaced

BLOCKED = Code(
    "cluster-upgrade-blocked",
    "An operator does not allow the OpenShift version that you will upgrade to",
    symptom="The ClusterOperator operator-lifecycle-manager or olm has Upgradeable=False, with "
    "IncompatibleOperatorsInstalled. It is checked only with --openshift-version.",
    cause=f"The {MAX_VERSION} of a CSV, in any phase, or of a ClusterExtension is lower than that version. Or it "
    "has a patch number or two values, which stops every upgrade.",
    remedy="Upgrade the operator before the cluster, or uninstall it.",
    reads=may("list", Subscription, CSV, PackageManifest, ClusterExtension, Deployment),
    # OpenShift counts a CSV until it is gone.
    terminating=True,
)


def examine_csv(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not (target := settings.openshift_version):
        return None
    if csv.broken_properties:
        why = f"Its annotation {PROPERTIES} is not valid JSON, which stops every upgrade"
    elif not (why := objection(csv.openshift_limits, target)):
        return None
    if csv.terminating or is_replaced(csv, snapshot):
        fact = "It is being replaced or deleted, but OpenShift counts it until it is gone"
        advice = "Let its upgrade or its removal finish before you upgrade the cluster."
    else:
        fact, advice = _upgrade_advice(csv, target, snapshot)
    return _blocked(csv, why, fact, advice)


def examine_extension(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    """OpenShift reads the limit from Helm's Secret. OLM v1 also copies it to the template of each Deployment."""
    target = settings.openshift_version
    if not (target and extension.bundle):
        return None
    deployments = deployments_of(extension, snapshot)
    if not deployments:
        raise Unknown(f"no Deployment of {extension} was found, so its {MAX_VERSION} is not known", Deployment.KIND)
    for each in deployments:
        if why := objection(each.openshift_limits, target, of_extension=True):
            return _blocked(
                extension,
                why,
                f"{each}, of bundle {extension.bundle}, has that in its template's annotation olm.properties",
                f"Set spec.source.catalog.version or channels to a version that allows {target}. {_ask(target)}",
            )
    return None


def _blocked(on: Resource, why: str, fact: str, advice: str) -> Fault:
    # It is no passing state that OLM could clear, so it does not wait for --min-age.
    return Fault(BLOCKED, on, f"{why}.", [fact], advice, began=LONG_AGO, dated=False, state=None)


def _ask(target: str) -> str:
    return f"If no version allows {target}, ask its publisher for one, or uninstall it before you upgrade the cluster."


def _upgrade_advice(csv: CSV, target: str, snapshot: Snapshot) -> tuple[str, str]:
    """What its channel has, and what to do."""
    ask = _ask(target)
    try:
        neighbours = neighbours_in(snapshot, csv.namespace)
    except Unknown as gap:
        return f"Whether its channel has a version that fits is unknown: {gap.reason}", ask
    subs = [
        *neighbours.recording[csv.name],
        *(sub for each in csv.bundle.packages for sub in neighbours.of_package[each]),
    ]
    if not subs:
        return "No Subscription for it was found, so it has no channel", ask
    sub = subs[0]
    offered = offer(sub, snapshot)
    if offered is None:
        return "Whether its channel has a version that fits is unknown: no PackageManifest could be read", ask
    newer = [each for each in offered.channels.values() if is_newer(each.version, csv.release)]
    possible = [each for each in newer if not objection(each.openshift_limits, target)]
    # A PackageManifest lacks a bundle's own properties, where the limit often is.
    fitting, unknown = ([each for each in possible if bool(each.openshift_limits) is shown] for shown in (True, False))
    own, advice = channel_of(sub, snapshot), []
    if own and own in fitting:
        return (
            f"Its channel {own.name} has a version that fits: {own.head}",
            f"Upgrade it to {own.head} first, through Subscription {sub.name}.",
        )
    if own and own in unknown:
        fact = f"Its channel {own.name} has the newer {own.head}, whose limit the catalog does not show"
    else:
        fact = f"Its channel {own.name if own else sub.channel} has no version that fits"
    if fitting:
        advice.append(f"Set spec.channel of Subscription {sub.name} to one whose head fits: {_heads(fitting)}.")
    if unknown:
        advice.append(
            f"These channels have a newer head that may have the same limit: {_heads(unknown)}. Read its release "
            "notes, or upgrade to it and run this check again."
        )
    return fact, " ".join(advice if fitting else [*advice, ask])


def _heads(channels: list[Channel]) -> str:
    return ", ".join(f"{each.name} ({each.head})" for each in channels)
