"""The pods of a Deployment, a catalog or a Job, and the Events about an object."""

from collections.abc import Hashable, Iterable, Sequence

from repair.model.events import Event
from repair.model.olm.catalogs import CatalogSource
from repair.model.pods import ContainerStatus
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO
from repair.model.workloads import Deployment, Job, Pod
from repair.olm.indexes import indexed

CATALOG_LABEL = "olm.catalogSource"


def pods_of(deployment: Deployment, snapshot: Snapshot) -> list[Pod]:
    """The oldest first, without those that are being deleted."""
    namespace, wanted = deployment.namespace, deployment.pod_labels.items()
    if not deployment.complete:
        snapshot.require(Pod, namespace)
    elif snapshot.live and wanted:
        # A scan fetches these lookups together, so that a healthy operator costs no request of its own.
        selected = snapshot.list(Pod, namespace, labels=deployment.pod_labels)
        return _in_order(pod for pod in selected if pod.workload == deployment.name or not pod.replica_set)
    # Files without pods are judged by their Deployments.
    pods = indexed(snapshot, Pod, namespace, _keys, optional=not snapshot.live)
    labelled = min((pods.get(label, []) for label in wanted), key=len, default=[])
    return _in_order({*pods.get(deployment.name, ()), *(pod for pod in labelled if wanted <= pod.labels.items())})


def leaving_pods(deployment: Deployment, snapshot: Snapshot) -> list[Pod]:
    return [pod for pod in indexed(snapshot, Pod, deployment.namespace, _keys).get(deployment.name, ()) if pod.deleting]


def _keys(pod: Pod) -> list[Hashable]:
    """Its workload and labels. Operators often share labels, so a pod that has a ReplicaSet is told by that alone."""
    return [pod.workload, *(() if pod.replica_set else pod.labels.items())]


def catalog_pods(catalog: CatalogSource, snapshot: Snapshot) -> list[Pod]:
    """Those that can be seen, the oldest first. A pod that only polls for a new image has the label empty."""
    return _in_order(snapshot.seen(Pod, catalog.namespace, labels={CATALOG_LABEL: catalog.name}, optional=True))


def job_pods(job: Job, snapshot: Snapshot) -> list[Pod]:
    """Those that can be seen, the oldest first."""
    owned = indexed(
        snapshot, Pod, job.namespace, lambda pod: [(ref.name, ref.uid) for ref in pod.owners], optional=True
    )
    return _in_order(owned[job.name, job.uid])


def _in_order(pods: Iterable[Pod]) -> list[Pod]:
    return sorted((pod for pod in pods if not pod.deleting), key=lambda pod: (pod.created or LONG_AGO, pod.name))


def events_about(subject: Resource, snapshot: Snapshot, view: type[Event] = Event) -> Sequence[Event]:
    """Those that can be seen, in order of time. Not those about an earlier object of the same name."""
    # Kubernetes puts the Events of a cluster-scoped object there.
    namespace = subject.namespace or "default"
    events = indexed(snapshot, view, namespace, lambda each: [(each.about_kind, each.about_name)], optional=True)
    named = sorted(events[subject.KIND.name, subject.name], key=lambda each: each.last)
    return [each for each in named if not (each.about_uid and subject.uid) or each.about_uid == subject.uid]


def container_events(
    pod: Pod, container: ContainerStatus, snapshot: Snapshot, view: type[Event] = Event
) -> list[Event]:
    return [each for each in events_about(pod, snapshot, view) if each.container in ("", container.name)]
