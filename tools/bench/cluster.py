"""Fills a real API server, and measures olm-repair beside kubectl, and at ten times the size."""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from repair.gateway.budget import Pace
from tests.controlplane.admin import Admin
from tests.controlplane.binaries import VERSION, binary
from tests.controlplane.server import control_plane
from tests.support import objects as o
from tests.support.command import COMMAND, environment
from tests.support.package_server import GLOBAL, package_server
from tests.support.proxy import proxy_to
from tools.bench import bare_requests, fleet
from tools.bench.measure import goal, measure

KINDS = "subscriptions,clusterserviceversions,installplans,apiservices,configmaps,leases,pods"


#: The CronJob's memory limit.
LIMIT_MIB = 256


class Filler(Admin):
    def _seen_by_cache(self, obj):
        """The pause after the fill does that for all objects at once."""
        return obj

    def _namespace(self, obj):
        self.ensure_namespace(obj["metadata"]["name"])


class Bench:
    def __init__(self, plane, namespace):
        self.plane, self.output, self.namespace, self.count = plane, plane.folder / "output", namespace, 0
        self.env = environment(KUBECONFIG=plane.kubeconfig(plane.folder / "kubeconfig"), HOME=str(plane.folder))

    def fill(self, count):
        def some(indexes):
            admin = Filler(self.plane.url, self.plane.ca, self.plane.tokens["admin"])
            for index in indexes:
                admin.load(self.namespace(index, fleet.is_unbound(index), GLOBAL))

        print(f"Filling namespaces {self.count + 1} to {count} ...", flush=True)
        indexes, self.count = range(self.count, count), count
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(some, (indexes[start : start + 5] for start in range(0, len(indexes), 5))))
        # Let the server finish collecting garbage from the fill.
        time.sleep(10)

    def show(self, title, cost):
        print(f"  {title:58}{cost}", flush=True)
        return cost

    def olm_repair(self, title, outcome, *flags, runs=5):
        command = [COMMAND, "--min-age=0s", "--openshift-version=4.17", "-o", "json", *flags]
        cost = measure(command, self.output, self.env, runs)
        report = json.loads(self.output.read_text())
        found = [(each["code"], each["outcome"]) for each in report["findings"]]
        if found != [("subscription-unbound", outcome)] * 10 or report["unchecked"]:
            raise RuntimeError(f"expected the 10 faults and nothing else: {found} {report['unchecked']}")
        # Each fault blocks the operators of its namespace. The package server has no Subscription.
        operators, blocked = (len(fleet.OPERATORS) * each for each in (len(range(0, self.count, 5)), 10))
        states = Counter(each["state"] for each in report["operators"])
        if outcome == "planned" and states != Counter(healthy=operators - blocked, stuck=blocked, unmanaged=1):
            raise RuntimeError(f"expected all other operators to be proved healthy: {dict(states)}")
        return self.show(title, cost)

    def dry_run(self):
        cost = self.olm_repair("olm-repair --dry-run", "planned", "--dry-run")
        with proxy_to(self.plane) as proxy:
            kubeconfig = self.plane.kubeconfig(self.plane.folder / "proxied", server=proxy.url)
            measure([COMMAND, "--dry-run", "--min-age=0s", f"--kubeconfig={kubeconfig}"], self.output, self.env)
        print(f"    {len(proxy.seen)} requests, {sum(each.sent_bytes for each in proxy.seen) / 1e6:.2f} MB of answers")
        return cost


@contextmanager
def cluster(namespace):
    """With a package server, the aggregated API that every cluster with OLM has."""
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(Path(folder)) as plane:
        plane.admin.load([o.catalog(ns=GLOBAL), *(o.node(f"node-{index}") for index in range(20))])
        with package_server(plane, fleet.package_manifests(GLOBAL)):
            yield Bench(plane, namespace)


def beside_kubectl(count):
    with cluster(fleet.namespace) as bench:
        bench.fill(100)
        small = bench.dry_run()
        bench.fill(count)
        large = bench.dry_run()
        bare = measure([sys.executable, bare_requests.__file__], bench.output, bench.env, runs=5)
        bench.show("bare requests from the cache, with no checks", bare)
        kubectl = measure([binary("kubectl"), "get", "-A", "-o", "json", KINDS], os.devnull, bench.env, runs=2)
        bench.show("kubectl get -A -o json", kubectl)
        time.sleep(10)
        repair = bench.olm_repair("olm-repair, with its wait for OLM", "repaired", runs=1)
    print(f"  A dry run takes {large.seconds / bare.seconds:.2f} of the bare requests' time.")
    # No OLM runs here, so the repairs wait as long as they ever wait for a sign, and the cluster is read again.
    added = repair.seconds - 2 * large.seconds - Pace().silence
    return [
        goal("times faster than kubectl", kubectl.seconds / large.seconds, 40, at_least=True),
        goal("peak MiB", large.mebibytes, 128),
        goal(f"growth of time from 100 to {count}", large.seconds / small.seconds, 10),
        goal(f"growth of memory from 100 to {count}", large.mebibytes / small.mebibytes, 2),
        goal("seconds that 10 repairs add, besides the wait and the second scan", added, 3),
    ]


def ten_times_as_many(count):
    with cluster(fleet.small_namespace) as bench:
        bench.fill(count)
        small = bench.dry_run()
        bench.fill(10 * count)
        large = bench.dry_run()
    return [
        goal(f"growth of time from {count} to {10 * count}", large.seconds / small.seconds, 12),
        goal(f"peak MiB at {10 * count}", large.mebibytes, LIMIT_MIB),
    ]


def main():
    parts = {"kubectl": beside_kubectl, "growth": ten_times_as_many}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespaces", type=int, default=1000, help="at least 100")
    parser.add_argument("--only", choices=parts, help="one of the two comparisons")
    flags = parser.parse_args()
    print(f"Kubernetes {VERSION}, {os.cpu_count()} cores. Best time and worst peak memory of 5 runs; kubectl, of 2.")
    met = [each for name, part in parts.items() if flags.only in (None, name) for each in part(flags.namespaces)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
