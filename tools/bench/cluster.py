"""Fills a real API server, and measures olm-repair beside kubectl, over many contexts, and at ten times the size."""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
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
from tools.bench.measure import goal, in_turn, measure, typical

KINDS = "subscriptions,clusterserviceversions,installplans,apiservices,configmaps,leases,pods"
#: The CronJob's memory limit.
LIMIT_MIB = 256


class Filler(Admin):
    def _seen_by_cache(self, obj):
        """The fill takes far longer than the cache does."""
        return obj

    def load(self, objects):
        # Only a namespace's own objects refer to each other.
        self._uids.clear()
        # Nothing reads a copy's status, and writing it would take a third of the fill.
        is_copy = ["olm.copiedFrom" in each["metadata"].get("labels", {}) for each in objects]
        return super().load(
            [each | {"status": None} if copy else each for each, copy in zip(objects, is_copy, strict=True)]
        )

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

    def show(self, title, cost):
        print(f"  {title:58}{cost}", flush=True)
        return cost

    def run(self, *command):
        return measure(command, self.output, self.env)

    def olm_repair(self, outcome="planned", faults=10):
        flags = ["--min-age=0s", "--openshift-version=4.17", "-o", "json"]
        cost = self.run(COMMAND, *flags, *(["--dry-run"] if outcome == "planned" else []))
        report = json.loads(self.output.read_text())
        found = [(each["code"], each["outcome"]) for each in report["findings"]]
        if found != [("subscription-unbound", outcome)] * faults or report["unchecked"]:
            raise RuntimeError(f"expected {faults} faults and nothing else: {found} {report['unchecked']}")
        # Each fault blocks the operators of its namespace. The package server has no Subscription.
        operators, blocked = (len(fleet.OPERATORS) * each for each in (len(range(0, self.count, 5)), faults))
        states = Counter(each["state"] for each in report["operators"])
        if outcome == "planned" and states != Counter(healthy=operators - blocked, stuck=blocked, unmanaged=1):
            raise RuntimeError(f"expected all other operators to be proved healthy: {dict(states)}")
        return cost

    def bare(self, *kinds, pods=""):
        return self.run(sys.executable, bare_requests.__file__, pods, *kinds)

    def dry_run(self):
        cost = self.show("olm-repair --dry-run", typical([self.olm_repair() for _ in range(3)]))
        self.count_requests()
        return cost

    def count_requests(self):
        with proxy_to(self.plane) as proxy:
            kubeconfig = self.plane.kubeconfig(self.plane.folder / "proxied", server=proxy.url)
            self.run(COMMAND, "--dry-run", "--min-age=0s", f"--kubeconfig={kubeconfig}")
        print(f"    {len(proxy.seen)} requests, {sum(each.sent_bytes for each in proxy.seen) / 1e6:.2f} MB of answers")

    def contexts(self, count):
        """They all lead to the one cluster."""
        document = json.loads(Path(self.env["KUBECONFIG"]).read_text())
        document["contexts"] = [document["contexts"][0] | {"name": f"cluster-{index}"} for index in range(count)]
        (kubeconfig := self.plane.folder / "contexts").write_text(json.dumps(document))
        cost = self.run(COMMAND, "status", "--contexts=*", f"--kubeconfig={kubeconfig}", "-o", "json")
        if sum(bool(each["operators"]) for each in json.loads(self.output.read_text())["clusters"]) != count:
            raise RuntimeError("expected the operators of every context")
        return self.show(f"olm-repair status, {count} contexts", cost)

    def forget_plans(self):
        """As after a restore."""
        admin = Filler(self.plane.url, self.plane.ca, self.plane.tokens["admin"])
        for each in admin.call("GET", f"/apis/{o.OLM}/subscriptions")["items"]:
            admin.patch(each, {"status": {"installPlanRef": None, "installplan": None}}, "status")


@contextmanager
def cluster(namespace):
    """With a package server, the aggregated API that every cluster with OLM has."""
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(Path(folder)) as plane:
        plane.admin.load([o.catalog(ns=GLOBAL), *(o.node(f"node-{index}") for index in range(20))])
        with package_server(plane, fleet.package_manifests(GLOBAL)):
            yield Bench(plane, namespace)


def beside_kubectl(count):
    with cluster(fleet.namespace) as bench:
        bench.fill(1)
        few, many = bench.contexts(20), bench.contexts(200)
        bench.fill(count)
        sides = (bench.olm_repair, bench.bare, partial(bench.bare, pods=f"app in ({','.join(fleet.OPERATORS)})"))
        # kubectl takes minutes, so it runs once, between the turns of the others.
        before = in_turn(sides, 3)
        kubectl = measure([binary("kubectl"), "get", "-A", "-o", "json", KINDS], os.devnull, bench.env)
        ours, bare, least = (typical([*one, *other]) for one, other in zip(before, in_turn(sides, 3), strict=True))
        bench.show("kubectl get -A -o json", kubectl)
        bench.show("bare requests from the cache, with no checks", bare)
        bench.show("the same, with only the operators' pods", least)
        bench.show("olm-repair --dry-run", ours)
        bench.count_requests()
        repair = bench.show("olm-repair, with its wait for OLM", bench.olm_repair("repaired"))
        bench.forget_plans()
        sides = (partial(bench.olm_repair, faults=0), partial(bench.bare, "installplans"))
        restored, restored_bare = map(typical, in_turn(sides, 3))
        bench.show("no installPlanRef: bare requests, with the plans", restored_bare)
        bench.show("no installPlanRef: olm-repair --dry-run", restored)
        bench.count_requests()
    # No OLM runs here, so the repairs wait as long as they ever wait for a sign, and the cluster is read again.
    added = repair.seconds - 2 * ours.seconds - Pace().silence
    return [
        goal("times faster than kubectl", kubectl.seconds / ours.seconds, 50, at_least=True),
        goal("times the bare requests", ours.seconds / bare.seconds, 1.1),
        goal("peak MiB", ours.mebibytes, 96),
        goal("no installPlanRef: times faster than kubectl", kubectl.seconds / restored.seconds, 40, at_least=True),
        goal("no installPlanRef: times the bare requests", restored.seconds / restored_bare.seconds, 1.1),
        goal("no installPlanRef: peak MiB", restored.mebibytes, 96),
        goal("growth of memory from 20 to 200 contexts", many.mebibytes / few.mebibytes, 1.5),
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
    parser.add_argument("--only", choices=parts, default="kubectl", help="the comparison to make")
    flags = parser.parse_args()
    print(f"Kubernetes {VERSION}, {os.cpu_count()} cores. Median time and worst peak memory.")
    return 0 if all(parts[flags.only](flags.namespaces)) else 1


if __name__ == "__main__":
    sys.exit(main())
