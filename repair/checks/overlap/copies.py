"""Two copies of one operator that both lead, and both act on a namespace."""

from bisect import bisect_right
from collections.abc import Collection, Iterator

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.grouping import grouped
from repair.model.locks import ConfigMap, Lease, host_of
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot, Unknown, unless_unknown
from repair.model.workloads import Deployment, workload_of
from repair.olm.indexes import indexed, memoized
from repair.olm.running_copies import ALL, Identity, RunningCopy, controller_of

OVERLAP = Code(
    "operator-overlap",
    "Two copies of one operator act on the same namespace",
    symptom='Objects flip between two states or restart in a loop, and both operators log "the object has been '
    'modified; please apply your changes to the latest version".',
    cause="A global and a namespace-local copy hold their locks in different namespaces, so both lead. OLM prevents "
    "this only when it installed both.",
    remedy="Take the contested namespaces out of the wider copy's WATCH_NAMESPACE or OperatorGroup, or uninstall the "
    "local copy. The tool only puts a Warning Event on both.",
    reads=may("list", Deployment, CSV, Lease) + may("get", ConfigMap),
    warns=True,
)

#: This many of the widest copies are compared with all others. Each of the rest is compared with the next as many.
_MOST_COMPARED = 20

#: The controllers that are the same operator, by what makes them so.
_Groups = dict[Identity, list[RunningCopy]]


