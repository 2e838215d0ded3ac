"""How the CPU time grows with ten times the input, on inputs that are made to be slow."""

import gc
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from repair import Settings, Snapshot, plan
from repair.cli.main import GC_THRESHOLD
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.saved import from_path
from tests.support.trees import as_list, as_yaml
from tools.bench.measure import goal
from tools.bench.preflight import large_crds, with_bundle

#: Time that grows with the square would give 100. The rest above 10 is for sorting, caches and noise.
LIMIT = 15


def planning(objects, code, count):
    def run():
        report = plan(Snapshot.from_objects(objects, now=o.NOW), Settings())
        found = sum(each.code == code for each in report.findings)
        if report.errors or found != count:
            raise RuntimeError(f"expected {count} of {code}, and got {found} with the errors {report.errors}")

    return run


def unbound_subscriptions(size, folder):
    operators = [each for index in range(size) for each in o.installed(f"operator-{index}", bound=False)]
    return planning([*o.ground(), *operators], "subscription-unbound", size)


def silent_leases(size, folder):
    leases = [o.lease(f"lease-{index}", holder=f"gone-{index}-7d9f8c6b5-aaaaa_1") for index in range(size)]
    pods = [o.pod(f"live-{index}-7d9f8c6b5-aaaaa") for index in range(size)]
    return planning([o.namespace(), *leases, *pods], "lock-abandoned", size)


def copies_of_an_operator(size, folder):
    copies = [o.deployment(f"team-{index}", o.container(watch=f"team-{index},shared")) for index in range(size)]
    return planning(copies, "operator-overlap", size - 1)


def resolver_message(message):
    sub = o.subscription(conditions=[o.condition("ResolutionFailed", f"constraints not satisfiable: {message}")])
    return planning([*o.ground(), sub], "resolution-failed", 1)


def slashes(size, folder):
    return resolver_message("a/" * (size // 2))


def clauses(size, folder):
    installed = "@existing/team-a//a.v{0}"
    pair = f"subscription alpha requires {installed}, {installed} and c/n/s/a.v{{0}} provide X (x/v1)"
    return resolver_message(", ".join(pair.format(index) for index in range(size // 2)))


def plans_failed_on_a_schema(size, folder):
    """Each has a CRD of its own, and so a list of its own."""
    objects = []
    for ns, kind in ((f"team-{index}", f"Kind{index}") for index in range(size)):
        name, stricter = f"{kind.lower()}s.example.test", u.crd(kind, schema={"type": "object", "required": ["new"]})
        objects += u.failed(u.MISFIT.replace(u.ALPHAS, name), u.crd_step(name, ns), ns=ns, holds=[stricter])
        objects += [u.crd(kind), u.alpha(ns=ns) | {"kind": kind}]
    return planning(objects, "installplan-failed", size)


def crds_of_a_failed_plan(size, folder):
    crds = large_crds(size, fields=40)
    scene = u.failed(u.DATA_LOSS, u.crd_step(), *(u.crd_step(each["metadata"]["name"]) for each in crds))
    both = ("v1alpha1", "v1")
    objects = [*with_bundle(scene, [u.crd(), *crds]), u.crd(versions=both, stored=both), *crds]
    return planning(objects, "crd-stored-version", 1)


def judging(scene, verdict, count=1):
    def run():
        report = plan(Snapshot.from_objects(scene, now=o.NOW), Settings())
        if report.errors or (verdicts := [each.verdict for each in report.plans]) != [verdict] * count:
            raise RuntimeError(f"expected {count} times {verdict}, and got {report.errors or verdicts}")

    return run


def deployments_and_webhooks(size, folder, deployments=None, verdict="unknown"):
    """Past the limit on containers, unless `deployments` is small."""
    hook = {"type": "ValidatingAdmissionWebhook", "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    hooks = [hook | {"generateName": f"h{index}.example.test", "deploymentName": "d0"} for index in range(size)]
    declared = [{"name": f"d{index}", "spec": {}} for index in range(deployments or size)]
    new = w.csv(webhookdefinitions=hooks, install={"spec": {"deployments": declared}})
    return judging(w.waiting(new=new), verdict)


def waiting_plans(size, folder):
    scenes = (w.waiting(*large_crds(2, fields=40), ns=f"team-{index}") for index in range(size))
    return judging([each for scene in scenes for each in scene], "passes", size)


def reading(text, folder):
    path = folder / "saved"
    path.write_text(text)
    return partial(from_path, path)


def terminal_codes(size, folder):
    return reading("\x1b]0;" * (size // 4) + "\n" + as_yaml(o.namespace()), folder)


def saved_leases(size, folder):
    objects = [
        each
        for ns in (f"team-{index}" for index in range(size))
        for each in (o.namespace(ns), o.lease(ns=ns, holder=f"{ns}-0_1"), o.pod(ns=ns))
    ]
    return reading(json.dumps(as_list(objects)), folder)


def one_line_of_json(size, folder):
    return reading("".join(json.dumps(o.namespace(f"team-{index}")) for index in range(size)), folder)


#: What is counted, the input, and its smaller size.
INPUTS = (
    ("unbound Subscriptions in one namespace", unbound_subscriptions, 100),
    ("silent Leases, and as many pods", silent_leases, 700),
    ("copies of an operator that watch one namespace", copies_of_an_operator, 200),
    ("bytes of a/a/a/... in a resolver message", slashes, 40_000),
    ("clauses in a resolver message", clauses, 6_000),
    ("plans that failed on a schema", plans_failed_on_a_schema, 30),
    ("CRDs in a failed plan", crds_of_a_failed_plan, 20),
    ("Deployments in a bundle, and as many webhooks", deployments_and_webhooks, 2_000),
    ("webhooks of 200 Deployments", partial(deployments_and_webhooks, deployments=200, verdict="passes"), 2_000),
    ("waiting plans", waiting_plans, 20),
    ("bytes of ESC]0; on a line", terminal_codes, 160_000),
    ("saved namespaces, each with a silent Lease", saved_leases, 300),
    ("JSON objects on one line", one_line_of_json, 1_000),
)


def cpu_seconds(run):
    """The best of three runs."""
    times = []
    for _ in range(3):
        gc.collect()
        began = time.process_time()
        run()
        times.append(time.process_time() - began)
    return min(times)


def main():
    # As in the command. By default, Python makes full collections for the larger inputs and none for the smaller.
    gc.set_threshold(GC_THRESHOLD)
    met = []
    with tempfile.TemporaryDirectory(prefix="olm-repair-") as folder:
        for what, build, size in INPUTS:
            small, large = (cpu_seconds(build(each, Path(folder))) for each in (size, 10 * size))
            print(f"{size:,} and {10 * size:,} {what}: {small:.3f} s and {large:.3f} s of CPU", flush=True)
            met.append(goal("growth", large / small, LIMIT))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
