"""Each pytest worker has one control plane in a private network. Each test gets it empty, with fresh controllers."""

import os

import pytest

# gRPC reads these when it is imported. Its fork handlers are of no use to a child that runs another program.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
pytest.register_assert_rewrite("tests.olm.harness")

from tests.controlplane.binaries import binary  # noqa: E402
from tests.controlplane.server import control_plane  # noqa: E402
from tests.olm.harness import cleanup, controllers, requirements  # noqa: E402
from tests.olm.harness.api import Api  # noqa: E402
from tests.olm.harness.cluster import Cluster  # noqa: E402
from tests.olm.harness.kubelet import Kubelet  # noqa: E402
from tests.olm.harness.network import private_network  # noqa: E402


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that the other workers do not wait for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_busy_namespace.py")


@pytest.fixture(scope="package")
def api(tmp_path_factory):
    requirements.program("olm")
    requirements.folder("OLM_CRDS")
    # The first use installs the programs, which takes the real network.
    binary("kube-controller-manager")
    folder = tmp_path_factory.mktemp("plane")
    with private_network(), control_plane(folder) as plane:
        api = Api(plane)
        api.create("Namespace", None, controllers.OLM_NAMESPACE)
        api.create("OLMConfig", None, "cluster")
        kubeconfig = plane.kubeconfig(folder / "admin.kubeconfig", plane.tokens["admin"])
        with controllers.controller_manager(kubeconfig, folder):
            yield api


@pytest.fixture(scope="package")
def kubelet(api):
    return Kubelet(api)


@pytest.fixture
def bare_cluster(api, kubelet, tmp_path):
    """No OLM runs in it yet."""
    kept = set(cleanup.inventory(api))
    cluster = Cluster(api, kubelet, tmp_path)
    with cluster.running:
        yield cluster
        print(cluster.describe())
    kubelet.reset()
    cleanup.remove_all_but(api, kept)


@pytest.fixture
def cluster(bare_cluster):
    bare_cluster.start_olm()
    return bare_cluster


@pytest.fixture
def team(cluster):
    return cluster.tenant()
