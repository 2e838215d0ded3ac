"""Preflight sends what OLM and the ReplicaSet controller would, and only where the caller may."""

import time

import pytest

from repair import run_preflight
from tests.controlplane.admin import collection
from tests.controlplane.binaries import VERSION
from tests.support import approvals as a
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.planning import merged
from tests.support.upgrades import edited

ADMISSION = "/apis/admissionregistration.k8s.io/v1"
READS = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}
HOOK = {
    "type": "ValidatingAdmissionWebhook",
    "generateName": "check.example.test",
    "deploymentName": "alpha",
    "sideEffects": "None",
    "admissionReviewVersions": ["v1"],
}
HAS_LIMITS = "object.spec.template.spec.containers.all(each, has(each.resources.limits))"
LIMITS = {"resources": {"limits": {"memory": "1Gi"}}}


def judged(world, token=None, via=None):
    report = run_preflight(world.client(via, token))
    assert report.errors == []
    [result] = report.plans
    return result


@pytest.fixture
def policy(world):
    """Enforces an expression in team-a, on everything but the objects called `probe`, which it always refuses."""
    if VERSION == "1.29":
        pytest.skip("ValidatingAdmissionPolicy is served from Kubernetes 1.30 on")

    def enforce(expression, resource="deployments", operations=("CREATE", "UPDATE")):
        rule = {"apiGroups": ["*"], "apiVersions": ["*"]}
        rules = [
            rule | {"resources": [resource], "operations": operations},
            rule | {"resources": ["configmaps"], "operations": ["CREATE"], "resourceNames": ["probe"]},
        ]
        validations = [{"expression": f"request.name != 'probe' && ({expression})", "message": "not allowed here"}]
        for path, spec in {
            "policies": {"matchConstraints": {"resourceRules": rules}, "validations": validations},
            "policybindings": {"policyName": "test", "validationActions": ["Deny"]},
        }.items():
            world.admin.call(
                "POST", f"{ADMISSION}/validatingadmission{path}", {"metadata": {"name": "test"}, "spec": spec}
            )
        wait_for_probe(422)

    def wait_for_probe(status):
        probe = {"metadata": {"name": "probe"}}
        while world.admin.request("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", probe).status != status:
            time.sleep(0.05)

    yield enforce
    for path in ("policybindings", "policies"):
        world.admin.request("DELETE", f"{ADMISSION}/validatingadmission{path}/test")
    wait_for_probe(201)


@pytest.mark.parametrize(("config", "verdict"), [(LIMITS, "passes"), ({}, "fails")])
def test_the_deployment_has_the_config_of_its_subscription(world, policy, config, verdict):
    world.load(edited(w.waiting(), "Subscription", "alpha", {"spec": {"config": config}}))
    policy(HAS_LIMITS)
    assert judged(world).verdict == verdict


def test_the_deployment_has_its_labels_and_is_an_update(world, policy):
    new = w.csv()
    new["spec"]["install"]["spec"]["deployments"][0]["label"] = {"team": "a"}
    world.load(w.waiting(new=new))
    policy("request.operation == 'UPDATE' && object.metadata.labels['team'] == 'a'")
    result = judged(world)
    assert (result.verdict, result.warnings) == ("passes", [])


def test_a_policy_that_refuses_the_caller_says_nothing_about_olm(world, policy):
    world.load(w.waiting())
    policy("request.userInfo.username.startsWith('system:serviceaccount:olm:')")
    result = judged(world)
    assert (result.verdict, [each.code for each in result.warnings]) == ("passes", ["not-tried"])


def test_such_a_policy_is_tried_as_olm_where_that_may_be_impersonated(world, policy):
    binding = merged(u.rights()["ClusterRoleBinding"], {"roleRef": {"name": "cluster-admin"}})
    account = {"kind": "ServiceAccount", "name": "olm-operator-serviceaccount", "namespace": "olm"}
    world.load(
        [*w.waiting(), o.deployment("olm", o.container(), name="olm-operator"), binding | {"subjects": [account]}]
    )
    policy("request.userInfo.username == 'nobody'")
    assert w.codes(judged(world).blockers) == ["object-refused"]


def test_a_refusal_by_a_policy_that_cannot_be_read_is_unknown(world, policy):
    world.load(w.waiting())
    reads = READS | {"apiGroups": ["", "apps", "operators.coreos.com"]}
    world.grant([reads, {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["update"]}])
    policy(HAS_LIMITS)
    result = judged(world, world.plane.tokens["limited"])
    assert result.verdict == "unknown"
    assert "not allowed here" in result.unknown[0]


