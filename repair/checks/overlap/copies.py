"""Two copies of one operator that both lead, and both act on a namespace."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.overlap import controllers
from repair.checks.overlap.controllers import Controller, Watched
from repair.model import kubectl
from repair.model.locks import ConfigMap, Lease, host_of
from repair.model.olm import GROUP, OWNER
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Container, Deployment, workload_of
from repair.olm.controllers import serves_another_cluster

OVERLAP = Code(
    "operator-overlap",
    "Two copies of one operator act on the same namespace",
    symptom='Objects flip between two states or restart in a loop, and both operators log "the object has been '
    'modified; please apply your changes to the latest version".',
    cause="A global and a namespace-local copy hold their locks in different namespaces, so both lead. OLM prevents "
    "this only when it installed both.",
    remedy="Let the local copy take precedence: take the contested namespaces out of the wider copy's "
    "WATCH_NAMESPACE or OperatorGroup. If the local copy is not needed, uninstall it. A Warning Event is put on "
    "both, and nothing is scaled down.",
    reads=may("list", Deployment, CSV, Lease) + may("get", ConfigMap),
    warns=True,
)

#: This many of the widest copies are compared with all others. Each of the rest is compared with the next as many.
_MOST_COMPARED = 20

#: The controllers that are the same operator, by what makes them so.
_Groups = dict[str, list[Controller]]


class _Copy(NamedTuple):
    controller: Controller
    watched: Watched

    @property
    def deployment(self) -> Deployment:
        return self.controller.deployment

    @property
    def rank(self) -> tuple[bool, int, str]:
        """Sorts the widest first."""
        return (bool(self.watched), -len(self.watched), self.deployment.full_name)


def examine(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    container = _candidate(deployment)
    if container is None:
        return None
    controller = Controller(deployment, container, snapshot)
    fault = _as_the_wider(controller, _groups(settings.scope.lists, snapshot), snapshot)
    if (
        fault
        or not settings.scope.namespaces
        or not controller.looks_like_an_operator()
        or controller.watched() is None
    ):
        return fault
    # The global copy is the one that a tenant suffers from, and it runs outside --namespace.
    everywhere = _groups((None,), snapshot)
    peers = [each for key in _identities(deployment, container, snapshot) for each in everywhere.get(key, ())]
    for peer in peers:
        if not settings.scope.sees(peer.deployment.namespace):
            fault = _as_the_wider(peer, everywhere, snapshot)
            if fault and deployment in fault.involves:
                return fault
    return None


def _as_the_wider(controller: Controller, groups: _Groups, snapshot: Snapshot) -> Fault | None:
    identities = _identities(controller.deployment, controller.container, snapshot)
    identities = [each for each in identities if len(groups.get(each, ())) > 1]
    watched = controller.watched() if identities else None
    if watched is None:
        return None
    wide = _Copy(controller, watched)
    certain: dict[str, _Copy] = {}
    possible: dict[str, _Copy] = {}
    doubt = None
    for identity in identities:
        for other in _narrower(wide, groups[identity], snapshot):
            try:
                if _fight(wide.controller, other.controller, identity, snapshot):
                    certain[other.deployment.full_name] = other
            except Unknown as gap:
                possible[other.deployment.full_name], doubt = other, gap
    rivals = [each for _, each in sorted((certain or possible).items())]
    return _fault(wide, rivals, identities[0], None if certain else doubt) if rivals else None


def _candidate(deployment: Deployment) -> Container | None:
    if not deployment.ready or deployment.deleting or not any(map(controllers.may_have_scope, deployment.containers)):
        return None
    # The namespaces that a hosted cluster's controllers watch are that cluster's.
    if serves_another_cluster(deployment):
        return None
    container = controllers.controller_of(deployment)
    return container if container and controllers.may_have_scope(container) else None


def _identities(deployment: Deployment, container: Container, snapshot: Snapshot) -> list[str]:
    repository = controllers.identifying_repository(container)
    try:
        packages = [f"OLM package {name}" for name in sorted(_packages(deployment, snapshot))]
    except Unknown:
        packages = []  # The image may still show that it is the same operator.
    return packages + ([f"image {repository}"] if repository else [])


def _packages(deployment: Deployment, snapshot: Snapshot) -> frozenset[str]:
    prefix, suffix = f"{GROUP}/", f".{deployment.namespace}"
    labelled = [key for key in deployment.labels if key.startswith(prefix) and key.endswith(suffix)]
    found = deployment.packages or frozenset(key.removeprefix(prefix).removesuffix(suffix) for key in labelled)
    if found or OWNER not in deployment.labels:
        return found
    csv = snapshot.get(CSV, deployment.namespace, deployment.labels[OWNER])
    return csv.bundle.packages if csv else found


def _groups(namespaces: tuple[str | None, ...], snapshot: Snapshot) -> _Groups:
    return snapshot.derived(lambda: _by_identity(namespaces, snapshot), namespaces)


def _by_identity(namespaces: tuple[str | None, ...], snapshot: Snapshot) -> _Groups:
    groups = defaultdict(list)
    for deployment in [each for namespace in namespaces for each in snapshot.seen(Deployment, namespace)]:
        if container := _candidate(deployment):
            for identity in _identities(deployment, container, snapshot):
                groups[identity].append(Controller(deployment, container, snapshot))
    # An application in every namespace is not worth a read of each one's `envFrom`.
    return {key: group for key, group in groups.items() if any(each.looks_like_an_operator() for each in group)}


def _narrower(wide: _Copy, group: list[Controller], snapshot: Snapshot) -> Iterator[_Copy]:
    """The copies that watch a namespace of this one's, and come after it in rank."""
    rank = attrgetter("rank")

    def by_namespace() -> dict[str | None, list[_Copy]]:
        copies = []
        for controller in group:
            try:
                if (watched := controller.watched()) is not None:
                    copies.append(_Copy(controller, watched))
            except Unknown:
                continue  # It is listed as unchecked when it is the subject.
        index = defaultdict(list)
        for copy in sorted(copies, key=rank):
            for namespace in (None, *copy.watched):
                index[namespace].append(copy)
        return index

    index = snapshot.derived(by_namespace, id(group))
    for namespace in wide.watched or [None]:
        watchers = index.get(namespace, [])
        after = bisect_right(watchers, wide.rank, key=rank)
        yield from watchers[after : after + _MOST_COMPARED if after > _MOST_COMPARED else None]


