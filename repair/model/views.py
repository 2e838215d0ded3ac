"""Which view reads which kind."""

from repair.model import apiserver, crds, events, locks, network, olm_v1, rbac, workloads
from repair.model.olm import catalogs, csv, installplan, operator, operatorgroup, subscription
from repair.model.resource import Kind, Namespace, Resource

#: The view of the whole object, for each kind that a check reads.
WHOLE_VIEWS: dict[Kind, type[Resource]] = {
    view.KIND: view
    for view in (
        Namespace,
        subscription.Subscription,
        csv.WholeCSV,
        installplan.InstallPlan,
        catalogs.CatalogSource,
        catalogs.PackageManifest,
        operatorgroup.OperatorGroup,
        operator.OperatorObject,
        olm_v1.ClusterExtension,
        olm_v1.ClusterCatalog,
        olm_v1.ReleaseRecord,
        apiserver.APIService,
        apiserver.Service,
        apiserver.EndpointSlice,
        apiserver.ValidatingWebhookConfiguration,
        apiserver.MutatingWebhookConfiguration,
        crds.CRD,
        rbac.ServiceAccount,
        rbac.Role,
        rbac.RoleBinding,
        rbac.ClusterRole,
        rbac.ClusterRoleBinding,
        locks.Lease,
        locks.ConfigMap,
        locks.Endpoints,
        workloads.Pod,
        workloads.WholeDeployment,
        workloads.ReplicaSet,
        workloads.Job,
        workloads.Node,
        events.Event,
        network.NetworkPolicy,
    )
}

_SHORT_NAMES = {
    "sub": "subscriptions",
    "csv": "clusterserviceversions",
    "ip": "installplans",
    "cm": "configmaps",
    "ep": "endpoints",
}
_BY_GROUP_AND_NAME = {(kind.group, kind.name): view for kind, view in WHOLE_VIEWS.items()}


def view_for(api_version: str, kind: str) -> type[Resource] | None:
    """Matches on the API group, since other groups have a `Subscription` or a `Service` too."""
    return _BY_GROUP_AND_NAME.get((api_version.rpartition("/")[0], kind)) if api_version else None


def kind_called(word: str) -> Kind | None:
    """By any name that kubectl takes for it."""
    word = _SHORT_NAMES.get(word.lower(), word.lower())
    return next((kind for kind in WHOLE_VIEWS if word in (kind.name.lower(), kind.plural, kind.resource)), None)
