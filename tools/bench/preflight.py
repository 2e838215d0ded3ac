"""The time and memory that `preflight` takes for one very large plan, on a real API server."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from tests.controlplane.admin import collection
from tests.controlplane.server import control_plane
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.command import COMMAND, environment
from tools.bench.measure import goal, measure

OBJECTS_OF_EACH = 100
#: The CronJob's limit.
MEBIBYTES = 256
#: For ten times the CRDs and objects.
GROWTH = 15


def large_crds(count, fields=300):
    """With 300 fields, each is 170 KB of YAML."""
    text = {"type": "string", "pattern": "^[a-z]+-[0-9]+$", "description": "What this field is for. " * 8}
    part = {"type": "object", "properties": {"name": text, "size": {"type": "integer", "minimum": 0}}}
    spec = {"type": "object", "properties": {f"part{index}": part for index in range(fields)}}
    schema = json.loads(json.dumps({"type": "object", "properties": {"spec": spec}}))
    return [u.crd(f"Kind{index}", schema=schema) for index in range(count)]


def with_bundle(scene, manifests):
    files = w.unpacked(yaml.dump(u.as_manifest(each), Dumper=yaml.CSafeDumper) for each in manifests)
    return u.edited(scene, "ConfigMap", "bundle", {"data": None, "binaryData": files})


def objects_of(crd):
    """One of them does not fit the new CRD."""
    for index in range(OBJECTS_OF_EACH):
        spec = {f"part{each}": {"name": f"part-{each}", "size": index} for each in range(20)}
        yield {
            "apiVersion": "example.test/v1",
            "kind": crd["spec"]["names"]["kind"],
            "metadata": {"name": f"object-{index}", "namespace": o.NS},
            "spec": spec,
        }


def cost_of(plane, folder, crds, ns):
    stricter = json.loads(json.dumps(crds).replace('"minimum": 0', '"minimum": 1'))
    plane.admin.load(with_bundle(w.waiting(*stricter, ns=ns), [w.csv(ns=ns), *stricter]))
    kubeconfig, output = plane.kubeconfig(folder / "kubeconfig"), folder / "report.json"
    cost = measure([COMMAND, "preflight", "-n", ns, "-o", "json"], output, environment(KUBECONFIG=kubeconfig))
    [plan] = json.loads(output.read_text())["plans"]
    if (codes := [each["code"] for each in plan["blockers"]]) != ["objects-do-not-fit"] * len(crds) or plan["unknown"]:
        raise RuntimeError(f"expected one misfit in each CRD, and got {codes} and {plan['unknown']}")
    print(f"{len(crds):4} CRDs and {len(crds) * OBJECTS_OF_EACH:6,} objects: {cost}", flush=True)
    return cost


def main():
    crds = large_crds(100)
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(folder) as plane:
        plane.admin.load([o.namespace(), *crds])
        with ThreadPoolExecutor(8) as pool:
            objects = (each for crd in crds for each in objects_of(crd))
            list(pool.map(lambda each: plane.admin.call("POST", collection(each), each), objects))
        small, large = (cost_of(plane, Path(folder), crds[:count], f"plan-{count}") for count in (10, 100))
    met = [goal("MiB", large.mebibytes, MEBIBYTES), goal("growth", large.seconds / small.seconds, GROWTH)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
