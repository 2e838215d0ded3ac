"""One test's use of the control plane."""

import subprocess
import time
import uuid
from pathlib import Path

from kubernetes.config import new_client_from_config

from repair import Settings
from repair.engine.access import Connection
from repair.engine.observer import Observer
from repair.engine.runs import run
from repair.engine.scanning.source import Aborted
from repair.gateway.budget import Budget, Pace
from repair.gateway.client import transport_of
from tests.controlplane.binaries import binary
from tests.support import command
from tests.support.objects import make

#: The real waits, shortened. Tests of the command itself use the real ones.
QUICK = Pace(backoff=0.005, settle=0.02, silence=0.05, work=10, poll=0.02, lease=3)
ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"


class World:
    def __init__(self, plane, folder):
        self.plane, self.admin, self.folder = plane, plane.admin, folder
        self.kubeconfig = plane.kubeconfig(folder / "kubeconfig")
        self._position = plane.audit_position()

    def load(self, objects):
        return self.admin.load(objects)

    def client(self, via=None, token=None):
        """Made as users make it, since each release of the client keeps its token under another key."""
        kubeconfig = self.plane.kubeconfig(self.folder / f"{uuid.uuid4().hex}.kubeconfig", token, via and via.url)
        return new_client_from_config(kubeconfig, persist_config=False)

    def run(self, via=None, token=None, pod_namespace="", pace=QUICK, budget=None, before_writing=None, **settings):
        class Interrupting(Observer):
            def confirm(self, plan):
                before_writing()
                return True

        settings = Settings(**{"min_age": "0s"} | settings)
        observer = Interrupting() if before_writing else Observer()
        budget = budget or Budget(settings.timeout.total_seconds())
        to = Connection(transport_of(self.client(via, token)), budget, observer, pod_namespace, pace)
        try:
            report = run(to, settings)
        except Aborted as aborted:
            report = aborted.report
        assert [each for each in report.errors if each.verb == "check"] == []
        return report

    def grant(self, rules, namespace=None, name="limited"):
        """Gives the user `limited` these rules, in a namespace or everywhere."""
        kind, group = "Role" if namespace else "ClusterRole", "rbac.authorization.k8s.io"
        marker = uuid.uuid4().hex
        rules = [*rules, {"apiGroups": ["marker.test"], "resources": [marker], "verbs": ["get"]}]
        binding = {
            "roleRef": {"apiGroup": group, "kind": kind, "name": name},
            "subjects": [{"kind": "User", "name": "limited"}],
        }
        self.load(
            [
                make(f"{group}/v1", kind, name, namespace, {"rules": rules}),
                make(f"{group}/v1", f"{kind}Binding", name, namespace, binding),
            ]
        )
        # The authorizer learns of it through a watch. Nothing else allows the marker, so that tells when it has.
        asked = {"group": "marker.test", "resource": marker, "verb": "get", "namespace": namespace}
        review = {"spec": {"user": "limited", "resourceAttributes": asked}}
        for _ in range(600):
            if self.admin.call("POST", ACCESS_REVIEWS, review)["status"]["allowed"]:
                return
            time.sleep(0.05)
        raise TimeoutError(f"the authorizer did not learn of the {kind} {name}")

    def flags(self, via=None, token=None):
        kubeconfig = self.plane.kubeconfig(self.folder / "run.kubeconfig", token, via and via.url)
        return [f"--kubeconfig={kubeconfig}", "--min-age=0s"]

    def command(self, *arguments, via=None, token=None, **options):
        return command.olm_repair(*self.flags(via, token), *arguments, **options)

    def shell(self, line, token=None, **options):
        """A real `sh`, with a `kubectl` that reaches this control plane."""
        kubeconfig = self.plane.kubeconfig(self.folder / "shell.kubeconfig", token or self.plane.tokens["admin"])
        env = command.environment(KUBECONFIG=kubeconfig, HOME=str(self.plane.folder))
        env["PATH"] = f"{Path(binary('kubectl')).parent}:{Path(command.COMMAND).parent}:{env['PATH']}"
        options = {"capture_output": True, "text": True, "timeout": 120, "cwd": self.folder} | options
        return subprocess.run(["sh", "-c", line], env=env, **options)

    def requests(self):
        """What the audit log has gained since it was last asked."""
        position, self._position = self._position, self.plane.audit_position()
        return self.plane.audited(position)

    def writes(self):
        return [
            (each["verb"], "/".join(filter(None, (ref["resource"], ref.get("subresource")))), ref.get("name"))
            for each in self.requests()
            if each["verb"] not in ("get", "list", "watch")
            for ref in [each["objectRef"]]
        ]


def outcomes(report):
    return {
        each.code: each.outcome if each.reason is None else f"{each.outcome}: {each.reason}" for each in report.findings
    }
