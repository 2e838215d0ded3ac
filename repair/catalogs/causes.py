"""The blockers and the warnings of an upgrade path, in words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from repair.catalogs.bundles import Bundle
from repair.catalogs.graph import BUNDLE, CHANNEL, PACKAGE, Catalog, Package
from repair.catalogs.resolver import Operator, Run
from repair.model.cause import Cause
from repair.model.olm.subscription import Subscription
from repair.model.openshift import objection
from repair.model.words import some

_STOPS_ALL = "That stops every install and upgrade in the namespace."


def what_is_gone(sub: Subscription, catalog: Catalog | None, current: Bundle) -> Cause | None:
    if not catalog:
        return Cause(
            f"{sub} uses CatalogSource {sub.source_namespace}/{sub.source}, which OLM does not find. {_STOPS_ALL}",
            "Set its spec.source and spec.sourceNamespace to a catalog in its own namespace, or in OLM's global one.",
            code="catalog-gone",
        )
    if not (package := catalog.packages.get(sub.package)):
        return Cause(
            f"Catalog {sub.source} has no package {sub.package}, which {sub} uses. {_STOPS_ALL}",
            f"If this is a mirror, add {sub.package} to it. Otherwise, before the catalog changes, move that "
            "Subscription to a catalog that has the package, or uninstall the operator.",
            code="package-gone",
        )
    if sub.channel and sub.channel not in package.channels:
        return Cause(
            f"Catalog {sub.source} has no channel {sub.channel} of {sub.package}, which {sub} uses. {_STOPS_ALL}",
            f"Add that channel to the catalog, or change the channel. {_way_on(sub, package, current)}",
            [f"Its channels are {some(list(package.channels))}"],
            "channel-gone",
        )
    return None


def blockers(sub: Subscription, operator: Operator, path: Sequence[Bundle], run: Run) -> list[Cause]:
    """`path` begins with what is installed."""
    package, last = operator.package, path[-1]
    if run.unresolvable:
        return [
            Cause(
                f"The namespace would not resolve, because {run.unresolvable[0]}. {_STOPS_ALL}",
                "Add what is needed to the catalog. Or upgrade or uninstall that operator before the catalog changes.",
                run.unresolvable[1:],
                "unresolvable",
            )
        ]
    if run.circles(operator):
        return [
            Cause(
                f"OLM would upgrade in a loop, from {path[-2].name} back to {last.name}.",
                f"Ask the publisher to give the skipRange of {last.name} an upper end. Until then, use Manual "
                "approval.",
                code="upgrade-circle",
            )
        ]
    if not package or last.version >= (head := package.head(sub.channel)).version:
        return []
    channel = sub.channel or package.default_channel
    summary = f"OLM would stop at {last.name}, short of {head.name} ({head.version}), the head of channel {channel}."
    if denied := run.denied.get(operator):
        return [
            Cause(
                summary,
                "Add what is needed to the catalog, or first upgrade or uninstall the operator that is in the way.",
                denied[:3],
                "hop-blocked",
            )
        ]
    return [
        Cause(
            summary,
            _way_on(sub, package, last),
            [f"No entry that OLM would install has {last.name} in its replaces, skips or skipRange"],
            "no-upgrade-path",
        )
    ]


def _way_on(sub: Subscription, package: Package, at: Bundle) -> str:
    """Another channel that leads on from there. Or else the oldest newer entry, from which every hop is there."""
    onward = [
        name
        for name in package.channels
        if package.head(name).name == at.name or any(hop.version > at.version for hop in package.successors(at, name))
    ]
    # With no channel, OLM has tried them all.
    if onward and sub.channel:
        return f"Set spec.channel of {sub} to a channel that leads on from {at.name}: {some(onward)}."
    channel = next(name for name in (sub.channel, package.default_channel) if name in package.channels)
    entries = package.channels[channel]
    first = next((each for each in reversed(entries) if package.bundles[each.name].version > at.version), entries[0])
    follows = dict.fromkeys(filter(None, (first.replaces, first.skip_range, *reversed(first.skips))))
    return (
        f"On today's catalog, first upgrade to a version from which channel {channel} leads on: "
        f"{some([first.name, *follows], 4)}. "
        f"If this is a mirror, add the bundles between {at.name} and {first.name} to it."
    )


def of_hops(sub: Subscription, package: Package, path: Sequence[Bundle], automatic: bool) -> Iterator[Cause]:
    yield from (
        _warning("lower-version", f"the hop from {before.name} to {after.name} goes to a lower version")
        for before, after in pairwise(path)
        if after.version < before.version
    )
    default = package.default_channel
    inside = {each.name for each in package.channels[default]}
    if not sub.channel and (outside := [each.name for each in path[1:] if each.name not in inside]):
        yield _warning(
            "leaves-default-channel",
            f"the hop to {outside[0]} leaves the default channel {default}",
            "Set spec.channel, so that OLM stays in one channel.",
        )
    used = [(PACKAGE, ""), (CHANNEL, sub.channel or default), *((BUNDLE, each.name) for each in path)]
    for schema, name in filter(package.deprecations.__contains__, used):
        yield _warning(
            "deprecated",
            f"the {schema.removeprefix('olm.')} {name or package.name} is deprecated",
            evidence=[package.deprecations[schema, name].strip()],
        )
    if automatic and path[1:]:
        yield _warning(
            "automatic-approval",
            "approval is Automatic, so the hops start at once",
            "To judge each hop first, set spec.installPlanApproval to Manual before the catalog changes.",
        )


def of_dependencies(path: Sequence[Bundle], new: Sequence[Bundle]) -> Iterator[Cause]:
    """`new` has all that OLM would add to the namespace, each after the bundle that needs it."""
    users = list(path)
    for bundle in new:
        if user := next((each for each in users if any(need.is_met_by(bundle) for need in each.needs)), None):
            users.append(bundle)
            yield _warning("new-dependency", f"OLM also installs {bundle.name}, which {user.name} needs")


def of_openshift(path: Sequence[Bundle], target: str) -> Iterator[Cause]:
    allowed = [each.name for each in path if not objection(each.openshift_limits, target)]
    if target and allowed:
        yield _warning("openshift-allowed", f"the first version that allows OpenShift {target} is {allowed[0]}")
    elif target:
        yield _warning(
            "openshift-not-allowed",
            f"no version on the path allows OpenShift {target}",
            "Choose another channel, or uninstall the operator before you upgrade the cluster.",
            [f"{path[-1].name}: {objection(path[-1].openshift_limits, target)}"],
        )


def _warning(code: str, brief: str, advice: str = "", evidence: Sequence[str] = ()) -> Cause:
    return Cause(f"With this catalog, {brief}.", advice, list(evidence), code, brief)
