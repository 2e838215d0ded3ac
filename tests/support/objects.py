"""Small builders. What they make is valid under OLM's own CRDs, and two days old unless told otherwise."""

import json
import uuid
from datetime import UTC, datetime, timedelta

NOW = datetime.now(UTC).replace(microsecond=0)
NS = "team-a"
OLM = "operators.coreos.com/v1alpha1"
API = "v1.metrics.example.test"
LEADER = "control-plane.alpha.kubernetes.io/leader"
PROPERTIES = "operatorframework.io/properties"
IGNORE = {"olm-repair/ignore": "true"}


def ago(**span):
    return (NOW - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def micro(stamp):
    return stamp and stamp.replace("Z", ".000000Z")


OLD = ago(days=2)


def uid_of(kind, name, ns=NS):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind}/{ns}/{name}"))


def present(**fields):
    return {key: value for key, value in fields.items() if value is not None}


def make(api_version, kind, name, ns, body, created=OLD, deleting=False, written=None, owners=None, **metadata):
    metadata = present(
        name=name,
        namespace=ns,
        uid=uid_of(kind, name, ns),
        resourceVersion="1",
        creationTimestamp=created,
        deletionTimestamp=OLD if deleting else None,
        managedFields=written and [{"manager": "controller", "operation": "Update", "time": written}],
        ownerReferences=owners and [reference(each) for each in owners],
    ) | present(**metadata)
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata} | present(**body)


def reference(obj):
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"]} | {k: obj["metadata"][k] for k in ("name", "uid")}


def namespace(name=NS, **meta):
    return make("v1", "Namespace", name, None, {}, **meta)


def operator_group(name="group", ns=NS, **meta):
    return make("operators.coreos.com/v1", "OperatorGroup", name, ns, {"spec": {"targetNamespaces": [ns]}}, **meta)


def catalog(name="catalog", ns=NS, state="READY", **meta):
    status = {"connectionState": {"lastObservedState": state}}
    return make(OLM, "CatalogSource", name, ns, {"spec": {"sourceType": "grpc"}, "status": status}, **meta)


def ground(ns=NS):
    """What a namespace with operators has besides them."""
    return [namespace(ns), operator_group(ns=ns), catalog(ns=ns)]


def condition(kind, message="", since=None):
    return present(type=kind, status="True", message=message, lastTransitionTime=since)


def subscription(
    name="alpha", ns=NS, package=None, installed=None, current=None, plan=None, state=None, conditions=None,
    starting=None, generated_by=None, source_ns=None, **meta
):  # fmt: skip
    spec = present(name=package or name, source="catalog", sourceNamespace=source_ns or ns, startingCSV=starting)
    named = plan and {"apiVersion": OLM, "kind": "InstallPlan", "name": plan}
    status = present(
        installedCSV=installed,
        currentCSV=current or installed,
        state=state or ("UpgradePending" if current else installed and "AtLatestKnown"),
        installPlanRef=named and named | {"namespace": ns, "uid": uid_of("InstallPlan", plan, ns)},
        installplan=named and named | {"uuid": uid_of("InstallPlan", plan, ns)},
        conditions=conditions,
    )
    if generated_by:
        meta["annotations"] = meta.get("annotations", {}) | {"olm.generated-by": generated_by}
    body = {"spec": spec, "status": status | {"lastUpdated": OLD} if status else None}
    return make(OLM, "Subscription", name, ns, body, **meta)


def properties(package, version="1.0.0"):
    return json.dumps({"properties": [{"type": "olm.package", "value": {"packageName": package, "version": version}}]})


def csv(
    name="alpha.v1.0.0", ns=NS, package="", replaces=None, phase="Succeeded", reason=None, message=None, claims=False,
    changed=OLD, status=None, **meta
):  # fmt: skip
    """The package is taken from the name. With `package=None`, the CSV does not say."""
    version = name.rpartition(".v")[2] if ".v" in name else None
    if package is not None:
        declared = {PROPERTIES: properties(package or name.partition(".")[0], version or "")}
        meta["annotations"] = declared | meta.get("annotations", {})
    owned = [{"group": "metrics.example.test", "version": "v1", "kind": "Thing", "name": "things"}]
    spec = present(
        displayName=name,
        install={"strategy": "deployment"},
        version=version,
        replaces=replaces,
        apiservicedefinitions={"owned": owned} if claims else None,
    )
    status = present(phase=phase, reason=reason, message=message, lastTransitionTime=changed) | (status or {})
    return make(OLM, "ClusterServiceVersion", name, ns, {"spec": spec, "status": status if phase else None}, **meta)


def install_plan(name="install-1", csvs=("alpha.v1.0.0",), ns=NS, phase="Complete", generation=1, status=None, **meta):
    spec = {
        "approval": "Automatic",
        "approved": True,
        "clusterServiceVersionNames": list(csvs),
        "generation": generation,
    }
    status = {"phase": phase, "catalogSources": ["catalog"]} | (status or {})
    return make(OLM, "InstallPlan", name, ns, {"spec": spec, "status": status}, **meta)


