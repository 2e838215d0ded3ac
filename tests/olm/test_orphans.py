"""`deployment-immutable` under Kubernetes' own garbage collector and workload controllers."""

from tests.controlplane.binaries import binary
from tests.controlplane.server import control_plane, process
from tests.olm.harness.waiting import eventually
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.world import World, outcomes

CONTROLLERS = ("--controllers=garbagecollector,deployment,replicaset", "--leader-elect=false", "--secure-port=0")


def test_what_the_deployment_owns_stays_and_its_pod_does_not(tmp_path):
    # Its own control plane, since the controllers would take the other tests' objects for theirs.
    with control_plane(tmp_path) as plane:
        world, scene = World(plane, tmp_path), u.selector_changed()
        secret = o.make("v1", "Secret", "key", o.NS, {"data": {"key": "dmFsdWU="}}, owners=scene[-1:])
        world.load([*scene, secret])
        kubeconfig = plane.kubeconfig(tmp_path / "admin.kubeconfig", plane.tokens["admin"])

        def listed(group, plural):
            return world.admin.call("GET", f"{group}/namespaces/{o.NS}/{plural}")["items"]

        arguments = [binary("kube-controller-manager"), f"--kubeconfig={kubeconfig}", *CONTROLLERS]
        with process(arguments, tmp_path / "controller-manager.log"):
            eventually(lambda: listed("/api/v1", "pods"), "the Deployment has a pod")
            # The garbage collector starts last.
            [stray] = world.load([o.config_map("stray", o.NS, owners=[o.csv("gone.v1.0.0")])])
            eventually(lambda: not world.admin.get(stray), "the garbage collector runs")

            report = world.run(repair="deployment-immutable", checks="deployment-immutable")

            assert outcomes(report) == {"deployment-immutable": "repaired"}
            eventually(lambda: not listed("/apis/apps/v1", "deployments") + listed("/api/v1", "pods"), "both are gone")
            assert [each for each in listed("/apis/apps/v1", "replicasets") if each["spec"]["replicas"]] == []
            assert "ownerReferences" not in world.admin.get(secret)["metadata"]
