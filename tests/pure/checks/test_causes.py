"""Causes that several checks name in the same way."""

import json

import pytest

from tests.support import extensions as x
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.operators import (
    V1,
    deployed_csv,
    failing_pod,
    running,
    state_of,
    with_spec,
    with_status,
    words,
    workload,
)
from tests.support.planning import findings, only
from tests.support.pods import container, event, pod, run

SUB, CSV, *_ = running()
DOWN = [*o.ground(), SUB, CSV, workload(ready=0)]
USER = "system:serviceaccount:team-a:scoped"
REFUSED = f'deployments.apps "a" is forbidden: User "{USER}" cannot update resource "deployments" in API group "apps"'
HERE, EVERYWHERE = f'{REFUSED} in the namespace "team-a"', f"{REFUSED} at the cluster scope"


def crashing(message):
    return [*DOWN, pod(container(waiting="CrashLoopBackOff", restarts=5, last=run(70, 60, message=message)))]


QUOTING = {
    "a CSV": lambda message: [*o.ground(), o.csv(phase="Failed", message=f"install strategy failed: {message}")],
    "a plan": u.failed,
    "the resolver": lambda message: [
        *o.ground(),
        o.subscription(conditions=[o.condition("ResolutionFailed", message)]),
    ],
    "an unpack": lambda message: [
        *o.ground(),
        o.subscription(conditions=[state_of("BundleUnpackFailed", reason="ErrorPreventedUnpacking", message=message)]),
    ],
    "a catalog": lambda message: [
        o.operator_group(),
        SUB,
        CSV,
        workload(),
        with_status(o.catalog(state=""), message=message),
    ],
    "a termination message": crashing,
    "a JSON log line": lambda message: crashing(json.dumps({"error": message})),
}


@pytest.mark.parametrize("scene", QUOTING.values(), ids=QUOTING)
@pytest.mark.parametrize(("message", "role"), [(HERE, "Role there"), (EVERYWHERE, "ClusterRole")])
def test_a_forbidden_request_gives_the_right_to_grant(scene, message, role):
    grant = f'Grant {USER} that right, with a {role} that allows update on deployments in API group "apps".'
    assert grant in only(scene(message)).advice


def test_a_csv_that_olm_does_not_retry_comes_with_the_command_that_makes_it():
    failed = o.csv(phase="Failed", reason="InstallComponentFailedNoRetry", message=HERE)
    assert '"phase":"Pending"' in only(o.ground(), failed).advice
    assert "kubectl" not in only(o.ground(), o.csv(phase="Failed", message=HERE)).advice


def pending(**requirement):
    return o.csv(phase="Pending", status={"requirementStatus": [requirement]})


def test_the_rules_that_a_pending_csv_lacks_are_printed():
    def rule(status, scope, **fields):
        return {"kind": "PolicyRule", "status": status, "message": f"{scope} rule:{json.dumps(fields)}"}

    rules = [
        rule("Satisfied", "namespaced", verbs=["get"], apiGroups=[""], resources=["pods"]),
        rule("NotSatisfied", "namespaced", verbs=["get", "list"], apiGroups=[""], resources=["secrets"]),
        rule("NotSatisfied", "cluster", verbs=["use"], apiGroups=["x.test"], resources=["as"], resourceNames=["b"]),
        rule("NotSatisfied", "cluster", verbs=["get"], nonResourceURLs=["/metrics"]),
    ]
    message = "Policy rule not satisfied for service account"
    csv = pending(kind="ServiceAccount", name="alpha", status="PresentNotSatisfied", message=message, dependents=rules)
    assert only(o.ground(), csv).summary.endswith(
        "Its service account alpha lacks rights: get, list on secrets in its namespace; use on as.x.test named b "
        "cluster-wide; get on /metrics cluster-wide."
    )


@pytest.mark.parametrize(("ours", "theirs"), [({"kind": "Beta"}, {}), ({"shortNames": ["a"]}, {"shortNames": ["a"]})])
def test_the_crd_that_has_taken_a_name_is_named_and_olm_is_not_blamed(ours, theirs):
    def named(crd, names):
        return with_spec(crd, names=crd["spec"]["names"] | names)

    refused = state_of("NamesAccepted", "False", message='"x" is already in use')
    new = with_status(named(u.crd(), ours), conditions=[refused])
    others = [named(u.crd("Beta"), theirs), u.crd("Gamma"), named(u.crd("Beta", group="other.test"), theirs)]
    message = "CRD is present but the Established condition is False (not available)"
    csv = pending(kind="CustomResourceDefinition", name=u.ALPHAS, status="PresentNotSatisfied", message=message)
    waiting = [o.subscription(installed=V1, current=V1, plan="install-1"), o.install_plan(phase="Installing")]
    assert "because CRD betas.example.test has one of its names" in only(o.ground(), waiting, csv, new, others).summary


