"""Breaks a small cluster on a real API server, and lets olm-repair mend it."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.controlplane.binaries import binary
from tests.controlplane.server import control_plane
from tests.support import catalogs, scenes, upgrades, waiting
from tests.support import objects as o
from tests.support.command import COMMAND


def broken_cluster():
    wrong_channel = o.condition(
        "ResolutionFailed",
        "constraints not satisfiable: no operators found in channel stabel of package ledger in the catalog "
        "referenced by subscription ledger, subscription ledger exists",
    )
    root_cause = [
        *o.ground("billing"),
        *o.installed("invoices", "billing", conditions=[wrong_channel]),
        o.subscription("ledger", "billing", conditions=[wrong_channel]),
    ]
    failed_upgrade = [*upgrades.stored_version("reports"), upgrades.alpha(ns="reports")]
    messaging = [
        *o.ground("messaging"),
        *(each for name in ("mail", "queue") for each in catalogs.running(name, ns="messaging")),
    ]
    return scenes.three_faults() + scenes.overlap() + root_cause + failed_upgrade + waiting_upgrades() + messaging


def waiting_upgrades():
    """The first only gains a right. The second changes its selector, and needs an API that the cluster lacks."""
    secrets = [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]
    monitor = o.make("monitoring.coreos.com/v1", "ServiceMonitor", "alpha", None, {})
    return [
        *waiting.waiting(new=waiting.csv(ns="search", rules=secrets), ns="search"),
        *waiting.waiting(monitor, new=waiting.csv(ns="shop", selector={"name": "alpha"}), ns="shop"),
    ]


def next_catalog(folder):
    """A mirror with only the newest versions. They lead on from what `mail` runs, and not from what `queue` runs."""
    mail = catalogs.package("mail", catalogs.v("1.1.0", replaces="1.0.0"), "1.2.0")
    queue = catalogs.package("queue", catalogs.v("2.0.0", replaces="1.4.0"), "2.1.0")
    return f"--catalog=messaging/catalog={catalogs.written(folder / 'mirror.json', mail, queue)}"


def step(title, kubeconfig, *arguments):
    print(f"\n=== {title}\n$ {shlex.join(['olm-repair', *arguments])}", flush=True)
    env = {key: value for key, value in os.environ.items() if not key.startswith(("OLM_REPAIR_", "POD_NAMESPACE"))}
    subprocess.run([COMMAND, *arguments], env=env | {"KUBECONFIG": kubeconfig}, stdin=subprocess.DEVNULL, check=True)


def tour(plane, kubeconfig):
    # The faults are seconds old, and by default the tool leaves those to OLM for five minutes.
    step("1. A dry run shows what is stuck", kubeconfig, "--dry-run", "--min-age=0s")
    step("2. The repair", kubeconfig, "--min-age=0s")
    position = plane.audit_position()
    step("3. A second run changes nothing", kubeconfig, "--min-age=0s")
    writes = [each for each in plane.audited(position) if each["verb"] not in ("get", "list")]
    print(f"\nThe API server's audit log shows {len(writes)} writes in the second run.")
    step("4. Which of the upgrades that wait for approval would fail", kubeconfig, "preflight")
    mirror = next_catalog(Path(kubeconfig).parent)
    step("5. Which operators a new mirror would strand", kubeconfig, "preflight", mirror)
    print("\nTo try things on this cluster yourself: make playground")
    return 1 if writes else 0


def playground(kubeconfig):
    folders = f"{Path(COMMAND).parent}:{Path(binary('kubectl')).parent}"
    print(
        f"\nThe broken cluster is up until you press Ctrl-C. In another terminal:\n\n  export KUBECONFIG={kubeconfig}"
    )
    print(f'  export PATH={shlex.quote(folders)}:"$PATH"\n  olm-repair --dry-run --min-age=0s')
    print(f"  olm-repair preflight {next_catalog(Path(kubeconfig).parent)}", flush=True)
    signal.pause()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="leave the cluster broken and running until Ctrl-C")
    keep = parser.parse_args().keep
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("Starting etcd and kube-apiserver on loopback ...", flush=True)
    try:
        with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(folder) as plane:
            plane.admin.load(broken_cluster())
            kubeconfig = plane.kubeconfig(Path(folder) / "kubeconfig")
            return playground(kubeconfig) if keep else tour(plane, kubeconfig)
    except KeyboardInterrupt:
        print("\nStopped, and cleaned up.")
        return 0 if keep else 130


if __name__ == "__main__":
    sys.exit(main())
