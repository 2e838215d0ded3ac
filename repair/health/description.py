"""One operator's chain in words, with its Events."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from repair.checks.check import CheckSettings
from repair.checks.extensions import failures
from repair.health import target
from repair.health.chain import links_of
from repair.health.link import Link, Missing
from repair.health.states import UNEXPLAINED, condition_line
from repair.health.target import Subject, Target
from repair.model.events import Event
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterCatalog, ClusterExtension
from repair.model.pods import ContainerStatus
from repair.model.report import Report, State, Verdict, run_error
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, Unknown
from repair.model.times import brief
from repair.model.words import counted, some
from repair.model.workloads import Deployment, Pod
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


_MARKS = {State.HEALTHY: Mark.OK, State.UNMANAGED: Mark.OK, State.STUCK: Mark.BROKEN, State.UNKNOWN: Mark.UNKNOWN}


@dataclass(frozen=True)
class DescribedLink:
    kind: str
    namespace: str | None
    #: None where the object is absent or unknown, and nothing names it.
    name: str | None
    mark: str
    summary: str
    details: list[str]


@dataclass(frozen=True)
class WarningEvent:
    time: datetime
    kind: str
    name: str
    reason: str
    count: int
    message: str


@dataclass(frozen=True)
class Description(Report):
    """The report, narrowed to one operator."""

    chain: list[DescribedLink] = field(default_factory=list)
    events: list[WarningEvent] = field(default_factory=list)


def describe(named: Target, report: Report, snapshot: Snapshot, settings: CheckSettings) -> Report:
    try:
        subject, why, status = named.find(snapshot) or _unmanaged(named, report, snapshot), "does not exist", 404
    except Unknown as gap:
        subject, why, status = None, f"cannot be read: {gap.reason}", None
    if subject is None:
        errors = [*report.errors, run_error(f"{named} {why}", "describe", named.namespace or None, status)]
        return Description(**vars(replace(target.narrowed(report, None, []), errors=errors)))
    links = links_of(target.installation(subject, snapshot), snapshot, settings, complete=True)
    # Evicted pods pile up. The last one says as much as all.
    ended = set([each.of for each in links if isinstance(each.of, Pod) and each.of.ended][:-1])
    links = list({each.of: each for each in links if each.of not in ended}.values())
    objects = [each.of for each in links if isinstance(each.of, Resource)]
    report = target.narrowed(report, target.operator_of(subject, report, snapshot), objects)
    chain = [
        DescribedLink(
            link.of.KIND.name, link.of.namespace or None, link.of.name or None, mark, first, list(filter(None, more))
        )
        for link, mark in zip(links, _marks(links, report), strict=True)
        for first, *more in [_words(link, snapshot)]
    ]
    return Description(**vars(report), chain=chain, events=_events(objects, snapshot))


def _unmanaged(named: Target, report: Report, snapshot: Snapshot) -> Subject | None:
    """`status` lists an operator that has no Subscription by the name of its CSV."""
    listed = (each for each in report.operators if (each.namespace, each.name) == (named.namespace, named.name))
    return next((target.subject_of(each, snapshot) for each in listed if each.name == each.csv), None)


def _marks(links: list[Link], report: Report) -> Iterator[Mark]:
    """A finding shows what an object's status does not show at this instant."""
    accused = {(each.kind, each.name) for each in report.findings if each.blocking and each.code != UNEXPLAINED.name}
    restarted = [each.of for each in links if isinstance(each.of, Pod) and each.of.restarts]
    # Between two crashes, a pod seems healthy.
    pod = max(restarted, key=lambda each: each.restarts, default=None)
    if pod and ("Deployment", pod.workload) in accused:
        accused.add((Pod.KIND.name, pod.name))
    accused |= {(InstallPlan.KIND.name, each.name) for each in report.plans if each.verdict == Verdict.FAILS}
    is_accused = [(each.of.KIND.name, each.of.name) in accused for each in links]
    broken = {each.of.KIND.name for each, it in zip(links, is_accused, strict=True) if it or each.state is State.STUCK}
    for link, has_finding in zip(links, is_accused, strict=True):
        causes = broken.intersection(_RESTS_ON.get(link.of.KIND.name, ()))
        if has_finding:
            # A finding about a catalog or a pod is on the object that has it.
            causes &= {CatalogSource.KIND.name, ClusterCatalog.KIND.name, Pod.KIND.name}
        if has_finding or link.state is State.STUCK:
            yield Mark.AFFECTED if causes else Mark.BROKEN
        else:
            yield Mark.WAITING if _is_unready(link.of) else _MARKS.get(link.state, Mark.WAITING)


