"""Starts, kills and restarts the real controllers."""

import os
import subprocess
import threading
import time

import urllib3

from tests.controlplane.binaries import binary
from tests.olm.harness.requirements import program
from tests.olm.harness.waiting import steady

OLM_NAMESPACE = "olm"
RUNS_A_PLAN = "syncInstallPlans"
GOROUTINES = "http://127.0.0.1:8080/debug/pprof/goroutine?debug=1"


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

    @property
    def runs(self):
        return self._child is not None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class CatalogOperator(Controller):
    """It sends five requests a second, so it can have work queued for long after its last write."""

    def __init__(self, kubeconfig, folder):
        # With --debug it shows its goroutines.
        flags = [f"--namespace={OLM_NAMESPACE}", "--install-plan-retry-timeout=3s", "--debug"]
        super().__init__([program("catalog"), f"--kubeconfig={kubeconfig}", *flags], kubeconfig, folder / "catalog.log")

    def is_idle(self, function=""):
        """Whether every worker waits at an empty queue. With a `function`, whether no worker is in that one."""
        try:
            stacks = urllib3.request("GET", GOROUTINES, retries=False).data.decode().split("\n\n")
        except urllib3.exceptions.HTTPError:
            return False
        workers = [each for each in stacks if "queueinformer.(*operator).processNextWorkItem" in each]
        busy = [each for each in workers if not ("sync.(*Cond).Wait" in each and "util/workqueue" in each)]
        return bool(workers) and not any(function in each for each in busy)

    def wait_until_idle(self):
        steady(self.is_idle, "the catalog operator is idle")


def olm_operator(kubeconfig, folder, certificate):
    """With a certificate it serves its metrics on another port, and leaves 8080 to the catalog operator."""
    tls = [f"--tls-cert={certificate}", f"--tls-key={certificate.with_suffix('.key')}"]
    return Controller([program("olm"), f"--namespace={OLM_NAMESPACE}", *tls], kubeconfig, folder / "olm.log")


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
