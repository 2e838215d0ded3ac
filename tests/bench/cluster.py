"""Fills a real API server, and measures olm-repair beside kubectl."""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from repair.gateway.budget import Pace
from tests.bench import bare_requests, fleet
from tests.bench.measure import goal, measure
from tests.controlplane.admin import Admin
from tests.controlplane.binaries import VERSION, binary
from tests.controlplane.server import control_plane
from tests.support import objects as o
from tests.support.command import COMMAND, environment
from tests.support.proxy import proxy_to

KINDS = "subscriptions,clusterserviceversions,installplans,apiservices,configmaps,leases,pods"


class Bench:
    def __init__(self, plane):
        self.plane, self.output = plane, plane.folder / "output"
        self.env = environment(KUBECONFIG=plane.kubeconfig(plane.folder / "kubeconfig"), HOME=str(plane.folder))

    def fill(self, indexes):
        def one(index):
            admin = Admin(self.plane.url, self.plane.ca, self.plane.tokens["admin"])
            admin.load(fleet.namespace(index, fleet.is_unbound(index)))

        print(f"Filling namespaces {indexes.start + 1} to {indexes.stop} ...", flush=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(one, indexes))
        # Let the server finish collecting garbage from the fill.
        time.sleep(10)

    def show(self, title, cost):
        print(f"  {title:58}{cost}", flush=True)
        return cost

    def olm_repair(self, title, outcome, *flags, runs=5):
        cost = measure([COMMAND, "--min-age=0s", "-o", "json", *flags], self.output, self.env, runs)
        report = json.loads(self.output.read_text())
        found = [(each["code"], each["outcome"]) for each in report["findings"]]
        if found != [("subscription-unbound", outcome)] * 10 or report["unchecked"]:
            raise RuntimeError(f"expected the 10 faults and nothing else: {found} {report['unchecked']}")
        return self.show(title, cost)

    def traffic(self):
        with proxy_to(self.plane) as proxy:
            kubeconfig = self.plane.kubeconfig(self.plane.folder / "proxied", server=proxy.url)
            measure([COMMAND, "--dry-run", f"--kubeconfig={kubeconfig}"], self.output, self.env)
        print(f"    {len(proxy.seen)} requests, {sum(each.sent_bytes for each in proxy.seen) / 1e6:.2f} MB of answers")

    def with_an_aggregated_api(self):
        """Claims on an API are only in whole CSVs, and a cluster with OLM has at least its package server's."""
        ns = "ns-00000"
        extra = [o.csv("metrics.v1.0.0", ns, claims=True), o.service(ns=ns), o.api_service("metrics.v1.0.0", ns)]
        self.plane.admin.load(extra)
        cost = self.olm_repair("olm-repair --dry-run, with an aggregated API", "planned", "--dry-run")
        self.traffic()
        for each in reversed(extra):
            self.plane.admin.delete(each)
        return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespaces", type=int, default=1000, help="at least 100")
    count = parser.parse_args().namespaces
    print(f"Kubernetes {VERSION}, {os.cpu_count()} cores. Best time and worst peak memory of 5 runs; kubectl, of 2.")
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(Path(folder)) as plane:
        bench = Bench(plane)
        plane.admin.load([o.node(f"node-{index}") for index in range(20)])
        bench.fill(range(100))
        small = bench.olm_repair("olm-repair --dry-run", "planned", "--dry-run")
        bench.traffic()
        bench.fill(range(100, count))
        large = bench.olm_repair("olm-repair --dry-run", "planned", "--dry-run")
        bench.traffic()
        bare = measure([sys.executable, bare_requests.__file__], bench.output, bench.env, runs=5)
        bench.show("bare requests from the cache, with no checks", bare)
        aggregated = bench.with_an_aggregated_api()
        kubectl = measure([binary("kubectl"), "get", "-A", "-o", "json", KINDS], os.devnull, bench.env, runs=2)
        bench.show("kubectl get -A -o json", kubectl)
        time.sleep(10)
        repair = bench.olm_repair(f"olm-repair, with its wait of {Pace().settle:.0f} s", "repaired", runs=1)
    met = [
        goal("times faster than kubectl", kubectl.seconds / large.seconds, 30, at_least=True),
        goal("peak MiB", max(large.mebibytes, aggregated.mebibytes), 128),
        goal(f"growth of time from 100 to {count}", large.seconds / small.seconds, 10),
        goal(f"growth of memory from 100 to {count}", large.mebibytes / small.mebibytes, 2),
        goal("seconds that 10 repairs add, besides the wait", repair.seconds - large.seconds - Pace().settle, 3),
    ]
    print(f"  A dry run takes {large.seconds / bare.seconds:.2f} of the bare requests' time.")
    print(f"  With an aggregated API, it is {kubectl.seconds / aggregated.seconds:.0f} times faster than kubectl.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