def test_the_pod_is_tried_as_the_replicaset_controller(world, policy):
    world.load(w.waiting())
    policy("!request.userInfo.username.endsWith(':replicaset-controller')", "pods")
    assert [each.summary for each in judged(world).blockers] == ["The API server refuses the new Pod alpha-preflight."]


def test_pod_security_refuses_the_pod(world):
    world.load(w.waiting(new=w.csv(pod={"hostNetwork": True})))
    world.admin.patch(o.namespace(), {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}})
    assert "violates PodSecurity" in w.words(judged(world).blockers)


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_priority_class_has_to_exist_or_be_in_the_bundle(world, is_shipped):
    shipped = [o.make("scheduling.k8s.io/v1", "PriorityClass", "high", None, {"value": 1})] * is_shipped
    world.load(w.waiting(*shipped, new=w.csv(pod={"priorityClassName": "high"})))
    assert w.codes(judged(world).blockers) == ([] if is_shipped else ["object-refused"])


@pytest.mark.parametrize(("strategy", "verdict"), [("RollingUpdate", "fails"), ("Recreate", "passes")])
def test_a_full_quota_blocks_a_rollout_that_keeps_the_old_pod(world, strategy, verdict):
    new, full = w.csv(), {"pods": "1", "count/deployments.apps": "1"}
    new["spec"]["install"]["spec"]["deployments"][0]["spec"]["strategy"] = {"type": strategy}
    world.load(w.waiting(new=new))
    world.load(
        [o.make("v1", "ResourceQuota", "quota", o.NS, {"spec": {"hard": full}, "status": {"hard": full, "used": full}})]
    )
    assert judged(world).verdict == verdict


@pytest.mark.parametrize(("operation", "verdict"), [("CREATE", "passes"), ("create", "fails")])
def test_the_webhook_configurations_are_tried(world, operation, verdict):
    rule = {"apiGroups": ["example.test"], "apiVersions": ["v1"], "resources": ["alphas"], "operations": [operation]}
    hooks = [HOOK | {"rules": [rule]}, HOOK | {"type": "MutatingAdmissionWebhook", "generateName": "set.example.test"}]
    world.load(w.waiting(new=w.csv(webhookdefinitions=hooks)))
    assert judged(world).verdict == verdict


def test_a_caller_without_the_rights_is_refused_nothing(world, proxy):
    world.load([*w.waiting(u.crd(), o.service(), new=w.csv(webhookdefinitions=[HOOK])), o.service()])
    world.grant([READS, {"apiGroups": [""], "resources": ["services"], "verbs": ["create"]}])
    assert judged(world, world.plane.tokens["limited"], proxy).verdict == "passes"
    assert [each.path for each in proxy.seen if each.upstream_status == 403] == []


@pytest.mark.parametrize(("wanted", "verdict"), [("Opaque", "passes"), ("example.test/token", "fails")])
def test_a_secret_keeps_its_type_and_its_data_is_not_fetched(world, proxy, wanted, verdict):
    secret = o.make("v1", "Secret", "keys", o.NS, {"stringData": {"password": "hunter2"}})
    world.load([*w.waiting(secret | {"type": wanted}), secret])
    assert judged(world, via=proxy).verdict == verdict
    [asked] = [each for each in proxy.seen if each.path.startswith(collection(secret))]
    assert (asked.query, "as=Table" in asked.headers["Accept"]) == ({"includeObject": "None"}, True)


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_plan_that_failed_on_a_secrets_type_is_resumed_once_that_secret_is_gone(world, is_deleted):
    secret = o.make("v1", "Secret", "keys", o.NS, {})
    message = 'error updating secret: keys: Secret "keys" is invalid: type: Invalid value: "a/b": field is immutable'
    scene = u.failed(message, w.step_for(secret), holds=[secret | {"type": "a/b"}])
    world.load([*scene, *([] if is_deleted else [secret])])
    [finding] = world.run(dry_run="client", repair="installplan-failed", checks="installplan-failed").findings
    assert bool(finding.changes) == is_deleted


@pytest.mark.parametrize(("name", "is_approved"), [("alpha", True), ("Not_A_Name", False)])
def test_approve_up_to_sends_the_dry_runs_too(world, name, is_approved):
    service = o.service(name)
    plan = a.waiting_plan("install-2", a.release("2.0.0", replaces="1.0.0"), more=[w.step_for(service)])
    world.load([*a.waiting(pin="2.0.0")[:-1], plan, u.bundle(service)])
    [finding] = world.run(dry_run="client", repair="approve-up-to", checks="approve-up-to").findings
    assert bool(finding.changes) == is_approved
