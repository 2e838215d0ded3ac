"""Finds the control plane's programs, Helm and Argo CD, and installs them from conda-forge on first use."""

import asyncio
import fcntl
import os
import subprocess
import sys
from pathlib import Path

VERSION = os.environ.get("KUBERNETES_VERSION", "1.34")
HELM_VERSION = os.environ.get("HELM_VERSION", "3")
ARGOCD_VERSION = os.environ.get("ARGOCD_VERSION", "3.4")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "olm-repair"
PACKAGES = {
    "kube-apiserver": f"kubernetes-server {VERSION}.*",
    "etcd": "etcd",
    "kubectl": f"kubernetes-client {VERSION}.*",
}


def binary(name):
    """A missing program is an error. No test is ever skipped for it."""
    if assets := os.environ.get("KUBEBUILDER_ASSETS"):
        path = Path(assets) / name
        if not os.access(path, os.X_OK):
            raise FileNotFoundError(f"KUBEBUILDER_ASSETS has no {name}: {path}")
        return str(path)
    return _installed(f"kubernetes-{VERSION}", *PACKAGES.values()) + f"/bin/{name}"


def helm():
    """In a folder of its own, so that it serves every version of Kubernetes and goes with KUBEBUILDER_ASSETS too."""
    return _installed(f"helm-{HELM_VERSION}", f"kubernetes-helm {HELM_VERSION}.*") + "/bin/helm"


def argocd():
    return _installed(f"argocd-{ARGOCD_VERSION}", f"argocd-cli {ARGOCD_VERSION}.*") + "/bin/argocd"


def _installed(folder, *packages):
    prefix = CACHE / folder
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            print(f"Installing {', '.join(packages)} into {prefix} ...", file=sys.stderr)
            subprocess.run([sys.executable, __file__, str(prefix), *packages], check=True)
            (prefix / "installed").touch()
    return str(prefix)


async def install(prefix, packages):
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # The installer's threads can still be running, and would crash an interpreter that shuts down.
    os._exit(0)
