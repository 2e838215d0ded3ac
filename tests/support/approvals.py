"""Manual Subscriptions whose next plan waits, and a stand-in for what OLM does once it is approved."""

import json

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.operators import deployed_csv, with_spec, workload
from tests.support.planning import merged

PIN = "olm-repair/approve-up-to"
CSV = "ClusterServiceVersion"
MODES = [{"type": "OwnNamespace", "supported": True}]


def name_of(version, package="alpha"):
    return f"{package}.v{version}"


def release(version, package="alpha", replaces=None, ns=o.NS, **fields):
    csv = deployed_csv(name_of(version, package), ns, replaces=replaces and name_of(replaces, package), **fields)
    return with_spec(csv, installModes=MODES)


def waiting_plan(name, *csvs, generation=2, ns=o.NS, more=()):
    """With the CSVs in its own steps, as a catalog that needs no unpacking gives them."""
    steps = [
        u.step(CSV, each["metadata"]["name"], "Unknown", each["metadata"]["name"], *o.OLM.split("/")) for each in csvs
    ]
    for step, csv in zip(steps, csvs, strict=True):
        step["resource"]["manifest"] = json.dumps(u.as_manifest(merged(csv, {"status": None})))
    names = [each["metadata"]["name"] for each in csvs]
    plan = o.install_plan(name, names, ns, "RequiresApproval", generation, {"plan": [*steps, *more]})
    return with_spec(plan, approval="Manual", approved=False)


def manual(package="alpha", ns=o.NS, installed="1.0.0", offered="2.0.0", plan="install-2", pin=None, **fields):
    names = {"installed": installed and name_of(installed, package), "current": offered and name_of(offered, package)}
    sub = o.subscription(package, ns, plan=plan, annotations=None if pin is None else {PIN: pin}, **names, **fields)
    return with_spec(sub, installPlanApproval="Manual")


def runs(package="alpha", ns=o.NS):
    return [release("1.0.0", package, ns=ns), workload(package, ns)]


def waiting(pin=None, offered="2.0.0", ns=o.NS, **spec):
    """Version 1.0.0 of alpha runs. The keywords change the spec of the CSV that waits."""
    new = with_spec(release(offered, replaces="1.0.0", ns=ns), **spec)
    return [*o.ground(ns), manual(ns=ns, offered=offered, pin=pin), *runs(ns=ns), waiting_plan("install-2", new, ns=ns)]


def with_beta(pin=None, beta_pin=None):
    """One plan upgrades alpha and beta."""
    plan = waiting_plan("install-2", *(release("2.0.0", each, "1.0.0") for each in ("alpha", "beta")))
    return [*waiting(pin)[:-1], manual("beta", pin=beta_pin), *runs("beta"), plan]


def stale_failure(gone="alpha.v0.9.0"):
    message = (
        f"constraints not satisfiable: clusterserviceversion {gone} exists and is not referenced by a subscription"
    )
    return o.condition("ResolutionFailed", message)


def stalled(pin=None, ns=o.NS):
    """An upgrade has succeeded, and OLM has not resolved since."""
    sub = manual(ns=ns, offered=None, plan="install-1", pin=pin, conditions=[stale_failure()])
    return [*o.ground(ns), sub, *runs(ns=ns), o.install_plan(ns=ns)]


class Olm:
    """Call it after each write. It installs what was approved, and offers the next of its versions."""

    def __init__(self, world, *versions, stalls=False, bad=None):
        self._world, self._versions, self._stalls, self._bad = world, versions, stalls, bad
        self.at = 0

    def __call__(self):
        admin, name = self._world.admin, f"install-{self.at + 2}"
        plan = admin.get(o.install_plan(name))
        if plan and plan["spec"]["approved"]:
            old, new = self._versions[self.at : self.at + 2]
            self.at += 1
            admin.delete(release(old))
            self._world.load([release(new, replaces=old)])
            admin.patch(workload(), {"metadata": {"labels": o.owner_labels(name_of(new))}})
            admin.patch(plan, {"status": {"phase": "Complete"}}, "status")
            self._set(installed=new, offered=None, plan=name, conditions=[stale_failure(name_of(old))] * self._stalls)
            if self._stalls:
                return
        elif plan:
            return
        self._offer()

    def _offer(self):
        old, new = (*self._versions, None)[self.at : self.at + 2]
        name = f"install-{self.at + 1 + bool(new)}"
        if new:
            csv = with_spec(release(new, replaces=old), installModes=[] if new == self._bad else MODES)
            self._world.load([waiting_plan(name, csv, generation=self.at + 2)])
        self._set(installed=old, offered=new, plan=name, conditions=[])

    def _set(self, **fields):
        self._world.admin.patch(o.subscription(), {"status": manual(**fields)["status"]}, "status")
