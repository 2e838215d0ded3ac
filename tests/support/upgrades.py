"""Upgrades that failed. Each scene is a namespace in which alpha goes from v1 to v2."""

import json
from copy import deepcopy
from pathlib import Path

from tests.support import objects as o
from tests.support.planning import merged

OLD, NEW = "alpha.v1.0.0", "alpha.v2.0.0"
ALPHAS = "alphas.example.test"
RBAC = "rbac.authorization.k8s.io"
NO_MONITORS = (
    "api-server resource not found installing Monitor alpha: GroupVersionKind watch.example.test/v1, Kind=Monitor not "
    "found on the cluster."
)
DATA_LOSS = (
    f'risk of data loss updating "{ALPHAS}": new CRD removes version v1alpha1 that is listed as a stored version on '
    "the existing CRD"
)
MISFIT = f"""error validating existing CRs against new CRD's schema for "{ALPHAS}": error validating example.test/v1"""
IMMUTABLE = (
    'install strategy failed: Deployment.apps "alpha" is invalid: spec.selector: Invalid value: {"matchLabels":'
    '{"name":"alpha"}}: field is immutable'
)
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def capture(name):
    return json.loads((Path(__file__).parents[1] / "data" / "upgrades" / f"{name}.json").read_text())["items"]


def edited(scene, kind, name, body):
    """With a merge patch on one object. None takes the object out."""
    [target] = [each for each in scene if (each["kind"], each["metadata"]["name"]) == (kind, name)]
    return [merged(each, body) if each is target else each for each in scene if body is not None or each is not target]


def crd(kind="Alpha", group="example.test", versions=("v1",), stored=None, schema=ANYTHING, **meta):
    """The last version is the storage version."""
    plural = f"{kind.lower()}s"
    served = [
        {"name": each, "served": True, "storage": each == versions[-1], "schema": {"openAPIV3Schema": schema}}
        for each in versions
    ]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": served}
    body = {"spec": spec, "status": {"storedVersions": list(stored or versions[-1:])}}
    return o.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", None, body, **meta)


def alpha(name="one", ns=o.NS, version="v1", spec=None, **meta):
    return o.make(f"example.test/{version}", "Alpha", name, ns, {"spec": spec or {"size": 3}}, **meta)


def as_manifest(obj):
    """OLM cannot create an object that has a resourceVersion."""
    return merged(obj, {"metadata": {"resourceVersion": None}})


def bundle(*manifests, ns=o.NS, name="bundle"):
    data = {f"{index}.json": json.dumps(as_manifest(each)) for index, each in enumerate(manifests or [{}])}
    return o.config_map(name, ns, data, owners=[o.catalog(ns=ns)])


def step(kind, name, status="Created", csv=NEW, group="", version="v1", ns=o.NS):
    reference = {"kind": "ConfigMap", "name": "bundle", "namespace": ns}
    source = {"manifest": json.dumps(reference), "sourceName": "catalog", "sourceNamespace": ns}
    resource = {"group": group, "version": version, "kind": kind, "name": name} | source
    return {"resolving": csv, "resource": resource, "status": status}


def failed(message, *steps, ns=o.NS, phase="Failed", holds=()):
    """The plan has created the new CSV, which waits for the other steps."""
    steps = steps or [step("ConfigMap", "settings", "Unknown", ns=ns)]
    ended = {"type": "Installed", "status": "False", "message": message, "lastTransitionTime": o.OLD}
    status = {"message": message, "startTime": o.OLD, "conditions": [ended] if phase == "Failed" else None}
    status = o.present(**status, plan=[step("ClusterServiceVersion", NEW, ns=ns), *steps])
    return [
        *o.ground(ns),
        o.subscription(ns=ns, installed=NEW, plan="install-2", conditions=[o.condition("InstallPlanFailed", message)]),
        o.csv(OLD, ns, phase="Replacing"),
        o.csv(NEW, ns, replaces=OLD, phase="Pending"),
        o.install_plan("install-1", [OLD], ns),
        o.install_plan("install-2", [NEW], ns, phase, generation=2, status=status),
        bundle(*holds, ns=ns),
    ]


def api_came_later(ns=o.NS):
    monitor = step("Monitor", "alpha", "Unknown", group="watch.example.test", ns=ns)
    return [*failed(NO_MONITORS, monitor, ns=ns), crd("Monitor", "watch.example.test")]


def crd_step(name=ALPHAS, ns=o.NS):
    return step("CustomResourceDefinition", name, "Unknown", group="apiextensions.k8s.io", ns=ns)


