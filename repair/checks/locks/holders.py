"""The pods behind a lock: the one that holds it, and those that wait for it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from repair.checks import symptoms
from repair.checks.check import Fault
from repair.model.locks import host_of
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import Pod, workload_of
from repair.olm.indexes import indexed

_HOSTNAME_LENGTH = 63
_LONGEST_HOLDER = 512
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_WORD = re.compile(r"[a-z0-9]+")
#: Kubernetes leaves the vowels out of what it generates, so that it is never a word.
_GENERATED = "[0-9bcdfghj-np-tv-xz]"
#: A CronJob names each Job after its time, in minutes since 1970. No ReplicaSet's hash has a 2 or a 3.
_OF_A_DEPLOYMENT = re.compile(rf"(.+)-(?![23][0-9]{{7}}-){_GENERATED}{{5,10}}-[a-z0-9]{{5}}")
_OF_A_DAEMON_SET = re.compile(rf"(.+)-{_GENERATED}{{5}}")
_PER_REVISION = ("pod-template-hash", "controller-revision-hash")


class Holder:
    """The holder of an election.

    It looks like `<pod>_<uuid>`, `<pod>`, `<namespace>/<pod>`, a pod's uid, a pod's name cut at 63 characters, a node's
    name for a pod on the host's network, or a machine outside the cluster. So finding no pod proves nothing by itself.
    """

    def __init__(self, identity: str, snapshot: Snapshot) -> None:
        self._identity, self._snapshot = identity, snapshot
        namespace, slash, _ = host_of(identity).partition("/")
        #: Empty unless it is written `namespace/pod`.
        self.namespace = namespace if slash and _NAME.fullmatch(namespace) else ""
        name = host_of(identity).removeprefix(f"{self.namespace}/")
        #: The name that its pod has, if it is a pod.
        self.name = name if _NAME.fullmatch(name) else ""
        generated = _OF_A_DEPLOYMENT.fullmatch(self.name)
        #: The Deployment that would have given a pod that name.
        self.deployment = generated[1] if generated else ""

    def is_pod(self, pod: Pod) -> bool:
        return bool(self.name) and self.name in (*_host_names(pod), pod.uid)

    def possible_pods(self, namespace: str) -> list[Pod]:
        """The pods there that any part of it names. Generous, since a match only ever prevents a write."""
        pods, text = (
            indexed(self._snapshot, Pod, namespace, _aliases, complete=True),
            self._identity[:_LONGEST_HOLDER].lower(),
        )
        words = list(_WORD.finditer(text))
        starts = [word.start() for word in words if not text.endswith("-", 0, word.start())]
        return [pod for start in starts for word in words for pod in pods[text[start : word.end()]]]

    def live_namesakes(self, namespace: str | None) -> list[Pod]:
        """Those that were seen. Only a name that may have been cut needs a list of all pods."""
        if len(self.name) in (_HOSTNAME_LENGTH - 1, _HOSTNAME_LENGTH):
            return alive(indexed(self._snapshot, Pod, namespace, _host_names)[self.name])
        return alive(self._snapshot.seen(Pod, namespace, self.name)) if self.name else []

    def require_all_namesakes(self, *namespaces: str | None) -> None:
        """Raises `Unknown` if `live_namesakes` may have missed a pod."""
        for namespace in namespaces:
            if self.name and (gap := self._snapshot.gap(Pod, namespace)):
                raise gap

    def replacement(self, namespace: str) -> Pod | None:
        """A running pod of the Deployment or DaemonSet that must have given it its name."""
        daemon_set = _OF_A_DAEMON_SET.fullmatch(self.name)
        if not (self.deployment or daemon_set):
            return None
        pods = indexed(self._snapshot, Pod, namespace, _workloads, complete=True)
        return next(iter(pods["Deployment", self.deployment] or pods["DaemonSet", daemon_set and daemon_set[1]]), None)


def alive(pods: Iterable[Pod]) -> list[Pod]:
    return [pod for pod in pods if not pod.ended]


def naming_waiters(fault: Fault, holder_name: str, holder: Pod | None, snapshot: Snapshot) -> Fault:
    """Adds the live pods of the holder's workload as blocked. The fault stands without them."""
    try:
        pods = indexed(snapshot, Pod, fault.on.namespace, _marks)
    except Unknown:
        # Any pod of the holder's workload may be waiting, so its operator must not pass for healthy.
        return replace(fault, explains=[symptoms.workload(fault.on.namespace, workload_of(holder_name))])
    marks = [holder.workload, _labels(holder)] if holder else [workload_of(holder_name)]
    found = {pod.name: pod for mark in (*marks, fault.on.name.removesuffix("-lock")) for pod in pods[mark]}
    waiting = [found[name] for name in sorted(found) if name != holder_name]
    return replace(fault, blocks=waiting, explains=[symptoms.workload(pod.namespace, pod.workload) for pod in waiting])


def _host_names(pod: Pod) -> tuple[str, str]:
    return (pod.name, pod.name[:_HOSTNAME_LENGTH].rstrip("-."))


def _aliases(pod: Pod) -> tuple[str, ...]:
    node = pod.node.partition(".")[0] if pod.host_network else ""
    return (*_host_names(pod), pod.uid, pod.hostname, node)


def _workloads(pod: Pod) -> Iterator[tuple[str, str | None]]:
    if pod.phase == "Running" and not pod.deleting:
        yield from ((ref.kind, ref.name) for ref in pod.owners if ref.kind == "DaemonSet")
        # The pods of a Job are named in the same way, and one of them does not replace another.
        if (generated := _OF_A_DEPLOYMENT.fullmatch(pod.name)) and all(ref.kind == "ReplicaSet" for ref in pod.owners):
            yield "Deployment", generated[1]


def _marks(pod: Pod) -> tuple[str, ...]:
    """What a live pod has in common with the others of its workload."""
    return () if pod.ended or pod.deleting else (pod.workload, pod.name.rpartition("-")[0], _labels(pod))


def _labels(pod: Pod) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(pod.labels.items()) if key not in _PER_REVISION)
