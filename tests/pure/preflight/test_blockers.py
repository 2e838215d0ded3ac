import json

import pytest

from repair import Snapshot, run_preflight
from repair.model.olm.operatorgroup import OperatorGroup
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.planning import merged
from tests.support.upgrades import ALPHAS, NEW, OLD, edited

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
BOTH = ("v1alpha1", "v1")
MONITOR = o.make("monitoring.coreos.com/v1", "ServiceMonitor", "alpha", None, {})
MONITORS = u.crd("ServiceMonitor", "monitoring.coreos.com")
BY_WEBHOOK = {"spec": {"conversion": {"strategy": "Webhook"}}}
HOOK = {"type": "ValidatingAdmissionWebhook", "generateName": "check.example.test", "deploymentName": "alpha"}
SETTINGS = {"containers": [o.container(envFrom=[{"configMapRef": {"name": "settings"}}])]}
OWN_TOKEN = {
    "containers": [o.container(volumeMounts=[{"name": "kube-api-access-own", "mountPath": "/token"}])],
    "volumes": [{"name": "kube-api-access-own", "projected": {"sources": [{"configMap": {"name": "own-ca"}}]}}],
}
GROUP = {"spec": {"targetNamespaces": None}}
BINDING = u.rights()["RoleBinding"]
GROUP_OF_API = {"version": "v1", "group": "metrics.example.test", "kind": "Metric", "deploymentName": "alpha"}
SERVES = {"apiservicedefinitions": {"owned": [GROUP_OF_API]}}
API = "v1.metrics.example.test"
ALL_WEBHOOKS = {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["*"]}


def mounting(secret, volume="keys", path="/keys", **source):
    container = o.container(volumeMounts=[{"name": volume, "mountPath": path}])
    return {"containers": [container], "volumes": [{"name": volume, "secret": {"secretName": secret} | source}]}


def condition(reported, override=None, generation=1):
    def said(status):
        return status and [{"type": "Upgradeable", "status": status, "message": "migrating", "observedGeneration": 1}]

    body = {"spec": o.present(overrides=said(override)), "status": {"conditions": said(reported)}}
    return o.make("operators.coreos.com/v2", "OperatorCondition", OLD, o.NS, body, generation=generation)


def with_csv(**fields):
    return w.waiting(new=w.csv(**fields))


def serving_from(deployment):
    declared = {"spec": {"deployments": [{"name": deployment, "spec": {}}]}}
    return with_csv(install=declared, webhookdefinitions=[HOOK | {"deploymentName": deployment}])


def old_is(phase):
    return w.waiting(old=merged(w.csv(OLD), {"status": {"phase": phase}}))


def shortened(kind):
    return merged(u.crd(kind), {"spec": {"names": {"shortNames": ["a"]}}})


def alongside(*csvs):
    return {f"operatorframework.io/installed-alongside-{index}": f"{o.NS}/{name}" for index, name in enumerate(csvs)}


