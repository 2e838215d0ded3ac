"""The CPU time and the memory of a whole command, on a real API server that holds many or large objects."""

import json
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.controlplane.server import control_plane
from tests.support import objects as o
from tests.support import operators as op
from tests.support import pods as p
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.command import COMMAND, environment
from tools.bench.growth import LIMIT
from tools.bench.measure import goal, measure
from tools.bench.preflight import large_crds, with_bundle

#: What the CronJob requests. Its limit is twice that.
MEBIBYTES = 128
#: One character beyond Latin-1 makes Python store four bytes for each.
LARGE = "x" * 24_000 + "\U0001f600"
SUB, CSV, PLAN, _ = op.running()
DOWN = [*o.ground(), SUB, CSV, PLAN, op.workload(ready=0), p.pod(p.container(waiting="ImagePullBackOff"))]
DESCRIBE = ("describe", "alpha", "-n", o.NS)
CRDS = large_crds(5)
BUNDLE = next(each for each in with_bundle(w.waiting(), [w.csv(), *CRDS]) if each["kind"] == "ConfigMap")


class Crowd(NamedTuple):
    what: str
    size: int
    scene: list
    #: Gives the objects that are added for one index.
    member: Callable[[int], list]
    command: tuple[str, ...]
    #: Gets the output and the size.
    is_right: Callable[[str, int], bool]


def waiting_plan(index):
    scene = w.waiting(*CRDS, ns=f"team-{index}")
    return u.edited(scene, "ConfigMap", "bundle", {"data": None, "binaryData": BUNDLE["binaryData"]})


def unrelated_event(index):
    return [p.event(o.pod(f"other-{index}"), "Unhealthy", LARGE)]


def pod_with_the_label(index):
    stranger = p.container(last=p.run(20, 10, message=LARGE))
    return [p.pod(stranger, name=f"other-7d9f8c6b5-{index}", ns="team-b", labels={"app": "alpha"})]


def evicted_pod(index):
    pod = p.pod(name=f"alpha-7d9f8c6b5-{index}", ready=False)
    return [pod | {"status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory."}}]


CROWDS = (
    Crowd(
        "plans that wait with a bundle of 850 KB",
        20,
        CRDS,
        waiting_plan,
        ("preflight", "-o", "json"),
        lambda out, size: [each["verdict"] for each in json.loads(out)["plans"]] == ["passes"] * size,
    ),
    Crowd("unrelated Events of 24 KB", 300, DOWN, unrelated_event, DESCRIBE, lambda out, _: "ImagePullBackOff" in out),
    Crowd(
        "pods of 24 KB that share an operator's label",
        300,
        [*o.ground(), *op.running(), p.pod(), o.namespace("team-b")],
        pod_with_the_label,
        ("status",),
        lambda out, _: "healthy" in out,
    ),
    Crowd("evicted pods of one operator", 300, DOWN, evicted_pod, DESCRIBE, lambda out, _: "ImagePullBackOff" in out),
    Crowd(
        "operators beside a channel of 1 MB",
        30,
        [*o.ground(), op.with_spec(SUB, channel="x" * 1_000_000), *op.running()[1:]],
        lambda index: op.running(f"operator-{index}"),
        ("status",),
        lambda out, size: size < out.count("\n") and len(out) < 1000 * size,
    ),
)


def without_uids(objects):
    """`load` would look for each of them in every later object."""
    return [each | {"metadata": each["metadata"] | {"uid": ""}} for each in objects]


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def costs(crowd, folder):
    """The CPU seconds and the MiB, at its size and at ten times that."""
    with control_plane(folder) as plane, ThreadPoolExecutor(8) as pool:
        plane.admin.load(crowd.scene)
        env, output = environment(KUBECONFIG=plane.kubeconfig(folder / "kubeconfig")), folder / "output"
        for added in (range(crowd.size), range(crowd.size, 10 * crowd.size)):
            list(pool.map(plane.admin.load, (without_uids(crowd.member(index)) for index in added)))
            began = children_cpu()
            peak = measure([COMMAND, *crowd.command], output, env).mebibytes
            if not crowd.is_right(output.read_text(), added.stop):
                raise RuntimeError(f"the output for {crowd.what} is wrong: {output.read_text()[:2000]}")
            yield children_cpu() - began, peak


def main(words):
    """With words, only the inputs whose description has one of them."""
    met = []
    for crowd in (each for each in CROWDS if not words or any(word in each.what for word in words)):
        with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder:
            (small, _), (large, peak) = costs(crowd, Path(folder))
        print(
            f"{crowd.size:,} and {10 * crowd.size:,} {crowd.what}: {small:.2f} s and {large:.2f} s of CPU", flush=True
        )
        met += [goal("growth", large / small, LIMIT), goal("MiB", peak, MEBIBYTES)]
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
