"""A real etcd and kube-apiserver on loopback. There is no kubelet and no controller."""

import json
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from urllib3.exceptions import HTTPError

from tests.controlplane.admin import Admin
from tests.controlplane.binaries import binary
from tests.controlplane.crds import olm_crds, olm_v1_crds

# `admin` sets the scene and is not audited. `repair` may do anything, and `limited` what a test grants.
USERS = {"admin": "system:masters", "repair": "system:masters", "limited": "nobody"}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # A request is logged before it is handled, so the log is complete by the time a run ends.
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [
        {"level": "Metadata", "users": ["repair", "limited"]},
        {"level": "Metadata", "userGroups": ["system:serviceaccounts"]},
        {"level": "None"},
    ],
}


def free_ports(count):
    """Below the range that the kernel hands to clients, so that none is taken before its server binds it."""
    ports = set()
    while len(ports) < count:
        port = 10000 + secrets.randbelow(22000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


@contextmanager
def process(arguments, log):
    with Path(log).open("wb") as output:
        # In its own session, so that Ctrl-C reaches us alone and we stop it in order.
        child = subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
        )
    try:
        yield child
    finally:
        child.kill()
        child.wait()


class ControlPlane:
    def __init__(self, folder, port):
        self.folder = Path(folder)
        self.port = port
        self.url = f"https://127.0.0.1:{port}"
        self.ca = self.folder / "certs" / "apiserver.crt"
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.admin = Admin(self.url, self.ca, self.tokens["admin"])

    def kubeconfig(self, path, token=None, server=None, user=None):
        cluster = {"server": server or self.url, "certificate-authority": str(self.ca)}
        document = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": user or {"token": token or self.tokens["repair"]}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        }
        Path(path).write_text(json.dumps(document))
        return str(path)

    def audit_position(self):
        return (self.folder / "audit.log").stat().st_size

    def audited(self, position):
        with (self.folder / "audit.log").open() as log:
            log.seek(position)
            return [json.loads(line) for line in log]

    def install_olm(self):
        self._install(olm_crds())

    def install_olm_v1(self):
        self._install(olm_v1_crds())

    def _install(self, crds):
        for crd in crds:
            self.admin.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
            spec = crd["spec"]
            stored = next(version["name"] for version in spec["versions"] if version["storage"])
            self.admin.wait_for(f"/apis/{spec['group']}/{stored}/{spec['names']['plural']}?resourceVersion=0")


@contextmanager
def control_plane(folder, olm=True, olm_v1=False, port=None, flags=("--disable-admission-plugins=ServiceAccount",)):
    """The `flags` win over the API server's usual ones. With no controller, no namespace has a service account."""
    folder = Path(folder)
    client_port, peer_port, free_port = free_ports(3)
    port = port or free_port
    plane = ControlPlane(folder, port)
    key = ec.generate_private_key(ec.SECP256R1())
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    (folder / "signing.key").write_bytes(key.private_bytes(*pem))
    (folder / "tokens.csv").write_text("".join(f"{plane.tokens[u]},{u},{u},{group}\n" for u, group in USERS.items()))
    (folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
    (folder / "audit.log").touch()
    etcd_url, peer_url = f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}"
    etcd = [
        binary("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
        "--quota-backend-bytes=8000000000",
        "--unsafe-no-fsync",
    ]
    apiserver = [
        binary("kube-apiserver"),
        f"--etcd-servers={etcd_url}",
        f"--cert-dir={folder / 'certs'}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        # The API server dials the Service of each APIService, and that traffic must stay on loopback.
        "--service-cluster-ip-range=127.1.0.0/24",
        f"--token-auth-file={folder / 'tokens.csv'}",
        "--authorization-mode=RBAC",
        f"--service-account-key-file={folder / 'signing.key'}",
        f"--service-account-signing-key-file={folder / 'signing.key'}",
        "--service-account-issuer=https://127.0.0.1",
        f"--audit-policy-file={folder / 'audit.json'}",
        f"--audit-log-path={folder / 'audit.log'}",
        "--audit-log-maxsize=10000",
        *flags,
    ]
    with process(etcd, folder / "etcd.log") as store, process(apiserver, folder / "apiserver.log") as server:
        deadline = time.monotonic() + 120
        while not _ready(plane):
            if store.poll() is not None or server.poll() is not None or time.monotonic() > deadline:
                logs = "\n".join((folder / name).read_text()[-1500:] for name in ("etcd.log", "apiserver.log"))
                raise RuntimeError(f"the control plane did not start:\n{logs}")
            time.sleep(0.2)
        if olm:
            plane.install_olm()
        if olm_v1:
            plane.install_olm_v1()
        yield plane


def _ready(plane):
    try:
        return all(plane.admin.request("GET", path).status == 200 for path in ("/readyz", "/api/v1/namespaces/default"))
    except HTTPError:
        return False