SIGNED = o.service(annotations={"service.beta.openshift.io/serving-cert-secret-name": "keys"})
MAP = o.config_map("settings")
RENAMED = merged(u.crd(), {"metadata": {"name": "alphae.example.test"}, "spec": {"names": {"plural": "alphae"}}})
PLUGIN = [
    *w.waiting(o.make("console.openshift.io/v1", "ConsolePlugin", "alpha", None, {})),
    u.crd("ConsolePlugin", "console.openshift.io"),
]
LEFT_TO_A_WEBHOOK = [*w.waiting(merged(w.sized(TEXT), BY_WEBHOOK)), w.sized(INTEGER), u.alpha()]
OVERFLOW = [*w.waiting(w.sized(INTEGER | {"format": "int32"})), w.sized(INTEGER), u.alpha(spec={"size": 2**31})]
FAILS = {
    "Alpha team-b/two: spec.size": (
        "objects-do-not-fit",
        [*w.waiting(w.sized(TEXT)), w.sized(INTEGER), u.alpha("two", "team-b")],
    ),
    "Alpha team-a/one: spec.size": (
        "objects-do-not-fit",
        [*w.waiting(w.sized(TEXT, versions=BOTH[:1])), w.sized(INTEGER, versions=BOTH[:1]), u.alpha(version="v1")],
    ),
    "crd-stored-version": ("stored-version-dropped", [*w.waiting(u.crd()), u.crd(versions=BOTH, stored=BOTH)]),
    "has 0 objects": ("stored-version-dropped", [*w.waiting(u.crd()), u.crd(versions=BOTH[:1])]),
    "spec.scope": ("crd-refused", [*w.waiting(merged(u.crd(), {"spec": {"scope": "Cluster"}})), u.crd()]),
    "or delete CRD": ("crd-refused", [*w.waiting(merged(u.crd(), {"spec": {"scope": "Cluster"}})), u.crd()]),
    "spec.names.kind": ("crd-refused", [*w.waiting(merged(u.crd(), {"spec": {"names": {"kind": "Beta"}}})), u.crd()]),
    "It is app=alpha, and would be name=alpha": ("selector-changed", with_csv(selector={"name": "alpha"})),
    "deployment-immutable": ("selector-changed", with_csv(selector={"name": "alpha"})),
    "ServiceMonitor in monitoring.coreos.com/v1": ("api-missing", w.waiting(MONITOR)),
    "does not support Deployment": ("kind-unsupported", w.waiting(o.deployment(o.NS))),
    f"version v1 of CRD {ALPHAS}": ("api-missing", w.waiting(new=u.using(w.csv(), role="required"))),
    f"version v2 of CRD {ALPHAS}": ("api-missing", w.waiting(u.crd(), new=u.using(w.csv(), "v2"))),
    "Route in route.example.test/v1": (
        "api-missing",
        with_csv(nativeAPIs=[{"group": "route.example.test", "version": "v1", "kind": "Route"}]),
    ),
    "three numbers": ("csv-invalid", with_csv(minKubeVersion="1.25")),
    "same generateName": ("csv-invalid", with_csv(webhookdefinitions=[HOOK, HOOK])),
    "does not have: other": ("csv-invalid", with_csv(webhookdefinitions=[HOOK | {"deploymentName": "other"}])),
    "all API groups": ("csv-invalid", with_csv(webhookdefinitions=[HOOK | {"rules": [{"apiGroups": ["*"]}]}])),
    "only AllNamespaces": ("csv-invalid", with_csv(webhookdefinitions=[HOOK | {"type": "ConversionWebhook"}])),
    "install mode OwnNamespace": ("install-mode-unsupported", with_csv(installModes=[])),
    "install mode AllNamespaces": ("install-mode-unsupported", edited(w.waiting(), "OperatorGroup", "group", GROUP)),
    "install mode MultiNamespace": (
        "install-mode-unsupported",
        edited(w.waiting(), "OperatorGroup", "group", {"spec": {"targetNamespaces": [o.NS, "team-b"]}}),
    ),
    "2 OperatorGroups": ("operatorgroup-unusable", [*w.waiting(), o.operator_group("second")]),
    "OperatorGroup everywhere/group": (
        "api-conflict",
        [
            *w.waiting(u.crd(), new=u.using(w.csv())),
            merged(o.operator_group(ns="everywhere", annotations={"olm.providedAPIs": "Alpha.v1.example.test"}), GROUP),
        ],
    ),
    "It belongs to Helm": (
        "api-conflict",
        [*with_csv(**SERVES), o.api_service(name=API, labels={"app.kubernetes.io/managed-by": "Helm"})],
    ),
    "team-b/beta.v1.0.0": (
        "api-conflict",
        [*with_csv(**SERVES), o.api_service("beta.v1.0.0", "team-b", name=API), o.csv("beta.v1.0.0", "team-b")],
    ),
    "or webhooks": ("csv-invalid", with_csv(webhookdefinitions=[HOOK | {"rules": [ALL_WEBHOOKS]}])),
    "OLM's own, or webhooks": (
        "csv-invalid",
        with_csv(
            webhookdefinitions=[HOOK | {"rules": [ALL_WEBHOOKS | {"resources": ["MutatingWebhookConfiguration"]}]}]
        ),
    ),
    "does not serve ServiceMonitor": (
        "api-missing",
        [
            *w.waiting(u.crd("ServiceMonitor", "monitoring.coreos.com", versions=["v2"]), MONITOR),
            u.crd("ServiceMonitor", "monitoring.coreos.com", versions=["v1", "v2"], stored=["v2"]),
        ],
    ),
    "roleRef is immutable": ("object-refused", [*w.waiting(merged(BINDING, {"roleRef": {"name": "other"}})), BINDING]),
    "That Deployment belongs to beta.v1.0.0": (
        "selector-changed",
        edited(
            with_csv(selector={"name": "alpha"}),
            *("Deployment", "alpha", {"metadata": {"labels": o.owner_labels("beta.v1.0.0", o.NS)}}),
        ),
    ),
    "team-b/beta.v1.0.0 needs version v1alpha1": (
        "version-in-use",
        [*w.waiting(u.crd()), u.crd(versions=BOTH), u.using(o.csv("beta.v1.0.0", "team-b"), "v1alpha1")],
    ),
    "vpuffin.test needs a domain name with at least three": (
        "csv-invalid",
        with_csv(webhookdefinitions=[HOOK | {"generateName": "vpuffin.test"}]),
    ),
    "too long for a label": ("csv-invalid", with_csv(webhookdefinitions=[HOOK | {"generateName": "a.b." + "c" * 60}])),
    "sideEffects None": ("csv-invalid", with_csv(webhookdefinitions=[HOOK | {"sideEffects": "Unknown"}])),
    "more than 63 characters": ("csv-invalid", serving_from("d" * 56)),
    f"wait for {OLD} to succeed, which is Installing": ("old-csv-not-succeeded", old_is("Installing")),
    "which is Failed": ("old-csv-not-succeeded", old_is("Failed")),
    f"CRD {ALPHAS} has the names Alpha, AlphaList, alpha": ("crd-names-taken", [*w.waiting(RENAMED), u.crd()]),
    "has the names a |": ("crd-names-taken", [*w.waiting(shortened("Beta")), u.crd("Beta"), shortened("Alpha")]),
    f"owns CRD {ALPHAS}, which its bundle lacks": (
        "crd-not-shipped",
        [*w.waiting(new=u.using(w.csv())), u.crd(annotations=alongside(OLD))],
    ),
    "metadata.resourceVersion": (
        "object-refused",
        edited(w.waiting(MAP), "ConfigMap", "bundle", {"data": {"1.json": json.dumps(MAP)}}),
    ),
    "only OpenShift's service CA": ("needs-service-ca", w.waiting(SIGNED, new=w.csv(pod=mounting("keys")))),
    "does not support ConsolePlugin": ("kind-unsupported", [*PLUGIN, w.openshift("4.19.3")]),
    "refuses 1 existing object": ("objects-do-not-fit", [*LEFT_TO_A_WEBHOOK, w.openshift("4.14.0")]),
    "does not have the format 'int32'": ("objects-do-not-fit", [*OVERFLOW, w.openshift("5.0.1")]),
    "migrating": ("not-upgradeable", [*w.waiting(), condition("False")]),
    "Upgradeable=False": ("not-upgradeable", [*w.waiting(), condition("True", override="False")]),
    "ConfigMap settings": ("pod-needs-object", with_csv(pod=SETTINGS)),
    "needs ConfigMap settings": ("pod-needs-object", with_csv(pod={"initContainers": SETTINGS["containers"]})),
    "ConfigMap own-ca": ("pod-needs-object", with_csv(pod=OWN_TOKEN)),
    "ServiceAccount runner": ("pod-needs-object", with_csv(pod={"serviceAccountName": "runner"})),
}


