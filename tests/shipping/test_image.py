"""Builds the real Dockerfile with buildah, which needs no engine, and runs it as a pod would."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import scenes
from tests.support.image import Buildah
from tests.support.manifests import ROOT, Installed


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    buildah = Buildah(folder)
    buildah.build_base()
    buildah.build()
    buildah("from", "--pull-never", "--name=pod", "localhost/olm-repair")
    yield buildah
    shutil.rmtree(folder)


def test_the_image_has_a_numeric_user_an_exec_entry_point_and_no_build_tools(buildah):
    config = json.loads(buildah("inspect", "--type=image", "localhost/olm-repair").stdout)["OCIv1"]["config"]
    assert config["User"] == "65532:65532"
    assert config["Entrypoint"] == ["olm-repair"]
    root = Path(buildah("mount", "pod").stdout.strip())
    assert [
        path for name in ("pip*", "gcc", "cc", "make", "git", "hatchling") for path in root.glob(f"*/**/bin/{name}")
    ] == []
    assert not (root / "source").exists()


def test_every_package_in_the_image_is_pinned(buildah):
    program = "import importlib.metadata as m; print(*(f'{d.name}=={d.version}' for d in m.distributions()))"
    installed = set(buildah("run", "pod", "python3", "-I", "-c", program).stdout.lower().replace("_", "-").split())
    pinned = set((ROOT / "constraints.txt").read_text().lower().replace("_", "-").split())
    assert [each.partition("==")[0] for each in installed - pinned] == ["olm-repair"]


def test_it_repairs_with_in_cluster_credentials_under_any_uid_with_nowhere_to_write(buildah, world, tmp_path):
    world.load(scenes.three_faults())
    installed = Installed(world, "repair", "ops")
    secrets, nothing = tmp_path / "serviceaccount", tmp_path / "empty"
    secrets.mkdir()
    nothing.mkdir()
    for name, content in {"token": installed.token, "ca.crt": world.plane.ca.read_text(), "namespace": "ops"}.items():
        (secrets / name).write_text(content)
    env = installed.env | {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": world.plane.port}
    pod = [
        "run",
        "--user=1000770000:0",
        # /var/run links to /run, and buildah would follow that link out of the image.
        f"--volume={secrets}:/run/secrets/kubernetes.io/serviceaccount:ro",
        # buildah has no read-only root. For this uid, covering the folders that anyone may write comes to the same.
        *(f"--volume={nothing}:{folder}:ro" for folder in ("/tmp", "/var/tmp", "/var/mail", "/var/local", "/run/lock")),
        *(f"--env={key}={value}" for key, value in env.items()),
        "pod",
        "--",
    ]
    assert (
        buildah(*pod, "find", "/", "-xdev", "-type", "d", "-writable", "-not", "-path", "/dev*", check=False).stdout
        == ""
    )
    done = buildah(*pod, "olm-repair", *installed.arguments, "--min-age=0s", "-o", "json")
    assert f"Context in-cluster, server {world.plane.url}," in done.stderr
    assert [each["outcome"] for each in json.loads(done.stdout)["findings"]] == ["repaired"] * 3
    assert ("create", "leases", None) in world.writes()
