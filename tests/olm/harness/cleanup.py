"""Empties the control plane between tests, which is far quicker than starting another."""

from tests.olm.harness.api import NAMESPACED, WEBHOOKS, path, place
from tests.olm.harness.waiting import eventually

#: CRDs go first, while their objects' namespaces still exist, and namespaces last.
KINDS = (
    WEBHOOKS,
    "APIService",
    "ClusterExtension",
    "ClusterCatalog",
    "CustomResourceDefinition",
    *NAMESPACED,
    "Operator",
    "ClusterRoleBinding",
    "ClusterRole",
    "Namespace",
)
NO_FINALIZERS = {"metadata": {"finalizers": None}}


def inventory(api):
    """Maps the path of every object to the object."""
    return {path(kind, *place(obj)): (kind, obj) for kind in KINDS for obj in api.list(kind)}


def remove_all_but(api, kept):
    """OLM must be stopped, or it would make things again."""

    def nothing_is_left():
        left = {url: found for url, found in inventory(api).items() if url not in kept}
        for url, (kind, obj) in left.items():
            _remove(api.admin, url, kind, obj)
        return not left

    eventually(nothing_is_left, "the control plane is empty")


def _remove(admin, url, kind, obj):
    if kind == "CustomResourceDefinition":
        _release_objects_of(admin, obj)
    elif obj["metadata"].get("finalizers"):
        admin.request("PATCH", url, NO_FINALIZERS)
    admin.request("DELETE", url, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
    if kind == "Namespace" and (terminating := admin.request("GET", url)).status == 200:
        # It is empty by now, and the namespace controller would take seconds to see that.
        admin.request("PUT", f"{url}/finalize", terminating.json() | {"spec": {}})


def _release_objects_of(admin, crd):
    spec = crd["spec"]
    version = next(each["name"] for each in spec["versions"] if each["storage"])
    prefix, plural = f"/apis/{spec['group']}/{version}", spec["names"]["plural"]
    listed = admin.request("GET", f"{prefix}/{plural}")
    for obj in listed.json()["items"] if listed.status == 200 else ():
        namespace, name = place(obj)
        if namespace and obj["metadata"].get("finalizers"):
            admin.request("PATCH", f"{prefix}/namespaces/{namespace}/{plural}/{name}", NO_FINALIZERS)