def stricter(size, message=MISFIT):
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": {"size": size}}}}
    return [*failed(message, crd_step(), holds=[crd(schema=schema)]), crd()]


def stored_version(ns=o.NS):
    both = ("v1alpha1", "v1")
    return [*failed(DATA_LOSS, crd_step(ns=ns), ns=ns, holds=[crd()]), crd(versions=both, stored=both)]


def rights(ns=o.NS):
    """What the plan of v1 makes for the operator's account, by kind."""
    rules, name = {"rules": []}, f"alpha-{ns}"

    def binding(kind):
        return {"roleRef": {"apiGroup": RBAC, "kind": kind, "name": name}}

    made = [
        o.make("v1", "ServiceAccount", name, ns, {}),
        o.make(f"{RBAC}/v1", "Role", name, ns, rules),
        o.make(f"{RBAC}/v1", "RoleBinding", name, ns, binding("Role")),
        o.make(f"{RBAC}/v1", "ClusterRole", name, None, rules),
        o.make(f"{RBAC}/v1", "ClusterRoleBinding", name, None, binding("ClusterRole")),
    ]
    return {each["kind"]: each for each in made}


def first_plan(ns=o.NS):
    steps = [
        step("ClusterServiceVersion", OLD, csv=OLD, ns=ns),
        step("CustomResourceDefinition", ALPHAS, csv=OLD, ns=ns),
        *(step(kind, f"alpha-{ns}", csv=OLD, ns=ns) for kind in rights()),
    ]
    return o.install_plan("install-1", [OLD], ns, status={"plan": steps})


def unmet(kind, name, status="NotPresent"):
    return {"group": "", "version": "v1", "kind": kind, "name": name, "status": status, "message": "it is missing"}


def requirement_deleted(kind="ClusterRoleBinding", ns=o.NS):
    is_crd = kind == "CustomResourceDefinition"
    lacks = unmet(kind, ALPHAS) if is_crd else unmet("ServiceAccount", f"alpha-{ns}", "PresentNotSatisfied")
    return [
        *o.ground(ns),
        o.subscription(ns=ns, installed=OLD, plan="install-1"),
        o.csv(OLD, ns, phase="Pending", reason="RequirementsNotMet", status={"requirementStatus": [lacks]}),
        first_plan(ns),
        bundle(ns=ns),
        *(each for name, each in rights(ns).items() if name != kind),
    ]


def running(csv, selector):
    """The CSV, with a Deployment called alpha."""
    made, spec = deepcopy(csv), o.deployment("", o.container(), name="alpha")["spec"]
    spec["selector"]["matchLabels"] = spec["template"]["metadata"]["labels"] = selector
    made["spec"]["install"]["spec"] = {"deployments": [{"name": "alpha", "spec": spec}]}
    return made


def never_ready(ns=o.NS, selector=None, **new):
    new = {"phase": "Installing", "reason": "InstallWaiting"} | new
    old = o.csv(OLD, ns, phase="Replacing", reason="BeingReplaced")
    return [
        *o.ground(ns),
        o.subscription(ns=ns, installed=NEW, plan="install-2"),
        old,
        running(o.csv(NEW, ns, replaces=OLD, **new), selector or {"app": "alpha"}),
        first_plan(ns),
        o.install_plan("install-2", [NEW], ns, generation=2),
        bundle(ns=ns),
        *rights(ns).values(),
        o.deployment(ns, o.container(), name="alpha", labels=o.owner_labels(OLD, ns), owners=[old]),
    ]


def selector_changed(ns=o.NS, message=IMMUTABLE):
    return never_ready(ns, {"name": "alpha"}, phase="Failed", reason="InstallComponentFailed", message=message)


def replica_set(deployment, replicas=1):
    meta, spec = deployment["metadata"], deployment["spec"] | {"replicas": replicas}
    owned = {"labels": spec["selector"]["matchLabels"], "owners": [deployment]}
    return o.make("apps/v1", "ReplicaSet", f"{meta['name']}-5d9c7b6f4", meta["namespace"], {"spec": spec}, **owned)


def every_upgrade_repair():
    """One fault for each repair of an upgrade that has a component."""
    selector = selector_changed("selector")
    return [*api_came_later("late"), *requirement_deleted(ns="rights"), *selector, replica_set(selector[-1])]


def using(csv, version="v1", role="owned"):
    """The CSV, with the CRD of alphas."""
    definitions = {role: [{"name": ALPHAS, "version": version, "kind": "Alpha"}]}
    return csv | {"spec": csv["spec"] | {"customresourcedefinitions": definitions}}
