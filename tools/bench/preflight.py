"""The time and memory of preflight on a real API server: for one very large plan, and for many that are alike."""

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
#: For a scan of ten times the namespaces that wait with the same bundle.
SHARED_GROWTH, SHARED_MEBIBYTES = 3, 128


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


def one_large_plan():
    crds = large_crds(100)
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(folder) as plane:
        plane.admin.load([o.namespace(), *crds])
        with ThreadPoolExecutor(8) as pool:
            objects = (each for crd in crds for each in objects_of(crd))
            list(pool.map(lambda each: plane.admin.call("POST", collection(each), each), objects))
        small, large = (cost_of(plane, Path(folder), crds[:count], f"plan-{count}") for count in (10, 100))
    return [goal("MiB", large.mebibytes, MEBIBYTES), goal("growth", large.seconds / small.seconds, GROWTH)]


def operator_of(crds, name, ns):
    """A CSV of about 40 KB, which owns the CRDs."""
    verbs = ["get", "list", "watch", "create", "update", "patch", "delete"]
    plurals = [each["spec"]["names"]["plural"] for each in crds] + [f"things{index}" for index in range(60)]
    rules = [{"apiGroups": ["example.test"], "resources": [each], "verbs": verbs} for each in plurals]
    owned = [
        {"name": each["metadata"]["name"], "version": "v1", "kind": each["spec"]["names"]["kind"]} for each in crds
    ]
    return w.csv(
        name,
        ns,
        w.RESTRICTED,
        rules=rules,
        customresourcedefinitions={"owned": owned},
        description="Some words. " * 2500,
    )


def tenant(crds, ns):
    """Its plan refers to the bundle of a global catalog, in team-a. It has one object."""
    scene = w.waiting(*crds, old=operator_of(crds, u.OLD, ns), ns=ns)
    steps = [w.step_for(each) for each in (w.csv(), *crds)]
    scene = u.edited(scene, "InstallPlan", "install-2", {"status": {"plan": steps}})
    own = next(objects_of(crds[0])) | {"metadata": {"name": "one", "namespace": ns}}
    return [*u.edited(scene, "ConfigMap", "bundle", None), own]


def many_plans():
    crds, costs, loaded = large_crds(5), [], 0
    scene = with_bundle(w.waiting(), [operator_of(crds, u.NEW, o.NS), *crds])
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder, control_plane(folder) as plane:
        plane.admin.load([*crds, *(each for each in scene if each["kind"] in ("CatalogSource", "ConfigMap"))])
        env, output = environment(KUBECONFIG=plane.kubeconfig(Path(folder, "kubeconfig"))), Path(folder, "report.json")
        for count in (20, 200):
            for index in range(loaded, count):
                plane.admin.load(tenant(crds, f"tenant-{index}"))
            loaded = count
            costs.append(measure([COMMAND, "--dry-run", "-o", "json"], output, env, runs=3))
            if (verdicts := [each["verdict"] for each in json.loads(output.read_text())["plans"]]) != [
                "passes"
            ] * count:
                raise RuntimeError(f"expected {count} plans that pass, and got {verdicts}")
            print(f"{count:4} namespaces with one bundle: {costs[-1]}, {costs[-1].cpu:.2f} s of CPU", flush=True)
    small, large = costs
    return [goal("MiB", large.mebibytes, SHARED_MEBIBYTES), goal("growth of CPU", large.cpu / small.cpu, SHARED_GROWTH)]


def main():
    return 0 if all([*one_large_plan(), *many_plans()]) else 1


if __name__ == "__main__":
    sys.exit(main())
