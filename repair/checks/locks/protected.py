"""What only looks like an election, and is never touched or reported."""

import re
from fnmatch import translate
from functools import cache
from typing import NamedTuple

from repair.checks.check import CheckSettings, may
from repair.model.locks import Lease, Lock
from repair.model.olm.subscription import Subscription
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot

PLATFORM_READS = may("list", Subscription, ClusterExtension)


class Protected(NamedTuple):
    who: str
    reason: str
    #: Globs of `namespace/name`.
    names: tuple[str, ...] = ()
    #: Globs of `key=value`, for labels and annotations.
    marks: tuple[str, ...] = ()
    #: Globs of an owner's `apiVersion/kind`.
    owners: tuple[str, ...] = ()


_CONTROL_PLANE = ("kube-*", "*controller-manager*", "*scheduler*", "k3s*", "rke2*", "eks-*", "cp-*", "gke-*", "aks-*")

PROTECTED = (
    Protected("Nodes", "Heartbeats and maintenance locks.", ("kube-node-lease/*",), owners=("v1/Node",)),
    Protected(
        "API servers",
        "Identity leases, which the API server collects itself.",
        ("kube-system/apiserver-*",),
        ("apiserver.kubernetes.io/identity=*", "k8s.io/component=kube-apiserver"),
    ),
    Protected(
        "The control plane",
        "Its holders run outside the cluster, where no pod shows them.",
        (*(f"kube-system/{name}" for name in _CONTROL_PLANE), "openshift-kube-*/*", "openshift-etcd/*"),
    ),
    Protected("Terraform", "A state lock, held until the apply ends.", ("*/lock-tfstate-*",), ("tfstate=true",)),
    Protected(
        "Patroni",
        "It decides which PostgreSQL server takes writes.",
        ("*/*patroni*",),
        ("application=patroni", "application=spilo", "*/patroni=*", "optime=*", "initialize=*"),
    ),
    Protected(
        "Flink",
        "Its locks point to the checkpoints that a job recovers from.",
        ("*/*-cluster-config-map", *(f"*/*-{role}-leader" for role in ("restserver", "dispatcher", "*manager"))),
        ("type=flink-native-kubernetes", "configmap-type=high-availability"),
    ),
    Protected(
        "Longhorn",
        "An expired lease starts the failover of a volume.",
        ("longhorn-system/*", "*/longhorn-*"),
        ("longhorn.io/*",),
        ("longhorn.io/*",),
    ),
    Protected("medik8s", "It keeps two remediations off one node.", ("medik8s-leases/*",), owners=("*medik8s.io/*",)),
    Protected(
        "Open Cluster Management",
        "Heartbeats. A write would make a dead cluster look alive.",
        ("*/managed-cluster-lease", "*/cluster-lease-*", "open-cluster-management-agent*/*"),
        ("open-cluster-management.io/cluster-name=*",),
    ),
    Protected("kube-vip", "The holder answers for a virtual IP address.", ("*/plndr-*", "*/kubevip-*", "*/kube-vip*")),
    Protected("Cilium", "The holder announces a Service's address.", ("*/cilium-*",)),
    Protected("Knative", "Leases shard its work into buckets.", ("knative-*/*", "*/*.[0-9][0-9]-of-[0-9][0-9]")),
    Protected("Istio", "Revisions take its locks by priority.", ("istio-system/*", "*/istio-*")),
    Protected("olm-repair", "This tool's own Lease.", ("*/olm-repair",)),
)
_NAMES = tuple(glob for rule in PROTECTED for glob in rule.names)
_MARKS = tuple(glob for rule in PROTECTED for glob in rule.marks)
_OWNERS = tuple(glob for rule in PROTECTED for glob in rule.owners)


def is_protected(lock: Lock, settings: CheckSettings) -> bool:
    marks = [f"{key}={value}" for pairs in (lock.labels, lock.annotations) for key, value in pairs.items()]
    owners = [f"{ref.api_version}/{ref.kind}" for ref in lock.owners]
    return (
        # With spec.strategy or spec.preferredHolder, the API server picks the leader.
        (isinstance(lock, Lease) and lock.coordinated)
        or _any_match([lock.full_name], _NAMES + settings.protected_locks)
        or _any_match(marks, _MARKS)
        or _any_match(owners, _OWNERS)
    )


def is_platforms(lock: Lock, snapshot: Snapshot) -> bool:
    """Whether it is in one of OpenShift's own namespaces. Upgrades leave dead elections there, which block nothing."""
    namespace = lock.namespace
    if not namespace.startswith("openshift-") or namespace == "openshift-operators":
        return False
    # Operators such as the one for logging are installed into namespaces of such names too.
    extended = snapshot.derived(lambda: {each.home for each in snapshot.seen(ClusterExtension, optional=True)})
    return not snapshot.seen(Subscription, namespace, optional=True) and namespace not in extended


def _any_match(texts: list[str], globs: tuple[str, ...]) -> bool:
    return bool(texts and globs) and any(map(_pattern(globs).match, texts))


@cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)))
