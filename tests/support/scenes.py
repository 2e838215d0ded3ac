"""Whole clusters: those captured from OLM, and made ones."""

import json
from pathlib import Path

from tests.support import objects as o
from tests.support.operators import converting_crd, endpoints, operator_object, running
from tests.support.pods import container, pod, run

CAPTURES = Path(__file__).parents[1] / "data" / "captures"

#: The one finding of each state, as (code, object's name, outcome), or None.
ANSWERS = {
    "status-lost.healthy": None,
    "all-namespaces.healthy": None,
    "awaiting-approval.healthy": None,
    "api-unlabelled.healthy": None,
    "status-lost.stuck": ("subscription-unbound", "alpha", "planned"),
    "upgrade-lost.stuck": ("subscription-unbound", "alpha", "planned"),
    "recreated.stuck": ("subscription-unbound", "alpha", "planned"),
    "dependency.stuck": ("subscription-unbound", "beta-stable-catalog-team-a", "planned"),
    "generated-bound.stuck": ("subscription-plan-lost", "beta-stable-catalog-team-a", "planned"),
    "plan-lost.stuck": ("subscription-plan-lost", "alpha", "planned"),
    "rolled-back.stuck": ("subscription-ambiguous", "alpha", "reported"),
    "csv-deleted.stuck": ("subscription-csv-missing", "alpha", "reported"),
    "api-unlabelled.stuck": ("apiservice-owner-stale", o.API, "planned"),
    "api-both-failed.stuck": ("apiservice-owner-stale", o.API, "planned"),
    "api-heir-pending.stuck": ("csv-stuck", "telemetry.v2.0.0", "reported"),
    "api-contested.stuck": ("apiservice-contested", o.API, "reported"),
    "api-foreign.stuck": ("apiservice-contested", o.API, "reported"),
    "plan-failed.stuck": ("installplan-failed", "install-l8jmr", "reported"),
    "unpack-failed.stuck": ("bundle-unpack-failed", "alpha", "reported"),
    "two-groups.stuck": ("operatorgroup-invalid", "team-a", "reported"),
    "catalog-missing.stuck": ("catalog-unavailable", "alpha", "reported"),
}
OPT_IN = ["subscription-csv-missing", "bundle-unpack-failed", "apiservice-dead", "lock-ownerless", "lock-unused"]
EVERY_REPAIR = ["default", *OPT_IN]


def capture(name):
    return json.loads((CAPTURES / f"{name}.json").read_text())["items"]


def lost_status(ns=o.NS):
    return [*o.ground(ns), *o.installed("alpha", ns, bound=False), *o.installed("beta", ns, generation=2)]


def renamed_api(ns="monitoring"):
    renamed = o.csv("telemetry.v2.0.0", ns, replaces="metrics.v1.0.0", claims=True)
    return [o.namespace(ns), renamed, o.service(ns=ns), o.api_service("metrics.v1.0.0", ns)]


def dead_leader(ns="storage"):
    dead = o.pod("backup-7d9f8c6b5-x2x9z", ns, "Failed")
    dead["status"]["reason"] = "Evicted"
    waiting = o.pod("backup-7d9f8c6b5-k4w7q", ns)
    return [o.namespace(ns), dead, waiting, o.config_map("backup-lock", ns, owners=[dead])]


def three_faults():
    return lost_status() + renamed_api() + dead_leader()


def overlap():
    wide, local = o.deployment("operators", o.container(watch="")), o.deployment("shop", o.container(watch="shop"))
    return [o.namespace("operators"), o.namespace("shop"), wide, local]


def every_repair():
    """One fault for each kind of write that the tool can make."""
    month = o.ago(days=40)
    unpack = o.subscription("gamma", "unpack", conditions=[o.condition("BundleUnpackFailed", "timed out")])
    released = {"holder": "", "duration": 1, "renewed": month, "ns": "old"}
    return [
        *three_faults(),
        *o.ground("deps"),
        o.subscription("dep", "deps", generated_by="install-gone"),
        o.csv("dep.v1.0.0", "deps"),
        o.subscription("lost", "deps", installed="lost.v1.0.0", current="lost.v2.0.0", plan="install-gone"),
        o.csv("lost.v1.0.0", "deps"),
        o.subscription("gone", "deps", installed="gone.v1.0.0", plan="install-gone", generated_by="install-gone"),
        *o.ground("unpack"),
        unpack,
        o.job(ns="unpack"),
        o.namespace("old"),
        o.api_service("removed.v1.0.0", "old", name="v1.removed.example.test"),
        o.config_map("restored-lock", "old"),
        o.lease(ns="old"),
        o.lease("idle-leader", **released),
        *(o.annotated_lock(kind, ns="old") for kind in ("ConfigMap", "Endpoints")),
        *(o.annotated_lock(kind, "idle-leader", **released) for kind in ("ConfigMap", "Endpoints")),
    ]


def every_report():
    """One fault for each code that is only reported, and that reads something of its own."""
    leader = o.pod("cache-7d9f8c6b5-aaaaa", "apps", spec={"nodeName": "node-1"})
    return [
        *overlap(),
        o.deployment("apps", o.container(watch={"configMapKeyRef": {"name": "scope", "key": "namespaces"}})),
        o.config_map("scope", "apps", {"namespaces": "apps"}),
        o.namespace("apps"),
        leader,
        o.node(ready="Unknown"),
        o.config_map("cache-lock", "apps", owners=[leader]),
        o.lease("cache-leader", "default", "cache-7d9f8c6b5-aaaaa_1", renewed=o.ago(seconds=1)),
        o.webhook(ns="apps"),
        converting_crd("converter", "apps"),
        o.service("converter", "apps"),
        endpoints("converter", "apps", ready=False),
        operator_object("removed.apps"),
        *o.ground("fine"),
        *running(ns="fine"),
        *crash_loop("crashing"),
    ]


def crash_loop(ns):
    return [*o.ground(ns), *running("zeta", ns), pod(container(restarts=7, last=run(30, 10)), name="zeta-1-a", ns=ns)]
