"""One operator's objects, in the order in which an install needs them, and where that chain is broken."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from repair.checks.installs.plans_without_status import unrecorded_plans
from repair.checks.pods import POD_FAILING
from repair.health import target
from repair.health.pods import operator_deployments, operator_pods
from repair.health.target import Subject, Target
from repair.health.unexplained import UNEXPLAINED
from repair.model.events import Event
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.pods import ContainerStatus
from repair.model.report import Error, Operator, Report, State, Verdict
from repair.model.resource import Condition, Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import brief
from repair.model.words import counted, some
from repair.model.workloads import Deployment, Pod
from repair.olm.deployments import deployments_of
from repair.olm.pods import catalog_pods, events_about

_MOST_EVENTS = 8
#: The trouble of these kinds may only follow from that of those.
_RESTS_ON = {
    "Subscription": ("CatalogSource", "OperatorGroup", "InstallPlan", "ClusterServiceVersion"),
    "ClusterExtension": ("ClusterCatalog", "Deployment", "Pod"),
    "ClusterServiceVersion": ("Deployment", "Pod"),
    "Deployment": ("Pod",),
}


class Mark(StrEnum):
    OK = "ok"
    WAITING = "waiting"
    BROKEN = "broken"
    #: By another link that is broken.
    AFFECTED = "affected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Link:
    kind: str
    namespace: str | None
    #: None where the object is absent or unknown, and nothing names it.
    name: str | None
    mark: str
    summary: str
    details: list[str] = field(default_factory=list)
    resource: Resource | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Happening:
    """A Warning Event."""

    time: datetime
    kind: str
    name: str
    reason: str
    count: int
    message: str


@dataclass(frozen=True)
class Story(Report):
    """The report, narrowed to one operator."""

    chain: list[Link] = field(default_factory=list)
    events: list[Happening] = field(default_factory=list)


def story(named: Target, report: Report, snapshot: Snapshot) -> Report:
    try:
        subject, why, status = named.find(snapshot) or _unmanaged(named, report, snapshot), "does not exist", 404
    except Unknown as gap:
        subject, why, status = None, f"cannot be read: {gap.reason}", 0
    if subject is None:
        error = Error("run", "describe", named.namespace or None, status or None, f"{named} {why}")
        return Story(**vars(replace(target.narrowed(report, None, []), errors=[*report.errors, error])))
    chain = [each for view, links in _parts(subject, snapshot) for each in _or_unknown(view, links)]
    objects = [each.resource for each in chain if each.resource]
    operator = target.operator_of(subject, report.operators)
    report = target.narrowed(report, operator, objects)
    return Story(**vars(report), chain=_marked(chain, report, operator), events=_events(objects, snapshot))


def _unmanaged(named: Target, report: Report, snapshot: Snapshot) -> Subject | None:
    """`status` lists an operator that has no Subscription by the name of its CSV."""
    listed = (each for each in report.operators if (each.namespace, each.name) == (named.namespace, named.name))
    return next((target.subject_of(each, snapshot) for each in listed if each.name == each.csv), None)


def _parts(subject: Subject, snapshot: Snapshot) -> Iterator[tuple[type[Resource], Iterable[Link]]]:
    if isinstance(subject, ClusterExtension):
        yield ClusterExtension, [_extension(subject)]
        yield ClusterCatalog, _cluster_catalogs(snapshot)
    elif isinstance(subject, CSV):
        yield OperatorGroup, _groups(subject, snapshot)
        yield CSV, _csvs(subject, "", snapshot)
    else:
        yield Subscription, [_subscription(subject)]
        yield CatalogSource, _catalog(subject, snapshot)
        yield OperatorGroup, _groups(subject, snapshot)
        yield InstallPlan, _plans(subject, snapshot)
        yield CSV, _csvs(subject, subject.installed_csv, snapshot)
    yield Deployment, _workloads(subject, snapshot)


def _or_unknown(view: type[Resource], links: Iterable[Link]) -> Iterator[Link]:
    try:
        yield from links
    except Unknown as gap:
        yield Link((gap.kind or view.KIND).name, None, None, Mark.UNKNOWN, gap.reason)


def _link(each: Resource, sound: bool, summary: str, *details: str) -> Link:
    mark, summary = (Mark.BROKEN, f"being deleted; {summary}") if each.deleting else (_mark(sound), summary)
    return Link(each.KIND.name, each.namespace or None, each.name, mark, summary, list(filter(None, details)), each)


def _mark(sound: bool) -> Mark:
    return Mark.OK if sound else Mark.BROKEN


def _absent(view: type[Resource], namespace: str, name: str, mark: Mark = Mark.BROKEN) -> Link:
    summary = "does not exist" if name else "there is none"
    return Link(view.KIND.name, namespace or None, name or None, mark, summary)


def _said(name: str, condition: Condition) -> str:
    return ": ".join(filter(None, [name if condition.true else f"not {name}", condition.reason, condition.message]))


def _subscription(sub: Subscription) -> Link:
    wanted = f"Package {sub.package}, channel {sub.channel or '(default)'}, {sub.approval or 'Automatic'} approval"
    target_csv = f", wants {sub.current_csv}" if sub.current_csv not in ("", sub.installed_csv) else ""
    summary = f"{sub.state or 'no state'}, records {sub.installed_csv or 'no CSV'}{target_csv}"
    conditions = (_said(*each) for each in sub.conditions.items())
    return _link(sub, bool(sub.recorded) and not sub.resolution_failed, summary, wanted, *conditions)


def _catalog(sub: Subscription, snapshot: Snapshot) -> Iterator[Link]:
    catalog = snapshot.get(CatalogSource, sub.source_namespace, sub.source)
    if catalog is None:
        yield _absent(CatalogSource, sub.source_namespace, sub.source)
        return
    ready = catalog.state == "READY"
    pods = [] if ready else [_pod(each, snapshot.now) for each in catalog_pods(catalog, snapshot)]
    told = (line for pod in pods for line in (f"Pod {pod.name}: {pod.summary}", *pod.details))
    yield _link(catalog, ready, catalog.state or "never connected", catalog.message, *told)


def _groups(subject: Subject, snapshot: Snapshot) -> Iterator[Link]:
    groups = snapshot.list(OperatorGroup, subject.namespace)
    others = f", and is one of {len(groups)}" if len(groups) > 1 else ""
    yield from [_link(each, not others, f"targets {each.watched}{others}") for each in groups] or [
        _absent(OperatorGroup, subject.namespace, "")
    ]


def _plans(sub: Subscription, snapshot: Snapshot) -> Iterator[Link]:
    if plan := target.plan(sub, snapshot) or next(iter(unrecorded_plans(sub, snapshot)), None):
        link = _link(
            plan, not plan.error, f"{plan.phase or 'no status'}, for {some(list(plan.bundles), 3)}", plan.error
        )
        yield replace(link, mark=Mark.WAITING) if plan.under_way and link.mark == Mark.OK else link
    else:
        # OLM deletes old plans, and an operator that is up to date needs none.
        mark = Mark.WAITING if not sub.recorded else _mark(sub.state != "UpgradePending")
        yield _absent(InstallPlan, sub.namespace, sub.plan, mark)


def _csvs(subject: Subject, recorded: str, snapshot: Snapshot) -> Iterator[Link]:
    csvs = _own_csvs(subject, snapshot)
    for csv in csvs:
        told = [csv.message, *map(str, csv.unmet)] if csv.phase != "Succeeded" else []
        reason = f" ({csv.reason})" if told and csv.reason else ""
        # One that is being replaced only waits for its successor.
        link = _link(csv, csv.phase in ("Succeeded", "Replacing"), f"{csv.phase or 'new'}{reason}", *told)
        yield replace(link, mark=Mark.WAITING) if csv.phase == "Replacing" and link.mark == Mark.OK else link
    if not csvs:
        snapshot.require(CSV, subject.namespace)
        yield _absent(CSV, subject.namespace, recorded, Mark.BROKEN if recorded else Mark.WAITING)


def _own_csvs(subject: Subject, snapshot: Snapshot) -> list[CSV]:
    parts = target.installation(subject, snapshot).parts
    return [each for each in (subject, *parts) if isinstance(each, CSV)]


def _extension(extension: ClusterExtension) -> Link:
    wanted = [extension.package, *extension.channels, extension.wanted_version]
    shown = {"Progressing": extension.failure, "Installed": None if extension.is_installed else extension.installed}
    sound = extension.is_installed and extension.is_current("Progressing") and not extension.failure
    return _link(
        extension,
        sound,
        f"{extension.bundle or 'no bundle'} is installed in {extension.install_namespace}",
        f"Wants {', '.join(filter(None, wanted))}",
        "" if extension.is_current("Progressing") else "The controller has not answered its current spec",
        *(_said(name, each) for name, each in shown.items() if each),
    )


def _cluster_catalogs(snapshot: Snapshot) -> Iterator[Link]:
    """An extension does not say which one it came from."""
    for each in snapshot.list(ClusterCatalog):
        if not each.disabled:
            why = each.progressing.message if each.progressing and not each.is_served else ""
            yield _link(each, each.is_served, "served" if each.is_served else "not served", why)


def _workloads(subject: Subject, snapshot: Snapshot) -> Iterator[Link]:
    # OLM makes none until the CSV's requirements are met.
    for csv in (each for each in _own_csvs(subject, snapshot) if each.phase in ("Succeeded", "Installing")):
        yield from (_absent(Deployment, csv.namespace, each) for each in deployments_of(csv, snapshot).missing)
    installation = target.installation(subject, snapshot)
    for each in operator_deployments(installation, snapshot):
        rollout = ", and its rollout is not done" if each.rolling_out else ""
        yield _link(each, each.complete, f"{each.ready_pods} of {each.replicas} ready{rollout}", each.refusal)
    for pods in operator_pods(installation, snapshot).values():
        # Evicted pods pile up. The last one says as much as all.
        ended = [each for each in pods if each.ended][:-1]
        yield from (_pod(each, snapshot.now) for each in pods if each not in ended)


def _pod(pod: Pod, now: datetime) -> Link:
    facts = [pod.reason or pod.phase, "" if pod.ended else "ready" if pod.ready else "not ready"]
    facts += [counted(pod.restarts, "restart"), f"on {pod.node}" if pod.node else ""]
    containers = (_container(each, now) for each in pod.containers if not each.done)
    summary = ", ".join(filter(None, facts))
    return _link(pod, pod.ready or pod.ended, summary, pod.unschedulable, pod.message, *containers)


def _container(container: ContainerStatus, now: datetime) -> str:
    state = container.waiting or ("running" if container.running else "ended")
    facts = [f"{state} ({container.message})" if container.message else state]
    if container.restarts:
        facts.append(counted(container.restarts, "restart"))
    if last := container.last_exit:
        when = f", {brief(now - last.finished)} ago" if last.finished else ""
        facts.append(f"last exit: {last}{when}")
    if container.memory_limit:
        facts.append(f"memory limit {container.memory_limit}")
    return f"{container.name}: {'; '.join([*facts, *map(str, container.probes)])}"


def _marked(chain: list[Link], report: Report, operator: Operator | None) -> list[Link]:
    """An object's own status shows only this instant, so the findings and the operator's state have the last word."""
    blocking = [each for each in report.findings if each.blocking]
    accused = {(each.kind, each.name) for each in blocking if each.code != UNEXPLAINED.name}
    pods = [each.resource for each in chain if isinstance(each.resource, Pod) and each.resource.restarts]
    if pods and any(each.code == POD_FAILING.name for each in blocking):
        # Between two crashes, it looks well.
        accused.add((Pod.KIND.name, max(pods, key=lambda each: each.restarts).name))
    accused |= {(InstallPlan.KIND.name, each.name) for each in report.plans if each.verdict == Verdict.FAILS}
    in_trouble = bool(blocking) or operator is None or operator.state in (State.STUCK, State.UNKNOWN)
    broken = [each for each in chain if (each.kind, each.name) in accused or (in_trouble and each.mark == Mark.BROKEN)]
    kinds = {each.kind for each in broken}

    def mark(link: Link) -> str:
        if link not in broken:
            return Mark.WAITING if link.mark == Mark.BROKEN else link.mark
        causes = kinds.intersection(_RESTS_ON.get(link.kind, ()))
        if (link.kind, link.name) in accused:
            # A finding about a catalog or a pod is on the object that has it.
            causes &= {CatalogSource.KIND.name, ClusterCatalog.KIND.name, Pod.KIND.name}
        return Mark.AFFECTED if causes else Mark.BROKEN

    return [replace(each, mark=mark(each)) for each in chain]


def _events(objects: list[Resource], snapshot: Snapshot) -> list[Happening]:
    down = [each for each in objects if isinstance(each, CatalogSource) and each.state != "READY"]
    objects = [*objects, *(pod for each in down for pod in catalog_pods(each, snapshot))]
    found = {event for each in objects for event in events_about(each, snapshot)}
    # Why a pod was never created is told of its ReplicaSet.
    for deployment in (each for each in objects if isinstance(each, Deployment)):
        near = snapshot.seen(Event, deployment.namespace, optional=True)
        found.update(
            each
            for each in near
            if (each.about_kind, each.about_name.rpartition("-")[0]) == ("ReplicaSet", deployment.name)
        )
    warnings = sorted((each for each in found if each.warning), key=lambda each: (each.last, each.name))
    return [
        Happening(each.last, each.about_kind, each.about_name, each.reason, each.count, each.message)
        for each in warnings[-_MOST_EVENTS:]
    ]
