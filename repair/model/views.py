"""Which view reads which kind."""

from repair.model import extensions, locks, olm, workloads
from repair.model.resource import Kind, Namespace, Resource

#: The view of the whole object, for each kind that a check reads.
WHOLE_VIEWS: dict[Kind, type[Resource]] = {
    view.KIND: view
    for view in (
        Namespace,
        olm.Subscription,
        olm.CSV,
        olm.InstallPlan,
        olm.CatalogSource,
        olm.OperatorGroup,
        extensions.APIService,
        extensions.Service,
        extensions.ValidatingWebhookConfiguration,
        extensions.MutatingWebhookConfiguration,
        locks.Lease,
        locks.ConfigMap,
        locks.Endpoints,
        workloads.Pod,
        workloads.Deployment,
        workloads.Job,
        workloads.Node,
    )
}

_BY_GROUP_AND_NAME = {(kind.group, kind.name): view for kind, view in WHOLE_VIEWS.items()}


def view_for(api_version: object, kind: object) -> type[Resource] | None:
    """Matches on the API group, since other groups have a `Subscription` or a `Service` too."""
    if not (isinstance(api_version, str) and isinstance(kind, str) and api_version):
        return None
    return _BY_GROUP_AND_NAME.get((api_version.rpartition("/")[0], kind))