@pytest.mark.parametrize(("words", "code", "scene"), [(key, *each) for key, each in FAILS.items()], ids=FAILS)
def test_it_fails_and_says(words, code, scene):
    result = w.judged(scene)
    assert result.verdict == "fails"
    assert w.codes(result.blockers) == [code]
    assert words in w.words(result.blockers)


PASSES = {
    "nothing changes": w.waiting(),
    "a CRD is new": w.waiting(u.crd(), new=u.using(w.csv())),
    "only an earlier entry names a version that is gone": w.waiting(
        u.crd(), new=w.csv(customresourcedefinitions={"owned": [{"name": ALPHAS, "version": each} for each in BOTH]})
    ),
    "the objects fit": [*w.waiting(w.sized(INTEGER | {"maximum": 3})), w.sized(INTEGER), u.alpha()],
    "only a CEL rule refuses an object": [
        *w.waiting(w.sized(INTEGER | {"x-kubernetes-validations": [{"rule": "self > 5"}]})),
        *(w.sized(INTEGER), u.alpha()),
    ],
    "the version that they do not fit is new": [
        *w.waiting(merged(u.crd(), {"spec": {"versions": [
            *u.crd()["spec"]["versions"], w.sized(TEXT, versions=["v2", "v3"])["spec"]["versions"][0]
        ]}})),
        *(u.crd(), u.alpha()),
    ],
    "OLM leaves a misfit to the webhook": [*LEFT_TO_A_WEBHOOK, w.openshift("4.15.0")],
    "this OLM installs console plugins": [*PLUGIN, w.openshift("4.20.0")],
    "this OLM does not enforce int32": [*OVERFLOW, w.openshift("4.22.9")],
    "a list stands for a string with a known format": [
        *w.waiting(w.sized(TEXT | {"format": "byte"})), u.crd(), u.alpha(spec={"size": [1, 2]})
    ],
    "a CRD's keys are in another case": [
        *w.waiting(json.loads(json.dumps(u.crd()).replace('"storage"', '"Storage"'))), u.crd()
    ],
    "the Service's name just fits": serving_from("d" * 55),
    "a namespace that fails forward has a failed CSV": edited(
        old_is("Failed"), "OperatorGroup", "group", {"spec": {"upgradeStrategy": "TechPreviewUnsafeFailForward"}}
    ),
    "another group has the kind": [*w.waiting(u.crd()), u.crd(group="other.test")],
    "the plan frees the short name": [*w.waiting(u.crd(), shortened("Beta")), shortened("Alpha")],
    "an owned CRD was installed by other means": [*w.waiting(new=u.using(w.csv())), u.crd()],
    "a required CRD came with the old version": [
        *w.waiting(new=u.using(w.csv(), role="required")), u.crd(annotations=alongside(OLD))
    ],
    "a dropped version was never stored": [*w.waiting(u.crd()), u.crd(versions=BOTH)],
    "the kind is served": [*w.waiting(MONITOR), MONITORS],
    "the plan brings the kind": w.waiting(MONITORS, MONITOR),
    "the step is optional": w.waiting(steps=[w.step_for(MONITOR) | {"optional": True}]),
    "the Deployment is renamed": edited(with_csv(selector={"name": "alpha"}), "Deployment", "alpha", None),
    "the running version needs as new a cluster": w.waiting(
        new=w.csv(minKubeVersion="1.30.0"), old=w.csv(OLD, minKubeVersion="1.30.0")
    ),
    "the APIService is the running version's": [*with_csv(**SERVES), o.api_service(OLD, name=API)],
    "the binding keeps its role": [*w.waiting(BINDING), BINDING],
    "Upgradeable is overridden": [*w.waiting(), condition("False", override="True")],
    "the ConfigMap exists": [*with_csv(pod=SETTINGS), o.config_map("settings")],
    "the bundle holds the ConfigMap": w.waiting(o.config_map("settings"), new=w.csv(pod=SETTINGS)),
    "the bundle holds the Secret": w.waiting(o.make("v1", "Secret", "keys", None, {}), new=w.csv(pod=mounting("keys"))),
    "OpenShift makes the Secret": [
        *w.waiting(SIGNED, new=w.csv(pod=mounting("keys"))), o.config_map("openshift-service-ca.crt")
    ],
    "the Secret is optional": with_csv(pod=mounting("keys", optional=True)),
    "no container mounts the Secret": with_csv(pod={"volumes": mounting("keys")["volumes"]}),
    "the running pod has the Secret": w.waiting(new=w.csv(pod=mounting("keys")), old=w.csv(OLD, pod=mounting("keys"))),
    "OLM mounts its certificate in that place": with_csv(
        pod=mounting("keys", path="/tmp/k8s-webhook-server/serving-certs"), webhookdefinitions=[HOOK]
    ),
    "the Subscription replaces the volume": edited(
        with_csv(pod=mounting("keys")),
        *("Subscription", "alpha", {"spec": {"config": {"volumes": [{"name": "keys", "emptyDir": {}}]}}}),
    ),
}  # fmt: skip


