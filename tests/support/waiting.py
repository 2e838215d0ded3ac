"""Upgrades that wait for approval. In each scene, alpha runs v1 and the plan install-2 would bring v2."""

import base64
import gzip

from repair import Snapshot, plan, run_preflight
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.planning import merged
from tests.support.upgrades import NEW, OLD

MODES = [{"type": "OwnNamespace", "supported": True}]
#: A pod that meets every level of Pod Security, as most operators' do.
RESTRICTED = {
    "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    "containers": [o.container(securityContext={"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}})],
}


def csv(name=NEW, ns=o.NS, pod=None, selector=None, rules=None, annotations=None, **spec):
    """`pod` is merged into the spec of its pod, and `rules` are its cluster-wide rights."""
    made = u.running(o.csv(name, ns, annotations=annotations or {}), selector or {"app": "alpha"})
    install = made["spec"]["install"]["spec"]
    template = install["deployments"][0]["spec"]["template"]
    template["spec"] |= pod or {}
    install["clusterPermissions"] = [{"serviceAccountName": "default", "rules": rules or []}]
    return merged(made, {"spec": {"installModes": MODES} | spec})


def step_for(manifest, ns=o.NS, csv=NEW):
    group, _, version = manifest["apiVersion"].rpartition("/")
    kind = "BundleSecret" if manifest["kind"] == "Secret" else manifest["kind"]
    return u.step(kind, manifest["metadata"]["name"], "Unknown", csv, group, version, ns)


def waiting(*manifests, new=None, old=None, ns=o.NS, steps=()):
    """The bundle holds the `new` CSV and the manifests. `steps` are further ones."""
    manifests = [new or csv(ns=ns), *manifests]
    made_by_olm = [u.step(kind, f"{NEW}-abcde", "Unknown", ns=ns) for kind in ("ClusterRole", "ClusterRoleBinding")]
    status = {
        "plan": [*(step_for(each, ns) for each in manifests), *made_by_olm, *steps],
        "bundleLookups": [
            {
                "identifier": NEW,
                "replaces": OLD,
                "path": "example.test/alpha:2",
                "catalogSourceRef": {"name": "catalog"},
            }
        ],
    }
    pending = o.install_plan("install-2", [NEW], ns, "RequiresApproval", 2, status)
    sub = o.subscription(ns=ns, installed=OLD, current=NEW, plan="install-2")
    return [
        *o.ground(ns),
        merged(sub, {"spec": {"installPlanApproval": "Manual"}}),
        old or csv(OLD, ns),
        o.deployment(ns, o.container(), name="alpha", labels=o.owner_labels(OLD, ns)),
        merged(pending, {"spec": {"approval": "Manual", "approved": False}}),
        u.bundle(*manifests, ns=ns),
    ]


def unpacked(texts):
    """The `binaryData` of a ConfigMap into which OLM has unpacked these files."""
    packed = (base64.b64encode(base64.b64encode(gzip.compress(each.encode(), 6))).decode() for each in texts)
    return {f"{index}.yaml": each for index, each in enumerate(packed)}


def sized(size=None, **crd):
    """The CRD of alphas, with this schema for `spec.size`, or without that field."""
    spec = {"type": "object", "properties": o.present(size=size)}
    return u.crd(schema={"type": "object", "properties": {"spec": spec}}, **crd)


def openshift(version):
    return o.make(
        "config.openshift.io/v1", "ClusterVersion", "version", None, {"status": {"desired": {"version": version}}}
    )


def judged(*objects, scan=False):
    flat = [each for group in objects for each in (group if isinstance(group, list) else [group])]
    report = (plan if scan else run_preflight)(Snapshot.from_objects(flat, now=o.NOW))
    assert report.errors == []
    [result] = report.plans
    return result


def codes(concerns):
    return [each.code for each in concerns if each.code != "not-tried"]


def words(concerns):
    return " | ".join(line for each in concerns for line in (each.summary, *each.evidence, each.advice))
