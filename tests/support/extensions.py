"""Builders of OLM v1's objects. What they make is valid under its own CRDs."""

from tests.support import objects as o

V1 = "olm.operatorframework.io/v1"
SYSTEM = "olmv1-system"
PENDING = (
    'error for resolved bundle "alpha.v2.0.0" with version "2.0.0": failed to get release state using server-side '
    "dry-run: another operation (install/upgrade/rollback) is in progress"
)
#: In every record's data, in base64.
SECRET_DATA = "dG9wLXNlY3JldC1jaHVuaw=="


def condition(kind, reason, message, status="True", since=o.OLD, observed=1):
    fields = {"type": kind, "status": status, "reason": reason, "message": message}
    return fields | {"lastTransitionTime": since, "observedGeneration": observed}


def extension(
    name="alpha", ns=o.NS, says=None, reason=None, installed="1.0.0", generation=1, observed=1, catalog=None, **meta
):
    """`says` is the controller's error. With `observed=None`, it has written no status."""
    source = {"sourceType": "Catalog", "catalog": {"packageName": name} | (catalog or {})}
    spec = {"namespace": ns, "serviceAccount": {"name": "installer"}, "source": source}
    reason = reason or ("Retrying" if says else "Succeeded")
    is_terminal = reason in ("Blocked", "InvalidConfiguration", "ProgressDeadlineExceeded")
    when = {"since": meta.get("created", o.OLD), "observed": observed}
    status = o.present(
        conditions=[
            condition("Progressing", reason, says or "Desired state reached", str(not is_terminal), **when),
            condition("Installed", "Succeeded", "Installed bundle successfully", **when)
            if installed
            else condition("Installed", "Failed", "No bundle installed", "False", **when),
        ],
        install=installed and {"bundle": {"name": f"{name}.v{installed}", "version": installed}},
    )
    body = {"spec": spec, "status": observed and status}
    return o.make(V1, "ClusterExtension", name, None, body, generation=generation, **meta)


def cluster_catalog(name="catalog", error=None, mode="Available", **meta):
    spec = {"availabilityMode": mode, "source": {"type": "Image", "image": {"ref": f"example.test/{name}:latest"}}}
    since = meta.get("created", o.OLD)
    served = [condition("Progressing", "Succeeded", "Unpacked"), condition("Serving", "Available", "Serving")]
    conditions = [condition("Progressing", "Retrying", error, since=since)] if error else served
    return o.make(V1, "ClusterCatalog", name, None, {"spec": spec, "status": {"conditions": conditions}}, **meta)


def record(owner, revision, status, ns=SYSTEM, labels=None, **meta):
    release = owner["metadata"]["name"]
    helms = {"owner": "operator-controller", "type": "index", "name": release, "version": str(revision)}
    meta = {"owners": [owner], "labels": helms | {"status": status} | (labels or {})} | meta
    body = {"type": "operatorframework.io/index.v1", "data": {"chunk": SECRET_DATA}}
    return o.make("v1", "Secret", f"sh.helm.release.v1.{release}.v{revision}", ns, body, **meta)


def installed_by(name):
    """The labels on what an extension has installed."""
    return {"olm.operatorframework.io/owner-kind": "ClusterExtension", "olm.operatorframework.io/owner-name": name}


def running(name="alpha", **how):
    """An extension with its Deployment."""
    return [extension(name, **how), o.deployment(o.NS, o.container(), name=name, labels=installed_by(name))]


def cut_off(ns=o.NS, system=SYSTEM):
    stuck = extension(ns=ns, says=PENDING)
    records = [record(stuck, 1, "deployed", system), record(stuck, 2, "pending-upgrade", system)]
    return [o.namespace(ns), o.namespace(system), cluster_catalog(), stuck, *records]
