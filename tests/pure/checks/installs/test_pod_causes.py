"""One diagnosis for the pods of operators and of catalogs."""

import pytest

from tests.support import objects as o
from tests.support.operators import V1, V2, deployed_csv, running, state_of, with_spec, words, workload
from tests.support.planning import only
from tests.support.pods import PROBE, container, event, pod, policy, run

SUB, CSV, *_ = running()
DOWN = workload(ready=0)
CATALOG = o.catalog(state="TRANSIENT_FAILURE")
OF_THE_CATALOG = {"name": "catalog-h8s2m", "owners": [CATALOG], "labels": {"olm.catalogSource": "catalog"}}
OLM_ONLY = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "olm"}}}


def crashing(code=1, reason="Error", message=None, **spec):
    return container(restarts=7, waiting="CrashLoopBackOff", last=run(30, 10, code, reason, message), **spec)


def of_operator(*objects, sub=SUB, deployment=DOWN):
    return words(only(o.ground(), sub, CSV, deployment, *objects))


def of_catalog(*objects):
    return words(only(o.namespace(), o.operator_group(), CATALOG, o.subscription(), *objects))


@pytest.mark.parametrize(
    ("told", "meta"), [(of_operator, {}), (of_catalog, OF_THE_CATALOG)], ids=["operator", "catalog"]
)
@pytest.mark.parametrize(
    ("failing", "events", "quote"),
    [
        (container(waiting="ErrImagePull"), [], "Image example.test/manager:1 cannot be pulled"),
        (container(waiting="ImagePullBackOff"), [("Failed", "Failed to pull image: denied")], "denied"),
        (container(waiting="ContainerCreating"), [("FailedMount", 'secret "tls" not found')], '"tls" not found'),
        (crashing(message="FATAL:\ncannot list secrets\n"), [], "FATAL: cannot list secrets"),
        (crashing(message="x" * 4000 + " the end"), [], "x the end"),
        (crashing(128, "StartError", "exec: no such file"), [], "cannot be started"),
        (crashing(137, "OOMKilled", resources={"limits": {"memory": "48Mi"}}), [], "limit of 48Mi"),
        (
            crashing(137, livenessProbe=PROBE),
            [("Unhealthy", "Liveness probe failed")],
            "fails its liveness probe (GET /check",
        ),
        (crashing(2, livenessProbe=PROBE), [("Killing", "Container failed liveness probe")], "fails its liveness"),
        (crashing(2, livenessProbe=PROBE), [("Unhealthy", "Liveness probe failed")], "keeps crashing"),
        (crashing(137, livenessProbe=PROBE), [], "liveness probe (GET /check on port 8081) may be"),
        (crashing(0, "Completed", livenessProbe=PROBE), [], "liveness probe (GET /check on port 8081) may be"),
        (crashing(2, startupProbe=PROBE), [("Unhealthy", "Startup probe failed")], "startup probe (GET /check"),
        (crashing(137, startupProbe=PROBE), [("Unhealthy", "Startup probe failed")], "It has 30s to start"),
        (container(ready=False, readinessProbe=PROBE), [], "fails its readiness probe (GET /check"),
        (container(ready=False, started=False, startupProbe=PROBE, readinessProbe=PROBE), [], "its startup probe"),
    ],
)
def test_the_cause_is_named(told, meta, failing, events, quote):
    made = pod(failing, **meta)
    assert quote in told(made, *(event(made, *each) for each in events))


def test_the_events_of_an_earlier_pod_of_that_name_are_not_used():
    earlier = pod(uid="another")
    killed = event(earlier, "Killing", "Container failed liveness probe")
    assert "keeps crashing" in of_operator(pod(crashing(2, livenessProbe=PROBE)), killed)


def test_a_node_that_is_not_ready_comes_before_what_the_pod_last_said():
    assert "node node-1 is not ready" in of_operator(pod(crashing()), o.node(ready="Unknown"))


def test_without_the_node_the_pod_shows_that_it_is_down():
    assert "node node-1 is not ready" in of_operator(pod(ready=False))


def test_a_pod_that_does_not_go_has_its_node_named():
    assert "node node-1 is not ready" in of_operator(pod(ready=False, deleting=True), o.node(ready="Unknown"))


