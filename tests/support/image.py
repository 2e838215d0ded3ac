"""Builds the real Dockerfile with buildah, which needs no engine and no registry."""

import os
import shutil
import subprocess

from tests.support.manifests import ROOT

CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


class Buildah:
    def __init__(self, folder):
        self.folder = folder
        storage = ["--storage-driver=vfs", f"--root={folder / 'storage'}", f"--runroot={folder / 'run'}"]
        self.command = ["buildah", *storage]
        self.env = os.environ | {"BUILDAH_ISOLATION": "chroot"}

    def __call__(self, *arguments, check=True):
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def build_base(self):
        """Makes `localhost/base`: Debian with Python. By itself it only sleeps."""
        root, packages = self.folder / "debian", "--include=python3,python3-venv,ca-certificates"
        subprocess.run(
            ["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True, capture_output=True
        )
        shutil.rmtree(root / "var/cache/apt")
        # The build reaches the package index as this machine does.
        shutil.copy(CERTIFICATES, root / CERTIFICATES[1:])
        (root / "etc/pip.conf").write_text(f"[global]\ncert = {CERTIFICATES}\n")
        base = self("from", "scratch").stdout.strip()
        self("add", base, root, "/")
        self("config", "--env=PATH=/usr/local/bin:/usr/bin:/bin", '--entrypoint=["sleep", "infinity"]', base)
        self("commit", "--rm", base, "localhost/base")

    def build(self):
        """Makes `localhost/olm-repair` on that base."""
        self("build", "--pull-never", "--build-arg=BASE_IMAGE=localhost/base", "--tag=localhost/olm-repair", ROOT)
