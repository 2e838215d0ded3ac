"""Bearer tokens that can change during a run."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from base64 import urlsafe_b64decode
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from repair.bad_input import BadInput
from repair.decoding import first_document
from repair.gateway.budget import Budget
from repair.gateway.failure import ApiFailure
from repair.model.fields import Fields, Json, embedded

_CLUSTER_INFO = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
#: Plugins of several contexts must not ask at the terminal at the same time.
_TERMINAL = threading.Lock()
#: kubectl renews an ID token this many seconds before it expires.
_OIDC_MARGIN = 10


def oidc_token(config: Fields, context: str) -> str:
    """It is never renewed here. That would use up the refresh token, and the kubeconfig is never rewritten."""
    token = config.text("id-token")
    try:
        claims = embedded(urlsafe_b64decode(f"{token.split('.')[1]}==").decode())
    except (IndexError, ValueError):
        claims = None
    expiry = claims.raw.get("exp") if claims else None
    if isinstance(expiry, int | float) and expiry > time.time() + _OIDC_MARGIN:
        return token
    raise ApiFailure(
        f"the OIDC id-token of context {context!r} {'has expired' if claims else 'is missing or is not a JWT'}. To "
        f"renew it, run `kubectl {shlex.quote(f'--context={context}')} get --raw /api` with the same kubeconfig"
    )


def _credential(printed: str) -> Fields:
    """client-go takes YAML too."""
    with suppress(BadInput):
        if isinstance(document := first_document(printed), dict):
            return Fields(document)
    return Fields({})


def bearer(token: str) -> str:
    return f"Bearer {token}" if token else ""


def from_file(path: Path) -> str:
    """It is read for each request, since the kubelet rotates it."""
    try:
        return bearer(path.read_text(errors="replace").strip())
    except OSError as error:
        raise ApiFailure(f"cannot read the token in {path}: {error.strerror}") from None


class ExecPlugin:
    """A credential plugin. The client's own runner has no time-out, and goes on without credentials if it fails."""

    def __init__(
        self, spec: Fields, cluster: Json, budget: Budget, say: Callable[[str], None], use: Callable[[bytes], None]
    ) -> None:
        """`use` is given each client certificate that the plugin prints, with its key."""
        self._spec, self._cluster, self._budget, self._say, self._use = spec, cluster, budget, say, use
        self._run()

    def authorization(self, renew: bool) -> str:
        if renew or (self._expiry and self._expiry <= datetime.now(UTC)):
            self._run()
        return bearer(self._token)

    def _run(self) -> None:
        command, mode = self._spec.text("command"), self._spec.text("interactiveMode")
        interactive = bool(sys.stdin and sys.stdin.isatty()) and mode != "Never"
        if mode == "Always" and not interactive:
            raise ApiFailure(f"the credential plugin {command} needs a terminal: its interactiveMode is Always")
        with _TERMINAL if interactive else nullcontext():
            status = _credential(self._output(command, interactive)).child("status")
        pems = (status.text("clientCertificateData"), status.text("clientKeyData"))
        if all(pems):
            self._use("\n".join(pems).encode())
        elif not status.text("token"):
            raise ApiFailure(f"the credential plugin {command} printed no credential")
        self._token, expiry = status.text("token"), status.time("expirationTimestamp")
        # If it has expired already, a clock is wrong, and trusting that would run the plugin for every request.
        self._expiry = expiry if expiry and expiry > datetime.now(UTC) else None

    def _output(self, command: str, interactive: bool) -> str:
        info = {"apiVersion": self._spec.text("apiVersion"), "kind": "ExecCredential", "spec": self._about(interactive)}
        extra = {each.text("name"): each.text("value") for each in self._spec.children("env")}
        said: deque[str] = deque(maxlen=20)
        reading, writing = os.pipe()
        relay = threading.Thread(target=self._relay, args=(reading, said), daemon=True)
        relay.start()
        try:
            child = subprocess.Popen(
                [command, *self._spec.texts("args")],
                env=os.environ | extra | {"KUBERNETES_EXEC_INFO": json.dumps(info)},
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=None if interactive else writing,
            )
        except (OSError, ValueError) as error:
            cause = f"{getattr(error, 'strerror', error)}. {self._spec.text('installHint')}".strip(" .\n")
            raise ApiFailure(f"the credential plugin {command} could not be run: {cause}") from None
        finally:
            os.close(writing)
        with child:
            printed = self._wait_for(child, command)
        # A browser that the plugin has started may keep the pipe open.
        relay.join(0.5)
        if child.returncode:
            cause = f"the credential plugin {command} failed with status {child.returncode}: {' '.join(list(said))}"
            raise ApiFailure(cause.strip(": "))
        return printed.decode(errors="replace")

    def _wait_for(self, child: "subprocess.Popen[bytes]", command: str) -> bytes:
        deadline = time.monotonic() + self._budget.left() * 0.8
        try:
            while not self._budget.stopped and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    return child.communicate(timeout=0.1)[0]
        finally:
            child.kill()
        raise ApiFailure(self._budget.stopped or f"the credential plugin {command} did not finish in time")

    def _relay(self, pipe: int, said: deque[str]) -> None:
        """At once, and not line by line: a login by device code prints its address and then waits."""
        with open(pipe, "rb", buffering=0) as stream:
            while chunk := stream.read(1 << 16):
                for line in filter(None, map(str.strip, chunk.decode(errors="replace").splitlines())):
                    said.append(line)
                    self._say(line)

    def _about(self, interactive: bool) -> Json:
        if not self._spec.flag("provideClusterInfo"):
            return {"interactive": interactive}
        cluster = {key: self._cluster[key] for key in _CLUSTER_INFO if key in self._cluster}
        for each in Fields(self._cluster).children("extensions"):
            if each.text("name") == "client.authentication.k8s.io/exec":
                cluster["config"] = each.raw.get("extension")
        return {"interactive": interactive, "cluster": cluster}
