"""OLM v1's operator-controller. catalogd does not run, so a ClusterCatalog's status is written here."""

import base64
import json
import socket
import ssl
from contextlib import contextmanager

import yaml

from tests.olm.harness import registry, requirements
from tests.olm.harness.api import WEBHOOKS, condition, path, timestamp
from tests.olm.harness.controllers import Controller
from tests.olm.harness.waiting import eventually
from tests.olm.harness.web import https_server

SYSTEM = "olmv1-system"
NAMESPACE = "extensions"
#: The controller reads its own name from a pod's token. An empty /run of its own hides any real one.
AS_A_POD = """
mount -t tmpfs none /run
mkdir -p /var/run/secrets/kubernetes.io/serviceaccount
printf %s "$0" > /var/run/secrets/kubernetes.io/serviceaccount/token
exec "$@"
"""


def unsigned_token(subject):
    parts = [json.dumps(each).encode() for each in ({"alg": "none"}, {"sub": subject})]
    return b".".join([*(base64.urlsafe_b64encode(each).rstrip(b"=") for each in parts), b""]).decode()


class OlmV1:
    def __init__(self, cluster):
        self.api, plane = cluster.api, cluster.api.plane
        self._install_crds()
        self.api.create("Namespace", None, SYSTEM)
        self.api.create("Namespace", None, NAMESPACE)
        self.api.create("ServiceAccount", NAMESPACE, "installer")
        self.api.create(
            "ClusterRoleBinding",
            None,
            "installer",
            roleRef={"kind": "ClusterRole", "name": "cluster-admin"},
            subjects=[{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": "installer"}],
        )
        # The API server's own certificate is valid for 127.0.0.1, so it serves here too.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.ca, plane.ca.with_suffix(".key"))
        trusted = cluster.folder / "trusted"
        trusted.mkdir()
        (trusted / "ca.crt").write_bytes(plane.ca.read_bytes())
        self._pages = {"/v2/": ("application/json", b"{}")}
        self._host = cluster.running.enter_context(https_server(("127.0.0.1", 0), tls, self._pages))
        arguments = [
            *("unshare", "--mount", "sh", "-ec", AS_A_POD),
            unsigned_token(f"system:serviceaccount:{SYSTEM}:operator-controller"),
            requirements.program("operator-controller"),
            "--health-probe-bind-address=0",
            f"--system-namespace={SYSTEM}",
            f"--cache-path={cluster.folder / 'cache'}",
            f"--catalogd-cas-dir={trusted}",
            f"--pull-cas-dir={trusted}",
        ]
        self.controller = Controller(arguments, cluster.kubeconfig, cluster.folder / "operator-controller.log")
        cluster.running.enter_context(self.controller)

    def _install_crds(self):
        for file in sorted(requirements.folder("OLM_V1_CRDS").glob("*.yaml")):
            crd = yaml.load(file.read_text(), yaml.CSafeLoader)
            self.api.create("CustomResourceDefinition", None, crd["metadata"]["name"], spec=crd["spec"])
        for kind in ("ClusterExtension", "ClusterCatalog"):
            self.api.admin.wait_for(f"{path(kind)}?resourceVersion=0")

    def publish(self, *bundles, without_image=()):
        for bundle in bundles:
            if bundle not in without_image:
                self._pages.update(registry.image_pages(bundle))
        content = registry.catalog_content(bundles, self._host)
        self._pages["/catalogs/catalog/api/v1/all"] = ("application/jsonl", content)
        self._set_catalog(
            "catalog",
            {"Progressing": ("Succeeded", "Unpacked"), "Serving": ("Available", "Serving")},
            resolvedSource={"type": "Image", "image": {"ref": f"example.test/catalog@{registry.digest(content)}"}},
            urls={"base": f"https://{self._host}/catalogs/catalog"},
        )

    def add_catalog_that_is_not_served(self, name, message):
        self._set_catalog(name, {"Progressing": ("Retrying", message)})

    def _set_catalog(self, name, conditions, **status):
        if not self.api.get("ClusterCatalog", None, name):
            source = {"type": "Image", "image": {"ref": f"example.test/{name}:latest"}}
            labels = {"olm.operatorframework.io/metadata.name": name}
            self.api.create("ClusterCatalog", None, name, {"labels": labels}, spec={"source": source})
        shared = {"status": "True", "observedGeneration": 1, "lastTransitionTime": timestamp()}
        listed = [{"type": kind, "reason": why, "message": text} | shared for kind, (why, text) in conditions.items()]
        self.api.set_status("ClusterCatalog", None, name, conditions=listed, **status)

    def extend(self, name, account="installer", config=None, **catalog):
        spec = {
            "namespace": NAMESPACE,
            "serviceAccount": {"name": account},
            "source": {"sourceType": "Catalog", "catalog": {"packageName": name} | catalog},
            "config": config and {"configType": "Inline", "inline": config},
        }
        self.api.create("ClusterExtension", None, name, spec=spec)

    def progress(self, name):
        return condition(self.api.get("ClusterExtension", None, name), "Progressing")

    def wait_for_message(self, name, words):
        eventually(lambda: words in self.progress(name).get("message", ""), f"{name} says {words!r}")

    def wait_until_installed(self, bundle):
        def is_installed():
            status = self.api.get("ClusterExtension", None, bundle.package).get("status", {})
            installed = status.get("install", {}).get("bundle", {}).get("name")
            return installed == bundle.name and self.progress(bundle.package)["reason"] == "Succeeded"

        eventually(is_installed, f"{bundle.name} is installed")

    def records(self):
        """The status of each of Helm's release records."""
        return {
            each["metadata"]["name"]: each["metadata"]["labels"]["status"] for each in self.api.list("Secret", SYSTEM)
        }

    @contextmanager
    def killed_while_it_applies(self):
        """For the release that the block starts. A webhook that never answers holds it at its first ConfigMap."""
        hook = {
            "name": "hold.example.test",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["*"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}},
            "matchConditions": [{"name": "real", "expression": "!request.dryRun || request.name == 'probe'"}],
        }

        def is_hooked():
            probe = {"metadata": {"name": "probe"}}
            return self.api.admin.request("POST", f"{path('ConfigMap', NAMESPACE)}?dryRun=All", probe).status != 201

        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            hook["clientConfig"] = {"url": f"https://127.0.0.1:{silent.getsockname()[1]}"}
            self.api.create(WEBHOOKS, None, "hold", webhooks=[hook])
            # Until the socket listens, a call fails at once.
            eventually(is_hooked, "the API server calls the webhook")
            silent.listen()
            yield
            eventually(lambda: any(each.startswith("pending") for each in self.records().values()), "one is pending")
            self.controller.kill()
        self.api.delete(WEBHOOKS, None, "hold")
        eventually(lambda: not is_hooked(), "the API server has dropped the webhook")
