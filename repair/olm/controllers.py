"""The Deployments of the cluster's own OLM, and whether one of its controllers is known to be down."""

from collections.abc import Sequence
from enum import Enum

from repair.model.olm import OWNER
from repair.model.olm_v1 import CONTROLLER_NAMESPACES
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment

_USUAL_NAMESPACES = (
    *("olm", "openshift-operator-lifecycle-manager", "operator-lifecycle-manager", "openshift-catalogd"),
    *CONTROLLER_NAMESPACES,
)


class Controller(Enum):
    """Its value is the name of its Deployment."""

    OLM_OPERATOR = "olm-operator"
    CATALOG_OPERATOR = "catalog-operator"
    OPERATOR_CONTROLLER = "operator-controller-controller-manager"
    CATALOGD = "catalogd-controller-manager"


#: These names alone could be anyone's.
_PROGRAMS = {Controller.OLM_OPERATOR: "/bin/olm", Controller.CATALOG_OPERATOR: "/bin/catalog"}


def down(controller: Controller, snapshot: Snapshot, scope: Scope) -> Deployment | None:
    """Its Deployment, if that is not available. None proves nothing: it may hang, or not be readable."""
    found = deployments_running(controller, snapshot, scope)
    return found[0] if found and not any(each.available for each in found) else None


def deployments_running(controller: Controller, snapshot: Snapshot, scope: Scope) -> Sequence[Deployment]:
    """Its Deployments, as far as they may be read. It takes one list by name, where that is allowed."""
    named = snapshot.seen(Deployment, None, controller.value, optional=True) or [
        each
        for namespace in scope.namespaces
        for each in snapshot.seen(Deployment, namespace, controller.value, optional=True)
    ]
    found = [each for each in named if OWNER not in each.labels]
    # Any tenant can make a look-alike. It must neither stop the repairs of all, nor hide that the real one is down.
    return [each for each in found if each.namespace in _USUAL_NAMESPACES] or [
        each for each in found if _runs(controller, each) and not serves_another_cluster(each)
    ]


def _runs(controller: Controller, deployment: Deployment) -> bool:
    return controller not in _PROGRAMS or any(
        each.command[:1] == [_PROGRAMS[controller]] for each in deployment.containers
    )


def serves_another_cluster(deployment: Deployment) -> bool:
    """A management cluster runs the OLM of each hosted cluster, which reaches that cluster through a kubeconfig."""
    return any(
        key.startswith("hypershift.openshift.io/") for key in (*deployment.labels, *deployment.pod_labels)
    ) or any(
        "KUBECONFIG" in each.env or any(word.startswith("--kubeconfig") for word in each.args)
        for each in deployment.containers
    )