@pytest.mark.parametrize(
    "message",
    [
        "error creating service: resourceVersion should not be set on objects to be created",
        'Secret "a" is invalid: type: Invalid value: "kubernetes.io/tls": field is immutable',
    ],
)
def test_a_plan_that_would_fail_again_is_not_resumed(message):
    finding = only(u.failed(message), repair="installplan-failed")
    assert (finding.changes, "corrected bundle" in finding.advice, "resum" in finding.advice) == ([], True, False)


def api_down(message, *pods):
    down = state_of("Available", "False", "FailedDiscoveryCheck", f"failing or missing response: {message}")
    api = with_spec(o.api_service(V1), service={"name": "alpha-service", "namespace": o.NS})
    scene = [*o.ground(), deployed_csv(claims=True), workload(), o.service("alpha-service"), *pods]
    return words(only(scene, with_status(api, conditions=[down])))


@pytest.mark.parametrize(("status", "says"), [(401, "front proxy"), (403, "front proxy"), (500, "gets status 500")])
def test_an_api_that_answers_was_reached(status, says):
    said = api_down(f"bad status from https://192.0.2.9:5443/apis/metrics.example.test/v1: {status}")
    assert (says in said, "firewall" in said) == (True, False)


def test_an_injected_container_is_named_behind_an_api_and_in_a_pod_that_fails():
    assert "container istio-proxy" in api_down("connection reset by peer", pod(container(), container("istio-proxy")))
    assert "sidecar" not in api_down("connection reset by peer", pod())
    failing = pod(container(waiting="ImagePullBackOff"), init=[container("mesh", restartPolicy="Always")])
    assert "container mesh, which its Deployment does not list" in words(only(DOWN, failing))


def test_an_init_container_of_the_deployment_is_not_called_injected():
    deployment = workload(ready=0)
    deployment["spec"]["template"]["spec"]["initContainers"] = [o.container("migrate")]
    failing = pod(container(waiting="PodInitializing"), init=[container("migrate", waiting="ImagePullBackOff")])
    assert "sidecar" not in words(only(DOWN[:-1], deployment, failing))


def test_a_volume_that_no_container_mounts_is_not_blamed():
    waiting = failing_pod("ContainerCreating", spec={"volumes": [{"name": "v", "configMap": {"name": "tuning"}}]})
    said = words(only(DOWN, waiting, event(waiting, "FailedCreatePodSandBox", "no IP addresses left")))
    assert ("no IP addresses left" in said, "tuning" in said) == (True, False)


def test_a_scheduling_gate_is_named():
    def gated(**meta):
        waiting = failing_pod(spec={"schedulingGates": [{"name": "example.test/admission"}]}, **meta)
        return with_status(
            waiting, containerStatuses=[], conditions=[state_of("PodScheduled", "False", "SchedulingGated")]
        )

    said = words(only(DOWN, gated()))
    assert ("gate example.test/admission" in said, "Make room" in said) == (True, False)
    assert findings(DOWN, gated(created=o.ago(seconds=5)), checks="pod-failing") == []


def test_an_installer_that_has_the_name_of_the_bundles_account_needs_another():
    def advice(name):
        message = f"ServiceAccount '{name}' already exists in namespace 'team-a' and cannot be managed"
        return only(x.extension(says=message, installed=None)).advice

    assert ("under another name" in advice("installer"), "under another name" in advice("other")) == (True, False)


@pytest.mark.parametrize("spec", [{}, {"config": {"configType": "Inline"}}], ids=["standard", "experimental"])
def test_an_extensions_config_is_advised_only_where_it_has_one(spec):
    deployment = workload(ready=0)
    deployment["metadata"]["labels"] = x.installed_by("alpha")
    killed = pod(container(waiting="CrashLoopBackOff", restarts=5, last=run(70, 60, 137, "OOMKilled")))
    finding = only(o.namespace(), with_spec(x.extension(), **spec), deployment, killed)
    assert ("spec.config" in finding.advice) == bool(spec)