def _is_unready(of: Resource | Missing) -> bool:
    """In a way that does not count against its operator."""
    return (isinstance(of, Pod) and not (of.ready or of.ended)) or (isinstance(of, ClusterCatalog) and not of.is_served)


def _words(link: Link, snapshot: Snapshot) -> list[str]:
    """A summary, and then details."""
    match each := link.of:
        case Missing():
            is_vouched_for = each.KIND is CatalogSource.KIND and link.state is State.HEALTHY
            absent = "does not exist" if each.name else "there is none"
            return [link.cause if link.gap else "healthy, says OLM" if is_vouched_for else absent]
        case Subscription():
            wants = f", wants {each.current_csv}" if each.current_csv not in ("", each.installed_csv) else ""
            words = [
                f"{each.state or 'no state'}, records {each.installed_csv or 'no CSV'}{wants}",
                f"Package {each.package}, channel {each.channel or '(default)'}, "
                f"{each.approval or 'Automatic'} approval",
                *(condition_line(*condition) for condition in each.conditions.items()),
            ]
        case CatalogSource():
            pods = catalog_pods(each, snapshot) if each.state != "READY" else []
            told = (f"Pod {pod.name}: {line}" for pod in pods for line in _words(Link(pod), snapshot) if line)
            words = [each.state or "never connected", each.message, *told]
        case OperatorGroup():
            words = [f"targets {each.watched}", link.cause]
        case InstallPlan():
            words = [f"{each.phase or 'no status'}, for {some(list(each.bundles), 3)}", each.error]
        case CSV() if each.phase != "Succeeded":
            words = [": ".join(filter(None, [each.phase or "new", each.reason])), each.message, *map(str, each.unmet)]
        case ClusterExtension():
            words = [
                f"{each.bundle or 'no bundle'} is installed in {each.install_namespace}",
                f"Wants {', '.join(filter(None, [each.package, *each.channels, each.wanted_version]))}",
                *(failures.seen(each) if link.cause else ()),
            ]
        case ClusterCatalog():
            words = [link.cause or "served", each.progressing.message if each.progressing and link.cause else ""]
        case Deployment():
            rollout = ", and its rollout is not done" if each.rolling_out else ""
            words = [f"{each.ready_pods} of {each.replicas} ready{rollout}", each.refusal]
        case Pod():
            facts = [each.reason or each.phase, "" if each.ended else "ready" if each.ready else "not ready"]
            facts += [counted(each.restarts, "restart"), f"on {each.node}" if each.node else ""]
            containers = (_container(it, snapshot.now) for it in each.containers if not it.done)
            words = [", ".join(filter(None, facts)), each.unschedulable, each.message, *containers]
        case _:
            words = ["Succeeded" if isinstance(each, CSV) else link.cause or "available"]
    words += [f"Not known: {link.cause}"] if link.gap else []
    return [f"terminating; {words[0]}", *words[1:]] if each.deleting else words


def _container(container: ContainerStatus, now: datetime) -> str:
    state, last = container.waiting or ("running" if container.running else "ended"), container.last_exit
    facts = [
        f"{state} ({container.message})" if container.message else state,
        container.restarts and counted(container.restarts, "restart"),
        last and f"last exit: {last}" + (f", {brief(now - last.finished)} ago" if last.finished else ""),
        container.memory_limit and f"memory limit {container.memory_limit}",
        *container.probes.values(),
    ]
    return f"{container.name}: {'; '.join(str(each) for each in facts if each)}"


def _events(objects: list[Resource], snapshot: Snapshot) -> list[WarningEvent]:
    down = [each for each in objects if isinstance(each, CatalogSource) and each.state != "READY"]
    objects = [*objects, *(pod for each in down for pod in catalog_pods(each, snapshot))]
    found = {event for each in objects for event in events_about(each, snapshot)}
    # Why a pod was never created is told of its ReplicaSet.
    found |= {
        each
        for deployment in objects
        if isinstance(deployment, Deployment)
        for each in snapshot.seen(Event, deployment.namespace, optional=True)
        if (each.about_kind, each.about_name.rpartition("-")[0]) == ("ReplicaSet", deployment.name)
    }
    warnings = sorted((each for each in found if each.warning), key=lambda each: (each.last, each.name))
    return [
        WarningEvent(each.last, each.about_kind, each.about_name, each.reason, each.count, each.message)
        for each in warnings[-_MOST_EVENTS:]
    ]
