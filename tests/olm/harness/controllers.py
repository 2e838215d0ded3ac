"""Starts, kills and restarts the real controllers."""

import os
import subprocess
import threading
import time

from tests.controlplane.binaries import binary
from tests.olm.harness.requirements import program
from tests.olm.harness.waiting import steady

OLM_NAMESPACE = "olm"


class Controller:
    """One program, which is started again when it exits, as in a pod. OLM exits once it has labelled what it found."""

    def __init__(self, arguments, kubeconfig, log):
        self._arguments, self._log = arguments, log
        # Nothing of the developer's own. A streamed list needs a newer etcd than the control plane may have.
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(log.parent),
            "KUBECONFIG": kubeconfig,
            "KUBE_FEATURE_WatchListClient": "false",
        }
        self._lock = threading.RLock()
        self._child = None

    def start(self):
        with self._lock, self._log.open("ab") as log:
            self._child = subprocess.Popen(
                self._arguments,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            threading.Thread(target=self._supervise, args=[self._child], daemon=True).start()

    def _supervise(self, child):
        if child.wait():
            time.sleep(1)
        with self._lock:
            if self._child is child:
                self.start()

    def kill(self):
        with self._lock:
            child, self._child = self._child, None
        if child:
            child.kill()
            child.wait()

    def wait_until_idle(self):
        """Its log shows a retry even when that changes no object."""
        steady(lambda: self._log.stat().st_size, f"{self._log.name} has stopped growing", seconds=3)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


def catalog_operator(kubeconfig, folder):
    flags = [f"--kubeconfig={kubeconfig}", f"--namespace={OLM_NAMESPACE}", "--install-plan-retry-timeout=3s"]
    return Controller([program("catalog"), *flags], kubeconfig, folder / "catalog.log")


def olm_operator(kubeconfig, folder):
    return Controller([program("olm"), f"--namespace={OLM_NAMESPACE}"], kubeconfig, folder / "olm.log")


def controller_manager(kubeconfig, folder):
    """Only the parts of Kubernetes that OLM relies on."""
    flags = ["--leader-elect=false", "--controllers=garbagecollector,namespace"]
    return Controller(_controller_manager(kubeconfig, flags), kubeconfig, folder / "controller-manager.log")


def leader_elector(kubeconfig, folder, namespace, lease, pod):
    """client-go's real leader election under a pod's name, in a program that does nothing else."""
    flags = [
        f"--leader-elect-resource-namespace={namespace}",
        f"--leader-elect-resource-name={lease}",
        "--leader-elect-lease-duration=24h",
        "--leader-elect-retry-period=500ms",
        "--controllers=ttl",
    ]
    named = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', pod]
    return Controller([*named, *_controller_manager(kubeconfig, flags)], kubeconfig, folder / f"{pod}.log")


def _controller_manager(kubeconfig, flags):
    return [binary("kube-controller-manager"), f"--kubeconfig={kubeconfig}", "--secure-port=0", *flags]
