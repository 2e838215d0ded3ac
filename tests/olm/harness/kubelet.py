"""Does what the pods of a real cluster would: Deployments get ready, Jobs unpack bundles and APIs answer."""

import base64
import json
import ssl
import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import ExitStack, suppress

from urllib3.exceptions import HTTPError

from tests.olm.harness.api import place, timestamp
from tests.olm.harness.bundles import BROKEN_IMAGE
from tests.olm.harness.web import https_server

API_GROUP = "metrics.example.test"
DISCOVERY = {
    "apiVersion": "v1",
    "kind": "APIResourceList",
    "groupVersion": f"{API_GROUP}/v1",
    "resources": [{"name": "things", "singularName": "thing", "kind": "Thing", "namespaced": False, "verbs": ["get"]}],
}


class Kubelet:
    """It watches, so that it answers at once and costs nothing in between. It ends with the API server."""

    def __init__(self, api):
        self._api = api
        self._pullable = {}
        self._served = set()
        #: By cluster IP.
        self._servers = defaultdict(ExitStack)
        for kind, handle in (("Deployment", self._run), ("Job", self._unpack), ("Service", self._serve)):
            threading.Thread(target=self._follow, args=[kind, handle], daemon=True).start()

    def allow_pull(self, bundles):
        self._pullable |= {each.image: each.manifests for each in bundles if each.packed}

    def reset(self):
        self._pullable.clear()
        while self._servers:
            self._servers.popitem()[1].close()

    def report(self, deployment, ready):
        available = {"type": "Available", "status": str(ready), "lastTransitionTime": timestamp()}
        self._api.set_status(
            "Deployment",
            *place(deployment),
            observedGeneration=deployment["metadata"]["generation"],
            replicas=1,
            updatedReplicas=1,
            readyReplicas=int(ready),
            availableReplicas=int(ready),
            conditions=[available],
        )

    def _follow(self, kind, handle):
        with suppress(HTTPError):
            while True:
                for obj in self._api.watch(kind):
                    try:
                        handle(obj)
                    except AssertionError as refused:
                        # Usually the object has just been deleted. A failing test shows this line.
                        print(f"kubelet: {refused}", file=sys.stderr)

    def _run(self, deployment):
        if deployment["status"].get("observedGeneration") != deployment["metadata"]["generation"]:
            self.report(deployment, deployment["spec"]["template"]["spec"]["containers"][0]["image"] != BROKEN_IMAGE)

    def _unpack(self, job):
        images = [each["image"] for each in job["spec"]["template"]["spec"]["initContainers"]]
        manifests = next(filter(None, map(self._pullable.get, images)), None)
        if manifests and not job["status"].get("conditions"):
            data = {f"{index}.json": json.dumps(each) for index, each in enumerate(manifests)}
            self._api.patch("ConfigMap", *place(job), data=data)
            now = timestamp()
            done = [
                {"type": each, "status": "True", "lastTransitionTime": now}
                for each in ("SuccessCriteriaMet", "Complete")
            ]
            self._api.set_status("Job", *place(job), startTime=now, completionTime=now, succeeded=1, conditions=done)

    def _serve(self, service):
        """Answers at the Service's cluster IP, which is on loopback, if OLM made it for an aggregated API."""
        namespace, name = place(service)
        if not name.endswith("-service") or service["metadata"]["uid"] in self._served:
            return
        self._served.add(service["metadata"]["uid"])
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.sni_callback = lambda connection, *_: self._use_certificate(connection, namespace, f"{name}-cert")
        pages = {f"/apis/{API_GROUP}/v1": ("application/json", json.dumps(DISCOVERY).encode())}
        address = service["spec"]["clusterIP"]
        self._servers[address].close()
        self._servers[address].enter_context(https_server((address, 443), tls, pages))
        # The API server wants to see an endpoint, and refuses a loopback one. It only ever dials the cluster IP.
        self._api.create(
            "EndpointSlice",
            namespace,
            service["metadata"]["uid"],
            {"labels": {"kubernetes.io/service-name": name}},
            addressType="IPv4",
            endpoints=[{"addresses": ["192.0.2.1"], "conditions": {"ready": True}}],
            ports=[{"name": service["spec"]["ports"][0]["name"], "port": 443}],
        )

    def _use_certificate(self, connection, namespace, name):
        """Read for each connection, since OLM issues a new one with each install."""
        secret = self._api.get("Secret", namespace, name)
        if secret is None:
            return ssl.ALERT_DESCRIPTION_HANDSHAKE_FAILURE
        issued = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile(buffering=0) as pem:
            pem.write(b"".join(base64.b64decode(secret["data"][key]) for key in ("tls.crt", "tls.key")))
            issued.load_cert_chain(pem.name)
        connection.context = issued
        return None
