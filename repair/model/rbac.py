"""Views of service accounts and their rights."""

from repair.model.fields import Fields
from repair.model.olm import OWNER
from repair.model.resource import Kind, Resource

_RBAC = "rbac.authorization.k8s.io/v1"


class ServiceAccount(Resource):
    KIND = Kind("ServiceAccount", "v1", "serviceaccounts")
    METADATA_ONLY = True


class _Rights(Resource):
    def _read(self, top: Fields, meta: Fields) -> None:
        #: A role has rules, and a binding has the kind and name of its role.
        self.rules = top.children("rules")
        self.role = (top.child("roleRef").text("kind"), top.child("roleRef").text("name"))
        if OWNER in self.labels:
            self.manifest = top.raw


class Role(_Rights):
    KIND = Kind("Role", _RBAC, "roles")


class RoleBinding(_Rights):
    KIND = Kind("RoleBinding", _RBAC, "rolebindings")


class ClusterRole(_Rights):
    KIND = Kind("ClusterRole", _RBAC, "clusterroles", namespaced=False)


class ClusterRoleBinding(_Rights):
    KIND = Kind("ClusterRoleBinding", _RBAC, "clusterrolebindings", namespaced=False)


ROLES: dict[str, type[_Rights]] = {view.KIND.name: view for view in (Role, ClusterRole)}
BINDINGS: dict[str, type[_Rights]] = {view.KIND.name: view for view in (RoleBinding, ClusterRoleBinding)}
