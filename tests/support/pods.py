"""Builders for pods as a kubelet reports them, and for their Events and NetworkPolicies."""

from tests.support import objects as o
from tests.support.operators import state_of, with_status

PROBE = {"httpGet": {"path": "/check", "port": 8081}, "periodSeconds": 10, "failureThreshold": 3}


def at(seconds):
    return o.ago(seconds=seconds)


def run(started, finished, code=1, reason="Error", message=None):
    """A run that has ended. Its times are seconds ago."""
    return o.present(startedAt=at(started), finishedAt=at(finished), exitCode=code, reason=reason, message=message)


def container(
    name="manager", restarts=0, last=None, up=86400, waiting=None, ended=None, ready=None, started=None, **spec
):
    """Its spec and its status. It has run for `up` seconds, unless it is `waiting` or has `ended`."""
    state = {"running": {"startedAt": at(up)}}
    if waiting or ended:
        state = {"terminated": ended} if ended else {"waiting": {"reason": waiting}}
    declared = {"name": name, "image": f"example.test/{name}:1"} | spec
    status = o.present(
        name=name,
        image=declared["image"],
        imageID="",
        state=state,
        ready="running" in state if ready is None else ready,
        started=started,
        restartCount=restarts,
        lastState=last and {"terminated": last},
    )
    return declared, status


def pod(*containers, init=(), name="alpha-7d9f8c6b5-aaaaa", ns=o.NS, age=86400, ready=None, changed=None, **meta):
    """By default one of a Deployment's. `changed` is how many seconds ago its readiness changed."""
    containers = containers or [container()]
    replica_set = o.make("apps/v1", "ReplicaSet", name.rpartition("-")[0], ns, {})
    meta = {"owners": [replica_set], "labels": {"app": name.rsplit("-", 2)[0]}, "created": at(age)} | meta
    spec = {"nodeName": "node-1", "containers": [each for each, _ in containers]}
    ready = all(each["ready"] for _, each in containers) if ready is None else ready
    return with_status(
        o.pod(name, ns, spec=spec | {"initContainers": [each for each, _ in init]}, **meta),
        containerStatuses=[each for _, each in containers],
        initContainerStatuses=[each for _, each in init],
        conditions=[state_of("Ready", str(ready), since=at(age if changed is None else changed))],
    )


def event(about, reason, message, first=60, last=10, count=1):
    meta = about["metadata"]
    body = {
        "involvedObject": o.reference(about) | {"namespace": meta["namespace"]},
        "type": "Normal" if reason == "Killing" else "Warning",
        "reason": reason,
        "message": message,
        "count": count,
        "firstTimestamp": at(first),
        "lastTimestamp": at(last),
    }
    return o.make("v1", "Event", f"{meta['name']}.{reason.lower()}{first}", meta["namespace"], body)


def policy(name="deny-all", ns=o.NS, selector=None, **rules):
    spec = {"podSelector": selector or {}, "policyTypes": ["Ingress", "Egress"]} | rules
    return o.make("networking.k8s.io/v1", "NetworkPolicy", name, ns, {"spec": spec})
