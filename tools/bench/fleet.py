"""The objects of a large cluster, at realistic sizes."""

import json
import random
from base64 import b64encode
from functools import cache

from tests.support import objects as o
from tests.support.operators import channel, deployed_csv, package_manifest, workload
from tests.support.pods import PROBE, container, pod

OPERATORS = ("alpha", "beta", "gamma")


@cache
def filler(size, seed):
    """Text that compresses about as well as an icon or a certificate does."""
    return b64encode(random.Random(seed).randbytes(size * 3 // 4)).decode()


def big_csv(name, ns, **fields):
    """40 KB, half of it structure."""
    made = o.csv(name, ns, **fields)
    rules = [
        {
            "apiGroups": [f"group{n}.example.test"],
            "resources": [f"things{n}", f"things{n}/status"],
            "verbs": ["get", "list", "watch", "update"],
        }
        for n in range(150)
    ]
    made["spec"]["install"]["spec"] = {"deployments": [], "permissions": [{"serviceAccountName": name, "rules": rules}]}
    made["spec"]["description"] = "An operator that manages things. " * 150
    made["spec"]["icon"] = [{"base64data": filler(15_000, name), "mediatype": "image/png"}]
    return made


def copied_csv(index, ns):
    return big_csv(f"global{index}.v1.0.0", ns, reason="Copied", labels={"olm.copiedFrom": "operators"})


def big_pod(name, ns):
    """Ready, with a probe, as most are."""
    env = [{"name": f"SETTING_{n}", "value": filler(60, n)} for n in range(22)]
    return pod(container(env=env, readinessProbe=PROBE), name=name, ns=ns)


def big_plan(name, csv_name, ns, generation):
    def step(index):
        resource = {"group": "", "version": "v1", "kind": "ConfigMap", "name": f"part-{index}"}
        manifest = json.dumps({"kind": "ConfigMap", "name": filler(60, index), "properties": o.properties(csv_name)})
        source = {"manifest": manifest, "sourceName": "catalog", "sourceNamespace": ns}
        return {"resolving": csv_name, "resource": resource | source, "status": "Created"}

    return o.install_plan(name, [csv_name], ns, generation=generation, status={"plan": [step(n) for n in range(60)]})


def operator(package, ns, index, bound, catalog_ns=None, small=False):
    version = f"{package}.v1.1.0"
    watch = {"fieldRef": {"fieldPath": "metadata.annotations['olm.targetNamespaces']"}}
    annotations = {"olm.targetNamespaces": ns, o.PROPERTIES: o.properties(package)}
    manager = o.container(image=f"example.test/acme/{package}:1.1", watch=watch)
    deployment = o.deployment(
        ns, manager, name=package, template_annotations=annotations, labels=o.owner_labels(version, ns)
    )
    csv = deployed_csv(version, ns) if small else big_csv(version, ns)
    csv["spec"]["install"]["spec"]["deployments"] = [{"name": package, "spec": deployment["spec"]}]
    status = {"installed": version, "plan": f"install-{package}-2"} if bound else {}
    made = [
        o.subscription(package, ns, source_ns=catalog_ns, **status),
        csv,
        deployment | {"status": workload()["status"]},
        # Nothing renews it, so it has to outlast the benchmark.
        o.lease(f"{package}-leader", ns, f"{package}-7d9f8c6b5-aaaaa_1", 3600, renewed=o.ago(seconds=1), written=None),
    ]
    if small:
        return [*made, pod(name=f"{package}-7d9f8c6b5-aaaaa", ns=ns)]
    return [
        *made,
        big_plan(f"install-{package}-1", f"{package}.v1.0.0", ns, 2 * index + 1),
        big_plan(f"install-{package}-2", version, ns, 2 * index + 2),
        big_pod(f"{package}-7d9f8c6b5-aaaaa", ns),
    ]


def _operators(ns, unbound, catalog_ns, small):
    made = [o.operator_group(ns=ns), *([] if catalog_ns else [o.catalog(ns=ns)])]
    for position, package in enumerate(OPERATORS):
        made += operator(package, ns, position, not (unbound and position == 0), catalog_ns, small)
    return [*made, o.config_map("alpha-lock", ns, owners=[o.pod("alpha-7d9f8c6b5-aaaaa", ns)])]


def namespace(index, unbound=False, catalog_ns=None):
    """Without `catalog_ns`, a namespace with operators has a catalog of its own."""
    ns = f"ns-{index:05}"
    return [
        o.namespace(ns),
        *(copied_csv(n, ns) for n in range(5)),
        *(o.config_map(f"settings-{n}", ns, {"config": filler(8_000, n)}) for n in range(5)),
        *(big_pod(f"app{n % 2}-7d9f8c6b5-{n:05}", ns) for n in range(10)),
        *(o.deployment(ns, o.container(image=f"example.test/app{n}:1"), name=f"app{n}") for n in range(2)),
        *(_operators(ns, unbound, catalog_ns, small=False) if index % 5 == 0 else ()),
    ]


def small_namespace(index, unbound=False, catalog_ns=None):
    """The same operators and locks at their smallest, and little else. So 10,000 of them fill in minutes."""
    ns = f"ns-{index:05}"
    made = [
        o.namespace(ns),
        o.config_map("settings", ns, {"config": "small"}),
        o.deployment(ns, o.container(image="example.test/app:1"), name="app") | {"status": None},
    ]
    if index % 5 == 0:
        made += _operators(ns, unbound, catalog_ns, small=True)
    return made


def package_manifests(catalog_ns):
    """At 30 KB each, as the description of a channel's head makes them."""
    head = {package: channel(version="1.1.0", package=package) for package in OPERATORS}
    for package, each in head.items():
        each["currentCSVDesc"]["description"] = filler(30_000, package)
    return [package_manifest(each, name=package, ns=catalog_ns) for package, each in head.items()]


def is_unbound(index):
    """Ten in all, and all of them in the first hundred namespaces."""
    return index < 100 and index % 10 == 0