def installed(name="alpha", ns=NS, generation=1, bound=True, **fields):
    """An operator's Subscription, CSV and plan. Unless `bound`, the Subscription has lost its status."""
    version, plan = f"{name}.v1.0.0", f"install-{name}"
    status = {"installed": version, "plan": plan} if bound else {}
    return [
        subscription(name, ns, **status | fields),
        csv(version, ns),
        install_plan(plan, [version], ns, generation=generation),
    ]


def owner_labels(name, ns=NS):
    return {"olm.owner": name, "olm.owner.namespace": ns, "olm.owner.kind": "ClusterServiceVersion"}


def api_service(owner=None, ns=NS, owner_ns=None, local=False, name=API, **meta):
    version, _, group = name.partition(".")
    spec = {"group": group, "version": version, "groupPriorityMinimum": 2000, "versionPriority": 15}
    if not local:
        spec |= {"service": {"name": "metrics", "namespace": ns, "port": 443}, "insecureSkipTLSVerify": True}
    if owner:
        meta["labels"] = owner_labels(owner, owner_ns or ns) | meta.get("labels", {})
    return make("apiregistration.k8s.io/v1", "APIService", name, None, {"spec": spec}, **meta)


def service(name="metrics", ns=NS, **meta):
    return make("v1", "Service", name, ns, {"spec": {"ports": [{"name": "https", "port": 443}]}}, **meta)


def webhook(name="check.example.test", ns=NS, policy="Fail", kind="Validating", **meta):
    hook = {
        "name": name,
        "failurePolicy": policy,
        "clientConfig": {"service": {"name": "hook", "namespace": ns}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    meta = {"labels": owner_labels("alpha.v1.0.0", ns)} | meta
    return make(
        "admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", name, None, {"webhooks": [hook]}, **meta
    )


def pod(name="alpha-7d9f8c6b5-aaaaa", ns=NS, phase="Running", running=None, finished=OLD, spec=None, **meta):
    running = phase == "Running" if running is None else running
    state = {"running": {}} if running else {"terminated": {"exitCode": 137, "finishedAt": finished}}
    container = {"name": "manager", "image": "example.test/alpha:1"}
    statuses = [container | {"state": state, "ready": False, "restartCount": 0, "imageID": ""}]
    body = {
        "spec": {"containers": [container]} | (spec or {}),
        "status": {"phase": phase, "containerStatuses": statuses},
    }
    return make("v1", "Pod", name, ns, body, **meta)


def node(name="node-1", ready="True"):
    status = {"conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": OLD}]}
    return make("v1", "Node", name, None, {"status": status})


def config_map(name="alpha-lock", ns=NS, data=None, binary=None, **meta):
    return make("v1", "ConfigMap", name, ns, {"data": data, "binaryData": binary}, **meta)


def record(holder, duration, acquired, renewed):
    return present(holderIdentity=holder, leaseDurationSeconds=duration, acquireTime=acquired, renewTime=renewed)


HOLDER = "alpha-7d9f8c6b5-aaaaa_0b1c2d3e"
ACQUIRED = ago(days=90)


def lease(name="alpha-leader", ns=NS, holder=HOLDER, duration=15, acquired=ACQUIRED, renewed=OLD, spec=None, **meta):
    spec = record(holder, duration, micro(acquired), micro(renewed)) | {"leaseTransitions": 4} | (spec or {})
    return make(
        "coordination.k8s.io/v1", "Lease", name, ns, {"spec": spec}, **{"written": renewed, "created": ACQUIRED} | meta
    )


def annotated_lock(
    kind="ConfigMap", name="alpha-leader", ns=NS, holder=HOLDER, duration=15, renewed=OLD, body=None, **meta
):
    annotations = {LEADER: json.dumps(record(holder, duration, ACQUIRED, renewed) | {"leaderTransitions": 4})}
    return make("v1", kind, name, ns, body or {}, **{"written": renewed, "annotations": annotations} | meta)


def container(name="manager", image="quay.example.test/acme/widgets:1.0", watch=None, args=None, env=None, **fields):
    """`watch` is WATCH_NAMESPACE: a string, or its `valueFrom`."""
    variables = present(WATCH_NAMESPACE=watch) | (env or {})
    listed = [
        {"name": key, "valueFrom" if isinstance(value, dict) else "value": value} for key, value in variables.items()
    ]
    return present(name=name, image=image, args=args, env=listed or None, **fields)


def deployment(ns, *containers, name="widgets", ready=1, template_annotations=None, **meta):
    template = {
        "metadata": present(labels={"app": name}, annotations=template_annotations),
        "spec": {"containers": list(containers)},
    }
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template}
    return make(
        "apps/v1", "Deployment", name, ns, {"spec": spec, "status": {"replicas": 1, "readyReplicas": ready}}, **meta
    )


def job(name="unpack-1", ns=NS, failed=True, container_name="extract", **meta):
    template = {
        "spec": {"restartPolicy": "Never", "containers": [{"name": container_name, "image": "example.test/opm"}]}
    }
    conditions = [condition(kind, since=OLD) for kind in ("FailureTarget", "Failed")]
    status = {"conditions": conditions, "startTime": OLD} if failed else None
    meta = {"labels": {"operatorframework.io/bundle-unpack-ref": name}} | meta
    return make("batch/v1", "Job", name, ns, {"spec": {"template": template}, "status": status}, **meta)
