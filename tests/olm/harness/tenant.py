"""One namespace of OLM v0's operators."""

from tests.olm.harness.api import VERSIONS, condition
from tests.olm.harness.bundles import GROUP
from tests.olm.harness.catalog_server import CHANNEL, catalog_server
from tests.olm.harness.controllers import RUNS_A_PLAN
from tests.olm.harness.waiting import consistently, eventually, steady

CSV = "ClusterServiceVersion"
#: The fields of a Subscription's status that bind it to its CSV and plan.
BINDING = ("installedCSV", "currentCSV", "state", "installPlanRef", "installplan", "installPlanGeneration")
UNBOUND = dict.fromkeys(BINDING)


class Tenant:
    def __init__(self, cluster, name, targets=None):
        """It watches itself unless `targets` says otherwise. No targets means all namespaces."""
        self.cluster, self.api, self.name = cluster, cluster.api, name
        self.api.create("Namespace", None, name)
        self.create("ServiceAccount", "default")
        self.create("OperatorGroup", "group", spec={"targetNamespaces": [name] if targets is None else targets})

    def get(self, kind, name):
        return self.api.get(kind, self.name, name)

    def list(self, kind):
        return self.api.list(kind, self.name)

    def create(self, kind, name, metadata=None, **body):
        return self.api.create(kind, self.name, name, metadata, **body)

    def patch(self, kind, name, **body):
        return self.api.patch(kind, self.name, name, **body)

    def delete(self, kind, name):
        self.api.delete(kind, self.name, name)

    def publish(self, *bundles, pullable=True, wait=True):
        """From now on, the namespace's catalog holds just these. A new address is what makes OLM read it again."""
        if pullable:
            self.cluster.kubelet.allow_pull(bundles)
        address = self.cluster.running.enter_context(catalog_server(bundles))
        write = self.patch if self.get("CatalogSource", "catalog") else self.create
        write("CatalogSource", "catalog", spec={"sourceType": "grpc", "address": address})

        def connected():
            state = self.get("CatalogSource", "catalog").get("status", {}).get("connectionState", {})
            return (state.get("address"), state.get("lastObservedState")) == (address, "READY")

        if wait:
            eventually(connected, f"OLM has connected to the catalog of {self.name}")

    def subscribe(self, package, **spec):
        source = {"name": package, "channel": CHANNEL, "source": "catalog", "sourceNamespace": self.name}
        self.create("Subscription", package, spec=source | spec)

    def install(self, *bundles):
        """One after the other, so that each has a plan of its own."""
        self.publish(*bundles)
        for bundle in bundles:
            self.subscribe(bundle.package)
            self.wait_until_installed(bundle)
        self.settle()

    def apply_csv(self, bundle):
        """As a person would, with no Subscription."""
        self.create(CSV, bundle.name, spec=bundle.csv["spec"])

    def phase(self, bundle):
        return (self.get(CSV, bundle.name) or {}).get("status", {}).get("phase")

    def status(self, subscription):
        return self.get("Subscription", subscription).get("status", {})

    def has_condition(self, subscription, kind):
        return condition(self.get("Subscription", subscription), kind).get("status") == "True"

    def plans(self, phase=None, bundle=None):
        return [
            plan
            for plan in self.list("InstallPlan")
            if phase in (None, plan.get("status", {}).get("phase"))
            and (bundle is None or bundle.name in plan["spec"]["clusterServiceVersionNames"])
        ]

    def approve(self, bundle):
        plan = self.wait_for_plan("RequiresApproval", bundle)
        self.patch("InstallPlan", plan["metadata"]["name"], spec={"approved": True})

    def overwrite_status(self, *subscriptions, **fields):
        """OLM is stopped meanwhile, or it would write the old status back from its cache."""
        with self.cluster.stopped(self.cluster.catalog_operator):
            for name in subscriptions:
                self.api.set_status("Subscription", self.name, name, **fields)

    def resync(self, bundle):
        """Has OLM look at the CSV now, and not in five minutes."""
        version = self.get(CSV, bundle.name)["metadata"]["resourceVersion"]
        self.patch(CSV, bundle.name, metadata={"annotations": {"resync": version}})

    def resync_until(self, bundle, phase):
        """Again and again, since OLM's cache may not yet show the change that it should notice."""

        def is_reached():
            self.resync(bundle)
            return self.phase(bundle) == phase

        eventually(is_reached, f"{bundle.name} is {phase}", interval=1)

    def create_owned_by(self, kind, name):
        """As an operator does that makes its own Deployment or CSV the owner of its data. Returns what it made."""
        owner = {
            "apiVersion": VERSIONS[kind],
            "kind": kind,
            "name": name,
            "uid": self.get(kind, name)["metadata"]["uid"],
        }
        made = [(each, f"of-{kind.lower()}-{name}") for each in ("Secret", "ConfigMap")]
        for each in made:
            self.create(*each, {"ownerReferences": [owner]}, data={"key": "dmFsdWU="})
        return made

    def create_replica_set(self, name):
        """As the Deployment controller would, which does not run here."""
        deployment = self.get("Deployment", name)
        owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": deployment["metadata"]["uid"]}
        spec = {key: deployment["spec"][key] for key in ("selector", "template")}
        self.create(
            "ReplicaSet", name, {"ownerReferences": [owner], "labels": spec["selector"]["matchLabels"]}, spec=spec
        )

    def still_has(self, objects):
        consistently(lambda: all(self.get(*each) for each in objects), f"{objects} exist", seconds=2)

    def custom_objects(self, kind, version="v1"):
        return f"/apis/{GROUP}/{version}/namespaces/{self.name}/{kind.lower()}s"

    def create_custom_object(self, kind, name, spec, version="v1", **metadata):
        body = {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": {"name": name} | metadata, "spec": spec}
        self.api.admin.call("POST", self.custom_objects(kind, version), body)

    def wait_for_phase(self, bundle, phase):
        eventually(lambda: self.phase(bundle) == phase, f"{bundle.name} is {phase}")

    def wait_until_gone(self, bundle):
        eventually(lambda: not self.get(CSV, bundle.name), f"{bundle.name} is gone")

    def wait_for_plan(self, phase, bundle):
        plan, *_ = eventually(lambda: self.plans(phase, bundle), f"a plan for {bundle.name} is {phase}")
        if phase in ("Complete", "Failed"):
            # OLM can run it once more from its cache, and would then act on what the test changes next.
            steady(lambda: self.cluster.catalog_operator.is_idle(RUNS_A_PLAN), "OLM runs no plan")
        return plan

    def wait_for_condition(self, subscription, kind):
        eventually(lambda: self.has_condition(subscription, kind), f"{subscription} has {kind}")

    def wait_until_resolution_fails(self):
        eventually(lambda: self.cluster.resolution_fails(self.name), f"resolution fails in {self.name}")

    def wait_until_installed(self, *bundles):
        def is_bound(bundle):
            statuses = [each.get("status", {}) for each in self.list("Subscription")]
            return any(each.get("installedCSV") == each.get("currentCSV") == bundle.name for each in statuses)

        for bundle in bundles:
            self.wait_for_phase(bundle, "Succeeded")
            eventually(lambda bundle=bundle: is_bound(bundle), f"a Subscription is bound to {bundle.name}")

    def settle(self):
        """Waits until OLM has stopped writing here, and has no work queued."""
        steady(lambda: self.cluster.has_nothing_queued() and self.versions(), f"OLM has settled in {self.name}")

    def versions(self):
        kinds = ("Subscription", "InstallPlan", CSV, "Deployment")
        return {kind: [each["metadata"]["resourceVersion"] for each in self.list(kind)] for kind in kinds}

    def stays_without(self, bundle):
        """Without this, a test could pass because OLM had healed the fault by itself."""
        consistently(lambda: self.phase(bundle) != "Succeeded", f"{bundle.name} has not succeeded")
