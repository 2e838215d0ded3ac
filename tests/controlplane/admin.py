"""Sets the scene on the control plane. It shares no code with the tool."""

import json
import time
from copy import deepcopy

import urllib3

CLUSTER_SCOPED = (
    "Namespace",
    "Node",
    "APIService",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "ClusterExtension",
    "ClusterCatalog",
    "Operator",
)
SERVER_SET = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "deletionTimestamp")
NO_STATUS = ("Namespace", "Service", "APIService")


def collection(obj):
    version, kind = obj["apiVersion"], obj["kind"]
    plural = kind.lower() if kind == "Endpoints" else f"{kind.lower()}s"
    scoped = "" if kind in CLUSTER_SCOPED or "Webhook" in kind else f"/namespaces/{obj['metadata']['namespace']}"
    return f"/{'apis' if '/' in version else 'api'}/{version}{scoped}/{plural}"


def path_of(obj):
    return f"{collection(obj)}/{obj['metadata']['name']}"


class Admin:
    def __init__(self, url, ca, token):
        self._url, self._token = url, token
        self._pool = urllib3.PoolManager(ca_certs=str(ca), retries=False, timeout=120, maxsize=8)
        self._made = {}
        self._uids = {}
        self._namespaces = {"default"}

    def request(self, method, path, body=None):
        content = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content}
        data = None if body is None else json.dumps(body)
        return self._pool.request(method, self._url + path, body=data, headers=headers)

    def call(self, method, path, body=None):
        response = self.request(method, path, body)
        assert response.status < 300, f"{method} {path}: {response.status} {response.data.decode()}"
        return response.json()

    def wait_for(self, path, status=200):
        for _ in range(600):
            if self.request("GET", path).status == status:
                return
            time.sleep(0.05)
        raise TimeoutError(path)

    def get(self, obj):
        response = self.request("GET", path_of(obj))
        assert response.status in (200, 404), response.data
        return response.json() if response.status == 200 else None

    def patch(self, obj, body, subresource=""):
        return self._seen_by_cache(self.call("PATCH", path_of(obj) + (subresource and f"/{subresource}"), body))

    def delete(self, obj):
        self._delete(path_of(obj))

    def events(self):
        return self.call("GET", "/api/v1/events?fieldSelector=source=olm-repair")["items"]

    def load(self, objects):
        """Creates them as they were saved: each status through its subresource, and with the new uids."""
        # Owners first, so that references to them can be pointed at their new uids.
        order = {
            "Namespace": 0,
            "CustomResourceDefinition": 0,
            "CatalogSource": 1,
            "Pod": 1,
            "InstallPlan": 1,
            "ClusterServiceVersion": 1,
        }
        return [self._create(obj) for obj in sorted(objects, key=lambda obj: order.get(obj["kind"], 2))]

    def _create(self, saved):
        text = json.dumps(saved)
        for old, new in self._uids.items():
            text = text.replace(old, new)
        obj = json.loads(text)
        kind, status = obj["kind"], obj.pop("status", None)
        for key in SERVER_SET:
            obj["metadata"].pop(key, None)
        if kind == "Service":
            obj["spec"] = {key: value for key, value in obj["spec"].items() if not key.startswith("clusterIP")}
        if kind == "Job":
            obj["spec"].pop("selector", None)
            obj["spec"]["template"]["metadata"] = {}
        if kind == "Namespace":
            return self._namespace(obj)
        if namespace := obj["metadata"].get("namespace"):
            self.ensure_namespace(namespace)
        made = self.call("POST", collection(obj), obj)
        self._made[path_of(obj)] = None
        if uid := saved["metadata"].get("uid"):
            self._uids[uid] = made["metadata"]["uid"]
        if status and kind not in NO_STATUS:
            made = self.call("PATCH", f"{path_of(obj)}/status", {"status": status})
        if kind == "CustomResourceDefinition":
            spec = obj["spec"]
            self.wait_for(
                f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}?resourceVersion=0"
            )
        if written := saved["metadata"].get("managedFields"):
            # The server keeps an old time only under a manager's name that it has not seen.
            entries = deepcopy(made["metadata"]["managedFields"])
            backdated = [entry | {"manager": "backdated", "time": written[0]["time"]} for entry in entries]
            made = self.call("PATCH", path_of(obj), {"metadata": {"managedFields": backdated}})
        return self._seen_by_cache(made)

    def _seen_by_cache(self, obj):
        """A read at a resourceVersion waits for the server's cache, which the tool's scan reads."""
        self.request("GET", f"{path_of(obj)}?resourceVersion={obj['metadata']['resourceVersion']}")
        return obj

    def ensure_namespace(self, name):
        if name not in self._namespaces:
            self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            self._namespaces.add(name)

    def _namespace(self, obj):
        self.ensure_namespace(obj["metadata"]["name"])
        return self.patch(obj, {"metadata": obj["metadata"]})

    def adopt(self, obj):
        """Has `wipe` remove an object that something else made."""
        self._made[path_of(obj)] = None

    def _delete(self, path):
        response = self.request("DELETE", path, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        if "/customresourcedefinitions/" in path:
            self.wait_for(path, 404)
        elif (
            response.status < 300 and b'"finalizers"' in response.data and response.json()["metadata"].get("finalizers")
        ):
            self.request("PATCH", path, {"metadata": {"finalizers": None}})

    def wipe(self):
        for path in reversed(self._made):
            self._delete(path)
        self._made.clear()
        self._uids.clear()
        for each in self.events():
            self.request("DELETE", path_of(each | {"apiVersion": "v1", "kind": "Event"}))
        for lease in self.call("GET", "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name=olm-repair")[
            "items"
        ]:
            self.delete(lease | {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"})
        for namespace in self.call("GET", "/api/v1/namespaces")["items"]:
            meta = namespace["metadata"]
            if "deletionTimestamp" in meta:
                self.call("PUT", f"/api/v1/namespaces/{meta['name']}/finalize", namespace | {"spec": {}})
                self._namespaces.discard(meta["name"])
            elif meta.get("annotations") or len(meta["labels"]) > 1:
                self.call(
                    "PATCH", f"/api/v1/namespaces/{meta['name']}", {"metadata": {"annotations": None, "labels": None}}
                )
