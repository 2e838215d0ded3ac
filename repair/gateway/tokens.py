"""Bearer tokens that can change during a run."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from repair.gateway.budget import Budget
from repair.gateway.failure import ApiFailure
from repair.model.fields import Fields, Json, embedded

_CLUSTER_INFO = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")


class TokenFile:
    """Read for each request, since the kubelet rotates it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def token(self) -> str:
        try:
            return self._path.read_text(errors="replace").strip()
        except OSError as error:
            raise ApiFailure(f"cannot read the token in {self._path}: {error.strerror}") from None

    def renew(self) -> None:
        """Nothing is kept, so there is nothing to forget."""


class ExecPlugin:
    """A credential plugin. The client's own runner has no time-out, and goes on without credentials if it fails."""

    def __init__(self, spec: Fields, cluster: Json, budget: Budget) -> None:
        self._spec = spec
        self._cluster = cluster
        self._budget = budget
        self._renewals_left = 2
        self.status = self._run()

    def token(self) -> str:
        expiry = self.status.time("expirationTimestamp")
        if expiry and expiry <= datetime.now(UTC):
            self.renew()
        return self.status.text("token")

    def renew(self) -> None:
        # Bounded, or a wrong clock or a revoked user would run the plugin for every request.
        if self._renewals_left:
            self._renewals_left -= 1
            self.status = self._run()

    def _run(self) -> Fields:
        command = self._spec.text("command")
        interactive = bool(sys.stdin and sys.stdin.isatty()) and self._spec.text("interactiveMode") != "Never"
        info = {"apiVersion": self._spec.text("apiVersion"), "kind": "ExecCredential", "spec": self._about(interactive)}
        extra = {each.text("name"): each.text("value") for each in self._spec.children("env")}
        try:
            done = subprocess.run(
                [command, *self._spec.texts("args")],
                env=os.environ | extra | {"KUBERNETES_EXEC_INFO": json.dumps(info)},
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=None if interactive else subprocess.PIPE,
                timeout=self._budget.left() * 0.8,
                text=True,
                errors="replace",
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ApiFailure(f"the credential plugin {command} did not finish in time") from None
        except (OSError, ValueError) as error:
            cause = f"{getattr(error, 'strerror', error)}. {self._spec.text('installHint')}".strip(" .\n")
            raise ApiFailure(f"the credential plugin {command} could not be run: {cause}") from None
        if done.returncode:
            said = " ".join((done.stderr or "").split())
            raise ApiFailure(
                f"the credential plugin {command} failed with status {done.returncode}: {said}".strip(": ")
            )
        status = (embedded(done.stdout) or Fields({})).child("status")
        if not (status.text("token") or (status.text("clientCertificateData") and status.text("clientKeyData"))):
            raise ApiFailure(f"the credential plugin {command} printed no credential")
        return status

    def _about(self, interactive: bool) -> Json:
        if not self._spec.flag("provideClusterInfo"):
            return {"interactive": interactive}
        cluster = {key: self._cluster[key] for key in _CLUSTER_INFO if key in self._cluster}
        for each in Fields(self._cluster).children("extensions"):
            if each.text("name") == "client.authentication.k8s.io/exec":
                cluster["config"] = each.raw.get("extension")
        return {"interactive": interactive, "cluster": cluster}
