"""One test's cluster: OLM's controllers, and the real command to run against them."""

from contextlib import ExitStack, contextmanager

import yaml

from tests.olm.harness import controllers
from tests.olm.harness.api import condition
from tests.olm.harness.controllers import RUNS_A_PLAN
from tests.olm.harness.tenant import Tenant
from tests.olm.harness.waiting import steady
from tests.support import command

SHOWN_ON_FAILURE = ("Subscription", "InstallPlan", "ClusterServiceVersion", "ClusterExtension")


class Run:
    """What one run of the command reported, and what the API server's audit log saw it do."""

    def __init__(self, finished, requests, status):
        print(finished.err, finished.out, sep="\n")
        assert finished.status == status
        self.report, self.requests = finished.report, requests
        assert status or self.report["errors"] == []
        self.findings = self.report["findings"]

    @property
    def outcomes(self):
        return [(each["code"], each["outcome"]) for each in self.findings]

    @property
    def writes(self):
        """Besides the tool's own Lease and Events."""
        return [
            (each["verb"], target["resource"], target.get("name"))
            for each in self.requests
            if each["verb"] not in ("get", "list", "watch")
            for target in [each["objectRef"]]
            if target["resource"] != "events" and target.get("name") != "olm-repair"
        ]

    def states(self, namespace):
        return {each["package"]: each["state"] for each in self.report["operators"] if each["namespace"] == namespace}

    def assert_repaired(self, *codes, confirmed=True):
        """`confirmed=None` is for a repair of which no controller gives a sign."""
        assert self.outcomes == [(code, "repaired") for code in codes]
        if confirmed is not None:
            assert [each["confirmed"] for each in self.findings] == [confirmed] * len(codes)

    def assert_only_reported(self, *codes):
        assert self.outcomes == [(code, "reported") for code in codes]
        assert self.writes == []


def wording(finding):
    return " ".join([finding["summary"], *finding["evidence"], finding["advice"]])


class Cluster:
    def __init__(self, api, kubelet, folder):
        self.api, self.kubelet, self.folder = api, kubelet, folder
        self.kubeconfig = api.plane.kubeconfig(folder / "admin.kubeconfig", api.plane.tokens["admin"])
        #: What is entered here ends with the test.
        self.running = ExitStack()
        self.catalog_operator = controllers.CatalogOperator(self.kubeconfig, folder)
        self.olm_operator = controllers.olm_operator(self.kubeconfig, folder, api.plane.ca)

    def start_olm(self):
        self.running.enter_context(self.catalog_operator)
        self.running.enter_context(self.olm_operator)

    @contextmanager
    def stopped(self, controller):
        controller.kill()
        yield
        controller.start()

    def tenant(self, name="team-a", targets=None):
        return Tenant(self, name, targets)

    def resolution_fails(self, namespace=None):
        conditions = [condition(each, "ResolutionFailed") for each in self.api.list("Subscription", namespace)]
        return any(each.get("status") == "True" for each in conditions)

    def has_nothing_queued(self):
        """Apart from a resolver that fails, which can loop for ever."""
        if not self.catalog_operator.runs or self.catalog_operator.is_idle():
            return True
        phases = [each.get("status", {}).get("phase") for each in self.api.list("InstallPlan")]
        return self.resolution_fails() and "Installing" not in phases and self.catalog_operator.is_idle(RUNS_A_PLAN)

    def olm_repair(self, *arguments, status=0):
        # With --min-age=0s, whatever OLM is just doing looks stuck.
        steady(self.has_nothing_queued, "OLM has no work queued")
        plane = self.api.plane
        position = plane.audit_position()
        flags = [f"--kubeconfig={plane.kubeconfig(self.folder / 'repair.kubeconfig')}", "-o", "json"]
        finished = command.olm_repair(
            *arguments,
            *flags,
            *([] if arguments[:1] in (("rollback",), ("approve",), ("preflight",)) else ["--min-age=0s"]),
        )
        requests = [each for each in plane.audited(position) if each["user"]["username"] == "repair"]
        return Run(finished, requests, status)

    def describe(self):
        """Where OLM has got to, for the output of a failing test."""
        left_out = ("plan", "catalogHealth", "bundleLookups", "requirementStatus", "cleanup")
        found = {}
        for kind in SHOWN_ON_FAILURE:
            for obj in self.api.list(kind):
                status = {key: value for key, value in obj.get("status", {}).items() if key not in left_out}
                if kind == "ClusterServiceVersion":
                    status.pop("conditions", None)
                found[f"{kind} {obj['metadata'].get('namespace', '')}/{obj['metadata']['name']}"] = status
        return f"The controllers' logs are in {self.folder}\n{yaml.safe_dump(found, width=200)}"
