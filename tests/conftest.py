import os
import re
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings

from tests.controlplane.server import control_plane
from tests.support.proxy import proxy_to
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Each worker has its own `now`, and all must give a test the same name."""
    return argname if isinstance(val, str) and re.search(r"\d\d:\d\d:\d\d", val) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Sweeps are the property tests, and of a cluster test with more than two cases, all but the first."""
    cases = defaultdict(list)
    for item in items:
        if hasattr(item.function, "hypothesis"):
            item.add_marker("sweep")
        elif item.path.parent.name == "cluster":
            cases[item.function].append(item)
    for _, *others in cases.values():
        for item in others if len(others) > 1 else ():
            item.add_marker("sweep")


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch):
    """No test may load the developer's kubeconfig or settings, or leave loopback through a proxy."""
    for name in list(os.environ):
        if name.upper().startswith(("OLM_REPAIR_", "KUBERNETES_SERVICE", "POD_NAMESPACE")) or "_PROXY" in name.upper():
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", "/nonexistent/kubeconfig")


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("plane"), olm_v1=True) as running:
        yield running


@pytest.fixture
def world(plane, tmp_path):
    yield World(plane, tmp_path)
    plane.admin.wipe()


@pytest.fixture
def proxy(world):
    with proxy_to(world.plane) as running:
        yield running
