"""Objects by kind and name, as the admin."""

import json
from datetime import UTC, datetime

import urllib3

WEBHOOKS = "ValidatingWebhookConfiguration"
RBAC = "rbac.authorization.k8s.io/v1"
NAMESPACED = {
    **dict.fromkeys(("Pod", "ConfigMap", "Secret", "Service", "ServiceAccount", "Event"), "v1"),
    **dict.fromkeys(("Role", "RoleBinding"), RBAC),
    **dict.fromkeys(
        ("CatalogSource", "Subscription", "InstallPlan", "ClusterServiceVersion"), "operators.coreos.com/v1alpha1"
    ),
    "OperatorGroup": "operators.coreos.com/v1",
    "OperatorCondition": "operators.coreos.com/v2",
    **dict.fromkeys(("Deployment", "ReplicaSet"), "apps/v1"),
    "Job": "batch/v1",
    "Lease": "coordination.k8s.io/v1",
    "EndpointSlice": "discovery.k8s.io/v1",
}
CLUSTER_SCOPED = {
    **dict.fromkeys(("ClusterRole", "ClusterRoleBinding"), RBAC),
    **dict.fromkeys(("OLMConfig", "Operator"), "operators.coreos.com/v1"),
    **dict.fromkeys(("ClusterExtension", "ClusterCatalog"), "olm.operatorframework.io/v1"),
    WEBHOOKS: "admissionregistration.k8s.io/v1",
    "Namespace": "v1",
    "APIService": "apiregistration.k8s.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
}
VERSIONS = NAMESPACED | CLUSTER_SCOPED


def path(kind, namespace=None, name=None):
    version = VERSIONS[kind]
    scope = namespace and f"namespaces/{namespace}"
    return "/".join(filter(None, ("/apis" if "/" in version else "/api", version, scope, f"{kind.lower()}s", name)))


def place(obj):
    return obj["metadata"].get("namespace"), obj["metadata"]["name"]


def condition(obj, kind):
    """The object's condition of that type, or an empty one."""
    conditions = (obj or {}).get("status", {}).get("conditions") or []
    return next((each for each in conditions if each.get("type") == kind), {})


def timestamp():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Api:
    def __init__(self, plane):
        self.plane, self.admin = plane, plane.admin

    def get(self, kind, namespace, name):
        response = self.admin.request("GET", path(kind, namespace, name))
        assert response.status in (200, 404), response.data
        return response.json() if response.status == 200 else None

    def list(self, kind, namespace=None):
        """Empty for a kind that is not installed."""
        return (self.get(kind, namespace, None) or {"items": []})["items"]

    def create(self, kind, namespace, name, metadata=None, **body):
        top = {"apiVersion": VERSIONS[kind], "kind": kind, "metadata": {"name": name} | (metadata or {})}
        return self.admin.call("POST", path(kind, namespace), top | body)

    def patch(self, kind, namespace, name, **body):
        return self.admin.call("PATCH", path(kind, namespace, name), body)

    def set_status(self, kind, namespace, name, **fields):
        return self.admin.call("PATCH", f"{path(kind, namespace, name)}/status", {"status": fields})

    def delete(self, kind, namespace, name):
        self.admin.call("DELETE", path(kind, namespace, name))

    def watch(self, kind, namespace=None, seconds=3600):
        """Yields every object, and then each one again when it is added or changed."""
        with urllib3.PoolManager(ca_certs=str(self.plane.ca), retries=False) as pool:
            response = pool.request(
                "GET",
                f"{self.plane.url}{path(kind, namespace)}?watch=1&resourceVersion=0&timeoutSeconds={seconds}",
                headers={"Authorization": f"Bearer {self.plane.tokens['admin']}"},
                preload_content=False,
            )
            with response:
                for event in map(json.loads, response):
                    if event["type"] in ("ADDED", "MODIFIED"):
                        yield event["object"]
