import os
from pathlib import Path

import pytest

from tests.node.node import node


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    if os.getppid() != 1 or any(Path("/var/log").iterdir()):
        pytest.fail("A kubelet would change this machine. Run these with `make test-node`.", pytrace=False)
    with node(tmp_path_factory.mktemp("node")) as running:
        yield running
