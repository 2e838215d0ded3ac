"""`make test-node`: builds the images, then runs pytest in namespaces of its own. The arguments go to pytest.

A kubelet changes the machine that it runs on. In here it has its own network, mounts and processes, and they all end
with pytest. Only its cgroups outlast that, and are removed below.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.controlplane.binaries import binary
from tests.node.node import ADDRESS, BASE, CGROUP, CNI, IMAGE, IMAGES
from tests.support.image import Buildah

CGROUPS = Path("/sys/fs/cgroup")
#: It says when it is in its user namespace, and waits for the maps of ids.
ENTER = 'echo >&"$0"; read -r _; exec unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc "$@"'
PREPARE = f"""set -e
for each in /run /var/lib /var/log; do mount -t tmpfs none $each; done
# The kubelet would change these for the whole machine.
for each in /proc/sys/vm /proc/sys/kernel; do mount -o bind,ro $each $each; done
mount --make-rshared /
ip link set lo up
ip address add {ADDRESS}/32 dev lo
"$@"
"""


def lacking():
    programs = ("containerd", "runc", f"{CNI}/bridge", "buildah", "debootstrap", "ip")
    yield from (each for each in programs if not shutil.which(each))
    if os.geteuid():
        yield "root"
    if not (CGROUPS / "memory").is_dir():
        yield "cgroup v1"


def build_images():
    """The base is kept from run to run."""
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        buildah = Buildah(Path(folder))
        if (IMAGES / "base.tar").exists():
            buildah("tag", buildah("pull", "-q", f"oci-archive:{IMAGES}/base.tar").stdout.strip(), "localhost/base")
        else:
            buildah.build_base()
            buildah("push", "localhost/base", f"oci-archive:{folder}/base.tar:{BASE}")
            shutil.move(f"{folder}/base.tar", IMAGES)
        buildah.build()
        buildah("push", "localhost/olm-repair", f"oci-archive:{IMAGES}/olm-repair.tar:{IMAGE}")


@contextmanager
def cgroups():
    roots = {each.resolve() / CGROUP for each in CGROUPS.iterdir() if each.is_dir()}
    try:
        for root in roots:
            root.mkdir(exist_ok=True)
        for name in ("cpuset.cpus", "cpuset.mems"):
            (CGROUPS / "cpuset" / CGROUP / name).write_text((CGROUPS / "cpuset" / name).read_text())
        yield
    finally:
        for folder, _, _ in (each for root in roots for each in os.walk(root, topdown=False)):
            with suppress(OSError):
                Path(folder).rmdir()


def isolated(*command):
    """In a user namespace the kubelet goes on without what it may not change. The ids map to themselves."""
    ours, theirs = os.pipe()
    enter = ["unshare", "--user", "bash", "-c", ENTER, str(theirs), "sh", "-c", PREPARE, "sh"]
    with subprocess.Popen([*enter, *command], stdin=subprocess.PIPE, pass_fds=[theirs]) as child:
        try:
            os.close(theirs)
            os.read(ours, 1)
            for name in ("uid_map", "gid_map"):
                Path(f"/proc/{child.pid}/{name}").write_text(f"0 0 {2**31}")
            child.communicate(b"\n")
        finally:
            child.kill()
    return child.returncode


def main():
    if missing := ", ".join(lacking()):
        return f"A kubelet cannot run here without: {missing}. tests/pure has the same faults as saved states."
    # Both take the real network.
    binary("kubelet")
    print("Building the image ...", flush=True)
    build_images()
    with cgroups():
        return isolated(sys.executable, "-m", "pytest", "-q", "tests/node", *sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
