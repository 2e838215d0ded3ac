"""Builders for running operators, and for what goes wrong around them."""

import json

from tests.support import objects as o
from tests.support.planning import report

V1, V2 = "alpha.v1.0.0", "alpha.v2.0.0"
IMAGE = "example.test/alpha:1"
JUST_NOW = o.ago(seconds=10)


def with_spec(obj, **spec):
    return obj | {"spec": obj["spec"] | spec}


def with_status(obj, **status):
    return obj | {"status": obj.get("status", {}) | status}


def state_of(kind, status="True", reason=None, message=None, since=o.OLD):
    return o.present(type=kind, status=status, reason=reason, message=message, lastTransitionTime=since)


def deployed_csv(name=V1, ns=o.NS, deployments=None, **fields):
    made = o.csv(name, ns, **fields)
    names = deployments or [name.partition(".")[0]]
    declared = [{"name": each, "spec": o.deployment(ns, o.container(), name=each)["spec"]} for each in names]
    return with_spec(made, install={"strategy": "deployment", "spec": {"deployments": declared}})


def workload(name="alpha", ns=o.NS, owner=None, ready=1, replicas=1, since=o.OLD, conditions=(), **status):
    labels = o.owner_labels(owner or f"{name}.v1.0.0", ns)
    made = o.deployment(ns, o.container(image=f"example.test/{name}:1"), name=name, ready=ready, labels=labels)
    available = state_of("Available", str(bool(ready or not replicas)), since=since)
    counts = {"replicas": replicas, "updatedReplicas": replicas, "availableReplicas": ready}
    return with_status(with_spec(made, replicas=replicas), **counts | status, conditions=[available, *conditions])


def running(name="alpha", ns=o.NS, **fields):
    """A healthy operator's Subscription, CSV, plan and Deployment."""
    sub, _, plan = o.installed(name, ns, **fields)
    return [sub, deployed_csv(f"{name}.v1.0.0", ns), plan, workload(name, ns)]


def failing_pod(waiting=None, message=None, last=None, restarts=0, name="alpha", ns=o.NS, spec=None, **meta):
    made = o.pod(f"{name}-7d9f8c6b5-bbbbb", ns, "Pending", spec=spec, labels={"app": name}, **meta)
    [container] = made["status"]["containerStatuses"]
    container["state"] = {"waiting": o.present(reason=waiting, message=message)} if waiting else {"running": {}}
    container |= o.present(lastState=last and {"terminated": last}, restartCount=restarts)
    return made


def channel(name="stable", version="1.0.0", package="alpha", max_openshift=None):
    declared = [{"type": "olm.maxOpenShiftVersion", "value": max_openshift}]
    described = o.present(version=version, annotations=max_openshift and {"olm.properties": json.dumps(declared)})
    return {"name": name, "currentCSV": f"{package}.v{version}", "currentCSVDesc": described}


def package_manifest(*channels, name="alpha", ns=o.NS, catalog="catalog"):
    status = {"catalogSource": catalog, "catalogSourceNamespace": ns, "defaultChannel": "stable"}
    labels = {"catalog": catalog, "catalog-namespace": ns}
    body = {"status": status | {"channels": list(channels or [channel(package=name)])}}
    return o.make("packages.operators.coreos.com/v1", "PackageManifest", name, ns, body, labels=labels)


def converting_crd(service="hook", ns=o.NS, versions=("v1alpha1", "v1"), plural="things", **meta):
    schema = {"openAPIV3Schema": {"type": "object"}}
    hook = {"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": ns, "name": service}}}
    spec = o.present(
        group="convert.example.test",
        scope="Namespaced",
        names={"kind": plural.title(), "plural": plural},
        versions=[
            {"name": each, "served": True, "storage": each == versions[-1], "schema": schema} for each in versions
        ],
        conversion=service and {"strategy": "Webhook", "webhook": hook},
    )
    meta = {"labels": {"olm.managed": "true"}} | meta
    name = f"{plural}.convert.example.test"
    return o.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, None, {"spec": spec}, **meta)


def endpoints(name="hook", ns=o.NS, ready=True):
    subset = {"addresses" if ready else "notReadyAddresses": [{"ip": "192.0.2.1"}], "ports": [{"port": 443}]}
    return o.make("v1", "Endpoints", name, ns, {"subsets": [subset]})


def endpoint_slice(service="hook", ns=o.NS, ready=True):
    body = {"addressType": "IPv4", "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": ready}}]}
    labels = {"kubernetes.io/service-name": service}
    return o.make("discovery.k8s.io/v1", "EndpointSlice", f"{service}-abcde", ns, body, labels=labels)


def held_namespace(finalizer="example.test/cleanup", resource="things.example.test", ns=o.NS):
    content = f"Some resources are remaining: {resource} has 1 resource instances"
    held = f"Some content in the namespace has finalizers remaining: {finalizer} in 1 resource instances"
    conditions = [
        state_of("NamespaceContentRemaining", message=content),
        state_of("NamespaceFinalizersRemaining", message=held),
    ]
    return with_status(o.namespace(ns, deleting=True), phase="Terminating", conditions=conditions)


def states(*objects, **settings):
    """Each operator's state and codes, by its Subscription or else its CSV."""
    found = report(*objects, **settings).operators
    return {each.subscription or each.csv: (each.state, *each.findings) for each in found}


def words(finding):
    return " ".join([finding.summary, *finding.evidence, finding.advice])


def operator_object(name, *components, **meta):
    """OLM's list of what has the label of that name."""
    refs = [
        o.present(
            apiVersion=each["apiVersion"],
            kind=each["kind"],
            name=each["metadata"]["name"],
            namespace=each["metadata"].get("namespace"),
        )
        for each in components
    ]
    status = {"components": {"labelSelector": {}, "refs": refs}}
    return o.make("operators.coreos.com/v1", "Operator", name, None, {"spec": {}, "status": status}, **meta)