def _fight(one: Controller, other: Controller, identity: str, snapshot: Snapshot) -> bool:
    """Raises `Unknown` if they do, unless something that could not be read keeps them apart."""
    if identity.startswith("image "):
        programs = controllers.program(one.container), controllers.program(other.container)
        if all(programs) and programs[0] != programs[1]:
            return False
    if one.is_sharded or other.is_sharded or _are_one_install(one.deployment, other.deployment, snapshot):
        return False
    return not (_are_peers(one, other) or _share_a_lock(one, other, snapshot))


def _are_one_install(ours: Deployment, theirs: Deployment, snapshot: Snapshot) -> bool:
    """One install may have several Deployments, such as a controller and its webhook."""
    packages = _packages(ours, snapshot) if ours.namespace == theirs.namespace else None
    return bool(packages) and packages == _packages(theirs, snapshot)


def _are_peers(one: Controller, other: Controller) -> bool:
    ours, theirs = one.peering, other.peering
    if not (ours and theirs and ours.name == theirs.name):
        return False
    if not (ours.configured or theirs.configured):
        raise Unknown("whether kopf's peering object named default exists, which would pause one of them")
    return True


def _share_a_lock(one: Controller, other: Controller, snapshot: Snapshot) -> bool:
    ours, theirs = one.lock, other.lock
    if ours is None or theirs is None:
        return False
    if ours.namespace == theirs.namespace:
        return ours.name == theirs.name or not (ours.name and theirs.name)
    # A lock namespace may be compiled in. Then the only Lease that either holds is somewhere else.
    held = snapshot.derived(lambda: _held(snapshot))
    held_in = held.get(one.deployment.name, set()) | held.get(other.deployment.name, set())
    if not held_in.isdisjoint({ours.namespace, theirs.namespace}):
        return False
    if not held_in.isdisjoint({"default", "kube-system"}):
        return True
    if gap := snapshot.gap(Lease, None):
        raise gap
    return False


def _held(snapshot: Snapshot) -> dict[str, set[str]]:
    held = defaultdict(set)
    for lease in snapshot.seen(Lease):
        if lease.record:
            held[workload_of(host_of(lease.record.holder))].add(lease.namespace)
    return dict(held)


def _fault(wide: _Copy, rivals: list[_Copy], identity: str, doubt: Unknown | None) -> Fault:
    contested: set[str] = set()
    for rival in rivals:
        contested |= rival.watched & wide.watched if wide.watched else rival.watched
    where = "all namespaces" if any(not rival.watched for rival in rivals) else ", ".join(sorted(contested))
    others = [rival.deployment for rival in rivals]
    listed = ", ".join(each.full_name for each in others)
    act = "may act" if doubt else "act"
    return Fault(
        OVERLAP,
        wide.deployment,
        f"{wide.deployment.full_name} and {listed} run the same operator, and both {act} on {where}.",
        [
            f"Both come from {identity}",
            *(
                f"{each.deployment} is ready and watches {', '.join(sorted(each.watched)) or 'all namespaces'}"
                for each in (wide, *rivals)
            ),
            "It is not known whether they take turns" if doubt else "They share no leader lock, and neither is sharded",
        ],
        "Both watch every namespace. Uninstall one, or give each its own list of namespaces."
        if where == "all namespaces"
        else f"The local copy should take precedence. Take {where} out of the WATCH_NAMESPACE or the OperatorGroup "
        f"of {wide.deployment.full_name}, or else uninstall {listed}.",
        involves=others,
        unknown=doubt,
        blocks=others,
        next_steps=[kubectl.show(each) for each in (wide.deployment, *others)],
        cause=(identity, wide.deployment.namespace) if identity.startswith("OLM") else wide.deployment,
    )


CHECKS = (Check((OVERLAP,), (Deployment,), examine),)