def test_a_pod_that_does_not_go_has_its_node_named_after_the_rollout_has_timed_out():
    timed_out = workload(ready=0, conditions=[state_of("Progressing", "False", "ProgressDeadlineExceeded")])
    said = of_operator(pod(ready=False, deleting=True), o.node(ready="Unknown"), deployment=timed_out)
    assert "node node-1 is not ready" in said


def test_an_init_container_that_never_ends_is_named():
    made = pod(container(waiting="PodInitializing"), init=[container("migrate", ready=False)])
    assert "Init container migrate does not finish" in of_operator(made)


def test_a_mount_that_fails_after_the_init_containers_is_named():
    made = pod(container(waiting="PodInitializing"), init=[container("setup", ended=run(60, 50, 0, "Completed"))])
    assert "no such volume" in of_operator(made, event(made, "FailedMount", "no such volume"))


def test_the_subscription_is_not_said_to_raise_the_limit_of_an_init_container():
    setup = crashing(137, "OOMKilled", name="setup", resources={"limits": {"memory": "32Mi"}})
    assert "sets no limit on an init container" in of_operator(pod(container(waiting="PodInitializing"), init=[setup]))


@pytest.mark.parametrize(
    ("asked", "quote", "says_raise"),
    [("512Mi", "512Mi, but OLM has not applied that: the Deployment has 1Gi", False), ("1024Mi", "has applied", True)],
)
def test_the_limit_that_the_subscription_asks_for_is_compared(asked, quote, says_raise):
    limit = {"resources": {"limits": {"memory": "1Gi"}}}
    deployment = with_spec(DOWN, template={"spec": {"containers": [o.container(**limit)]}})
    sub = with_spec(SUB, config={"resources": {"limits": {"memory": asked}}})
    told = of_operator(pod(crashing(137, "OOMKilled", **limit)), sub=sub, deployment=deployment)
    assert quote in told
    assert ("Raise the memory limit" in told) == says_raise


@pytest.mark.parametrize(("old", "serves"), [(container(), True), (container(ready=False), False)])
def test_in_a_failed_rollout_an_old_pod_that_is_ready_still_serves(old, serves):
    csvs = [deployed_csv(phase="Replacing"), deployed_csv(V2, replaces=V1, phase="Installing")]
    rolling = workload(owner=V2, replicas=1, updatedReplicas=0)
    pods = [pod(old), pod(container(waiting="ErrImagePull"), name="alpha-5c6b7d8f9-bbbbb", age=3600)]
    finding = only(o.ground(), o.subscription(installed=V2), csvs, rolling, pods)
    assert ("The old pod alpha-7d9f8c6b5-aaaaa is ready, and still serves" in finding.summary) == serves


@pytest.mark.parametrize(
    ("policies", "named"),
    [
        ([policy()], True),
        ([policy(ingress=[{"ports": [{"port": 8443}]}])], True),
        ([policy(ingress=[{"from": [{"podSelector": {}}]}])], True),
        ([policy(ingress=[{"from": [OLM_ONLY | {"podSelector": {"matchLabels": {"app": "other"}}}]}])], True),
        ([policy(ingress=[{"from": [OLM_ONLY]}])], False),
        ([policy(ingress=[{"ports": [{"port": 50000, "endPort": 51000}]}])], False),
        ([policy(), policy("catalog", ingress=[{"ports": [{"port": 50051}]}])], False),
        ([policy(policyTypes=["Egress"])], False),
        ([policy(selector={"matchExpressions": [{"key": "olm.catalogSource", "operator": "DoesNotExist"}]})], False),
    ],
)
def test_a_policy_is_named_only_if_none_lets_olm_reach_the_catalog(policies, named):
    assert ("deny-all" in of_catalog(pod(**OF_THE_CATALOG), policies)) == named


@pytest.mark.parametrize(
    ("egress", "named"), [([], True), ([{"ports": [{"port": 53}]}], True), ([{"ports": [{"port": 6443}]}], False)]
)
def test_a_policy_that_keeps_a_crashing_operator_from_the_api_server_is_named(egress, named):
    assert ("deny-all" in of_operator(pod(crashing()), policy(egress=egress))) == named
