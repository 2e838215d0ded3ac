"""One node: containerd, a kubelet, the scheduler and the controller manager. No OLM runs, so a CSV keeps its phase."""

import json
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from repair.version import __version__
from tests.controlplane.binaries import CACHE, binary
from tests.controlplane.server import control_plane, process
from tests.olm.harness.waiting import eventually

#: That of the `kubernetes` Service. The node has it too, so that pods need no kube-proxy.
ADDRESS = "10.96.0.1"
CGROUP = "olm-repair-test"
CNI = "/usr/lib/cni"
IMAGES = CACHE / "node"
BASE = "example.test/base:1"
#: As docs/install.md calls it.
IMAGE = f"registry.example.com/olm-repair:{__version__}"


def containerd(folder):
    network = {"type": "bridge", "isDefaultGateway": True, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}
    (folder / "cni").mkdir()
    (folder / "cni/pods.conf").write_text(json.dumps({"cniVersion": "1.0.0", "name": "pods"} | network))
    (folder / "containerd.toml").write_text(f"""
        version = 2
        root = "{folder}/containerd"
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{BASE}"
        disable_apparmor = true
        restrict_oom_score_adj = true
        cni.bin_dir = "{CNI}"
        cni.conf_dir = "{folder}/cni"
    """)
    return ["containerd", f"--config={folder}/containerd.toml"]


def kubelet(folder, kubeconfig):
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupRoot": f"/{CGROUP}",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "failCgroupV1": False,
        "failSwapOn": False,
        "featureGates": {"KubeletInUserNamespace": True},
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "volumePluginDir": f"{folder}/plugins",
        # A full disk must not cost the images, which cannot be pulled again.
        "evictionHard": {"memory.available": "50Mi"},
        "imageGCHighThresholdPercent": 100,
    }
    (folder / "kubelet.json").write_text(json.dumps(settings))
    flags = [f"--config={folder}/kubelet.json", f"--node-ip={ADDRESS}", "--hostname-override=node"]
    return [binary("kubelet"), f"--kubeconfig={kubeconfig}", *flags]


@contextmanager
def node(folder):
    """Gives its control plane. Each program's log is in the folder."""
    reachable = [
        "--bind-address=0.0.0.0",
        f"--service-cluster-ip-range={ADDRESS}/24",
        "--kubelet-preferred-address-types=InternalIP",
    ]
    with ExitStack() as running:

        def start(command):
            running.enter_context(process(command, folder / f"{Path(command[0]).name}.log"))

        start(containerd(folder))
        plane = running.enter_context(control_plane(folder, port=443, flags=reachable))
        for archive in ("base.tar", "olm-repair.tar"):
            subprocess.run(["ctr", "-n", "k8s.io", "images", "import", IMAGES / archive], check=True)
        kubeconfig = plane.kubeconfig(folder / "admin.kubeconfig", plane.tokens["admin"])
        alone = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        start([binary("kube-scheduler"), *alone])
        own = [f"--root-ca-file={plane.ca}", f"--flex-volume-plugin-dir={folder}/plugins"]
        start([binary("kube-controller-manager"), *alone, *own])
        start(kubelet(folder, kubeconfig))

        def takes_pods():
            return any(not each["spec"].get("taints") for each in plane.admin.call("GET", "/api/v1/nodes")["items"])

        eventually(takes_pods, f"the node is ready; see the logs in {folder}")
        yield plane