@pytest.mark.parametrize("scene", PASSES.values(), ids=PASSES)
def test_it_passes_when(scene):
    result = w.judged(scene)
    assert (result.blockers, result.unknown) == ([], [])
    assert result.verdict == "passes"


UNKNOWN = {
    "whether OLM installs ConsolePlugin": PLUGIN,
    "to its conversion webhook": LEFT_TO_A_WEBHOOK,
    "whether OLM enforces int32": OVERFLOW,
    "only the API server": [*w.waiting(w.sized(TEXT | {"format": "ssn"})), u.crd(), u.alpha(spec={"size": "1"})],
    "more than 200 containers": with_csv(pod={"containers": [o.container()] * 201}),
    "has not unpacked": edited(w.waiting(), "InstallPlan", "install-2", {"status": {"plan": None}}),
    "is gone or empty": edited(w.waiting(), "ConfigMap", "bundle", None),
    "does not hold CustomResourceDefinition": w.waiting(steps=[u.crd_step()]),
    "Secret team-a/keys": with_csv(pod=mounting("keys")),
    "version of Kubernetes": with_csv(minKubeVersion="1.30.0"),
    "policy/v1beta1": w.waiting(o.make("policy/v1beta1", "PodDisruptionBudget", "alpha", None, {})),
    "is outdated": [*w.waiting(), condition("True", generation=2)],
    "service account installer": edited(
        w.waiting(), "OperatorGroup", "group", {"spec": {"serviceAccountName": "installer"}}
    ),
    "only the new version serves": [
        *w.waiting(merged(u.crd(versions=["v1", "v2"]), BY_WEBHOOK)),
        *(u.crd(), u.alpha()),
    ],
    "only its conversion webhook": [
        *w.waiting(u.crd(versions=BOTH)),
        *(merged(u.crd(versions=BOTH), BY_WEBHOOK), u.alpha()),
    ],
    "is invalid or too large": [*w.waiting(w.sized(TEXT | {"pattern": "(?=a)"})), u.crd(), u.alpha(spec={"size": "a"})],
}


