"""Looks up an object of which a message or a label gives only the name."""

from repair.model.apiserver import Service
from repair.model.crds import CRD
from repair.model.locks import ConfigMap
from repair.model.rbac import ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount
from repair.model.resource import Namespace, Resource
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment

#: An operator may have a Secret too, which is never read.
_VIEWS = (CRD, ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount, Service, ConfigMap, Deployment)


def is_terminating(namespace: str, snapshot: Snapshot) -> bool:
    """False too where the namespace cannot be read."""
    return bool((found := snapshot.get(Namespace, None, namespace, optional=True)) and found.terminating)


def named_object(kind: str, namespace: str, name: str, snapshot: Snapshot) -> Resource | None:
    """By its kind's name or plural. None if it is absent, or cannot be read."""
    view = next((each for each in _VIEWS if kind in (each.KIND.name, each.KIND.plural)), None)
    if view is None or (view.KIND.namespaced and not namespace):
        return None
    return snapshot.get(view, namespace, name, optional=True)