def examine(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    controller = controller_of(deployment, snapshot)
    if controller is None:
        return None
    if own := _as_the_wider(controller, _groups(settings.scope.lists, snapshot), snapshot):
        return own
    if not (settings.scope.namespaces and controller.looks_like_an_operator() and controller.watched):
        return None
    # The global copy is the one that a tenant suffers from, and it runs outside --namespace.
    everywhere = _groups((None,), snapshot)
    for peer in (each for identity in controller.identities for each in everywhere.get(identity, ())):
        fault = not settings.scope.sees(peer.deployment.namespace) and _as_the_wider(peer, everywhere, snapshot)
        if fault and deployment in fault.involves:
            return fault
    return None


def _as_the_wider(wide: RunningCopy, groups: _Groups, snapshot: Snapshot) -> Fault | None:
    identities = [each for each in wide.identities if len(groups.get(each, ())) > 1]
    if not (identities and wide.watched):
        return None
    # For each rival: why it is not certain, or None if it is.
    doubts: dict[RunningCopy, Unknown | None] = {}
    for identity in identities:
        for other in _narrower(wide, groups[identity], snapshot):
            try:
                if _fight(wide, other, identity, snapshot):
                    doubts[other] = None
            except Unknown as gap:
                doubts.setdefault(other, gap)
    rivals = sorted([it for it in doubts if doubts[it] is None] or doubts, key=lambda it: it.deployment.full_name)
    return _fault(wide, rivals, identities[0], doubts[rivals[0]]) if rivals else None


@memoized
def _groups(namespaces: tuple[str | None, ...], snapshot: Snapshot) -> _Groups:
    deployments = [each for namespace in namespaces for each in snapshot.seen(Deployment, namespace)]
    controllers = filter(None, (controller_of(each, snapshot) for each in deployments))
    groups = grouped((identity, each) for each in controllers for identity in each.identities)
    # An application in every namespace is not worth a read of each one's `envFrom`.
    return {key: group for key, group in groups.items() if any(each.looks_like_an_operator() for each in group)}


def _narrower(wide: RunningCopy, group: list[RunningCopy], snapshot: Snapshot) -> Iterator[RunningCopy]:
    """The copies that watch a namespace of this one's, and come after it in rank."""

    def by_namespace() -> dict[str, list[RunningCopy]]:
        copies = sorted(filter(_is_known_to_watch, group), key=_rank)
        return grouped((name, each) for each in copies for name in each.watched | {ALL})

    index = snapshot.derived(by_namespace, id(group))
    for namespace in wide.watched:
        watchers = index[namespace]
        after = bisect_right(watchers, _rank(wide), key=_rank)
        yield from watchers[after : after + _MOST_COMPARED if after > _MOST_COMPARED else None]


def _is_known_to_watch(copy: RunningCopy) -> bool:
    """One whose settings cannot be read is listed as unchecked when it is the subject."""
    return unless_unknown(lambda: bool(copy.watched), False)


def _rank(controller: RunningCopy) -> tuple[bool, int, str]:
    """Sorts the widest first."""
    return (ALL not in controller.watched, -len(controller.watched), controller.deployment.full_name)


def _fight(one: RunningCopy, other: RunningCopy, identity: Identity, snapshot: Snapshot) -> bool:
    """Raises `Unknown` if they do, unless something that could not be read keeps them apart."""
    return not (
        (identity.is_image and one.program and other.program and one.program != other.program)
        or one.is_sharded
        or other.is_sharded
        # One install may have several Deployments, such as a controller and its webhook.
        or (one.deployment.namespace == other.deployment.namespace and one.packages and one.packages == other.packages)
        or _are_peers(one, other)
        or _share_a_lock(one, other, snapshot)
    )


def _are_peers(one: RunningCopy, other: RunningCopy) -> bool:
    ours, theirs = one.peering, other.peering
    if not (ours and theirs and ours.name == theirs.name):
        return False
    if not (ours.configured or theirs.configured):
        raise Unknown("whether kopf's peering object named default exists, which would pause one of them")
    return True


def _share_a_lock(one: RunningCopy, other: RunningCopy, snapshot: Snapshot) -> bool:
    ours, theirs = one.lock, other.lock
    if ours is None or theirs is None:
        return False
    if ours.namespace == theirs.namespace:
        return ours.name == theirs.name or not (ours.name and theirs.name)
    # A lock namespace may be compiled in. Then the only Lease that either holds is somewhere else.
    held = indexed(snapshot, Lease, None, lambda each: [workload_of(host_of(each.record.holder))])
    held_in = {lease.namespace for each in (one, other) for lease in held[each.deployment.name]}
    if not held_in.isdisjoint({ours.namespace, theirs.namespace}):
        return False
    if not held_in.isdisjoint({"default", "kube-system"}):
        return True
    if gap := snapshot.gap(Lease, None):
        raise gap
    return False


def _fault(wide: RunningCopy, rivals: list[RunningCopy], identity: Identity, doubt: Unknown | None) -> Fault:
    theirs = {name for rival in rivals for name in rival.watched}
    where = _in_words(theirs if ALL in wide.watched else theirs & wide.watched)
    others = [rival.deployment for rival in rivals]
    listed = ", ".join(each.full_name for each in others)
    act = "may act" if doubt else "act"
    return Fault(
        OVERLAP,
        wide.deployment,
        f"{wide.deployment.full_name} and {listed} run the same operator, and both {act} on {where}.",
        [
            f"Both come from {'image' if identity.is_image else 'OLM package'} {identity.name}",
            *(f"{each.deployment} is ready and watches {_in_words(each.watched)}" for each in (wide, *rivals)),
            "It is not known whether they take turns" if doubt else "They share no leader lock, and neither is sharded",
        ],
        "Both watch every namespace. Uninstall one, or give each its own list of namespaces."
        if ALL in theirs
        else f"The local copy should take precedence. Take {where} out of the WATCH_NAMESPACE or the OperatorGroup "
        f"of {wide.deployment.full_name}, or else uninstall {listed}.",
        involves=others,
        unknown=doubt,
        blocks=others,
        next_steps=[kubectl.show(each) for each in (wide.deployment, *others)],
        cause=(identity, wide.deployment.namespace) if not identity.is_image else wide.deployment,
    )


def _in_words(namespaces: Collection[str]) -> str:
    return "all namespaces" if ALL in namespaces else ", ".join(sorted(namespaces))
