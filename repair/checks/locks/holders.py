"""The pods behind a lock's holder.

A holder looks like `<pod>_<uuid>`, `<pod>`, `<namespace>/<pod>`, a pod's uid, a pod's name cut at 63 characters, a
node's name for a pod on the host's network, or a machine outside the cluster. So finding no pod proves nothing by
itself.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from repair.model.locks import host_of
from repair.model.snapshot import Snapshot
from repair.model.workloads import Pod

_HOSTNAME_LENGTH = 63
_LONGEST_HOLDER = 512
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_WORD = re.compile(r"[a-z0-9]+")
_RANDOM_PART = re.compile(r"[a-z0-9]{5}")
#: Kubernetes leaves the vowels out of what it generates, so that it is never a word.
_GENERATED = re.compile(r"[0-9bcdfghj-np-tv-xz]{5,10}")

#: Pods, by something that they are looked up by.
Index = Mapping[str, Sequence[Pod]]


def index(
    snapshot: Snapshot, namespace: str | None, keys: Callable[[Pod], Iterable[str]], complete: bool = True
) -> Index:
    """Built once, since comparing each lock with each pod takes too long in a large namespace."""

    def build() -> Index:
        found = defaultdict(list)
        for pod in snapshot.list(Pod, namespace) if complete else snapshot.seen(Pod, namespace):
            for key in set(keys(pod)) - {""}:
                found[key].append(pod)
        return dict(found)

    return snapshot.derived(build, keys, namespace, complete)


def home(holder: str) -> str:
    """The namespace of a holder that is written `namespace/pod`."""
    namespace, slash, _ = host_of(holder).partition("/")
    return namespace if slash and _NAME.fullmatch(namespace) else ""


def pod_name(holder: str) -> str:
    """The name that its pod has, if it is a pod."""
    name = host_of(holder).removeprefix(f"{home(holder)}/")
    return name if _NAME.fullmatch(name) else ""


def is_pod(holder: str, pod: Pod) -> bool:
    """Whether the holder is this very pod."""
    return pod_name(holder) in {*_host_names(pod), pod.uid} - {""} and home(holder) in ("", pod.namespace)


def possible(holder: str, namespace: str, snapshot: Snapshot) -> list[Pod]:
    """The namespace's pods that any part of the holder names. Generous, since a match only ever prevents a write."""
    pods, text = index(snapshot, namespace, _aliases), holder[:_LONGEST_HOLDER].lower()
    words = list(_WORD.finditer(text))
    starts = [word.start() for word in words if not text.endswith("-", 0, word.start())]
    return [pod for start in starts for word in words for pod in pods.get(text[start : word.end()], ())]


def named_anywhere(holder: str, snapshot: Snapshot, namespaces: Iterable[str | None]) -> list[Pod]:
    """The pods of the holder's name that were seen. Only a name that may have been cut needs a list of all pods."""
    name = pod_name(holder)
    if not name:
        return []
    if len(name) in (_HOSTNAME_LENGTH - 1, _HOSTNAME_LENGTH):
        return [pod for each in namespaces for pod in index(snapshot, each, _host_names, complete=False).get(name, ())]
    return [pod for each in namespaces for pod in snapshot.seen(Pod, each, name)]


def require_whole_search(holder: str, snapshot: Snapshot, namespaces: Iterable[str | None]) -> None:
    """Raises `Unknown` if `named_anywhere` may have missed a pod."""
    for namespace in namespaces if pod_name(holder) else ():
        if gap := snapshot.gap(Pod, namespace):
            raise gap


def replacement(holder: str, namespace: str, snapshot: Snapshot) -> Pod | None:
    """A running pod of the Deployment or DaemonSet that must have given the holder its name."""
    prefix, _, random_part = pod_name(holder).rpartition("-")
    deployment, _, revision = prefix.rpartition("-")
    if not _RANDOM_PART.fullmatch(random_part):
        return None
    pods = index(snapshot, namespace, _workloads)
    of_deployment = pods.get(f"Deployment/{deployment}", ()) if _GENERATED.fullmatch(revision) else ()
    of_daemon_set = pods.get(f"DaemonSet/{prefix}", ()) if _GENERATED.fullmatch(random_part) else ()
    return next(iter(of_deployment or of_daemon_set), None)


def alive(pods: Iterable[Pod]) -> Pod | None:
    return next((pod for pod in pods if not pod.ended), None)


def _host_names(pod: Pod) -> tuple[str, str]:
    return (pod.name, pod.name[:_HOSTNAME_LENGTH].rstrip("-."))


def _aliases(pod: Pod) -> tuple[str, ...]:
    node = pod.node.partition(".")[0] if pod.host_network else ""
    return (*_host_names(pod), pod.uid, pod.hostname, node)


def _workloads(pod: Pod) -> list[str]:
    if pod.phase != "Running" or pod.deleting:
        return []
    prefix = pod.name.rpartition("-")[0]
    deployment, _, revision = prefix.rpartition("-")
    found = [f"DaemonSet/{ref.name}" for ref in pod.owners if ref.kind == "DaemonSet"]
    # The pods of a Job are named in the same way, and one of them does not replace another.
    if _GENERATED.fullmatch(revision) and all(ref.kind == "ReplicaSet" for ref in pod.owners):
        found.append(f"Deployment/{deployment}")
    return found