@pytest.mark.parametrize(("words", "scene"), UNKNOWN.items(), ids=UNKNOWN)
def test_it_is_unknown_and_says(words, scene):
    result = w.judged(scene)
    assert result.verdict == "unknown"
    assert words in " ".join(result.unknown)


def test_every_blocker_is_given_though_something_else_is_unknown():
    new = w.csv(selector={"name": "alpha"}, pod=mounting("keys"))
    betas = merged(u.alpha(), {"kind": "Beta"})
    bundle = (MONITOR, w.sized(TEXT), w.sized(TEXT, kind="Beta"))
    result = w.judged(w.waiting(*bundle, new=new), u.crd(), u.crd("Beta"), u.alpha(), betas)
    assert w.codes(result.blockers) == ["api-missing", "objects-do-not-fit", "objects-do-not-fit", "selector-changed"]
    assert result.verdict == "fails"


def test_an_optional_step_is_excused_only_a_missing_api():
    scene = w.waiting(steps=[w.step_for(w.sized(TEXT)) | {"optional": True}])
    scene = edited(scene, "ConfigMap", "bundle", {"data": {"crd.json": json.dumps(u.as_manifest(w.sized(TEXT)))}})
    assert w.codes(w.judged(scene, u.crd(), u.alpha()).blockers) == ["objects-do-not-fit"]


def test_a_new_api_is_unknown_while_other_namespaces_operatorgroups_are():
    snapshot = Snapshot.from_objects(w.waiting(u.crd(), new=u.using(w.csv())))
    snapshot.partial[OperatorGroup.KIND] = ["team-b"]
    [result] = run_preflight(snapshot).plans
    assert result.verdict == "unknown"


def test_deleting_a_crd_is_not_advised_where_it_would_not_help():
    broken = merged(u.crd(), {"spec": {"versions": [u.crd()["spec"]["versions"][0] | {"storage": False}]}})
    [blocker] = w.judged(w.waiting(broken), u.crd()).blockers
    assert "delete" not in blocker.advice


@pytest.mark.parametrize(
    ("schema", "value", "said"),
    [
        (TEXT, {"password": "hunter2"}, "spec.size: its value is not of type 'string'"),
        (TEXT | {"minLength": 9}, "hunter2", "spec.size: its value is too short"),
        (TEXT | {"pattern": "^a"}, "hunter2", "spec.size: its value does not match '^a'"),
        (TEXT | {"enum": ["big"]}, "small", "spec.size: 'small' is not one of ['big']"),
        (
            {"type": "object", "nullable": True, "properties": {"count": TEXT}},
            {"count": 3, "password": "hunter2"},
            "spec.size.count: 3 is not of type 'string'",
        ),
    ],
)
def test_a_misfit_is_named_by_its_field_and_free_text_is_not_quoted(schema, value, said):
    blocker, *_ = w.judged(w.waiting(w.sized(schema)), u.crd(), u.alpha(spec={"size": value})).blockers
    assert blocker.evidence == [f"It does not fit: Alpha team-a/one: {said}"]


def test_a_scan_judges_a_waiting_plan_too():
    result = w.judged(w.waiting(MONITOR), scan=True)
    assert (result.name, result.csvs, result.verdict) == ("install-2", [NEW], "fails")
