import pytest

from tests.support import objects as o
from tests.support.operators import (
    IMAGE,
    JUST_NOW,
    V1,
    V2,
    deployed_csv,
    failing_pod,
    running,
    state_of,
    states,
    with_status,
    words,
    workload,
)
from tests.support.planning import findings, only, verdicts

SUB, CSV, *_ = running()
DOWN = workload(ready=0)
NO_IMAGE = failing_pod("ImagePullBackOff")
CRASH = {"reason": "Error", "exitCode": 2}
NO_ROOM = state_of("PodScheduled", "False", "Unschedulable", "0/3 nodes are available: 3 Insufficient cpu")


def refused(message):
    return workload(ready=0, conditions=[state_of("ReplicaFailure", reason="FailedCreate", message=message)])


def mounting(volume="v", **source):
    containers = [o.container(volumeMounts=[{"name": volume, "mountPath": "/v"}])]
    return failing_pod("ContainerCreating", spec={"containers": containers, "volumes": [{"name": volume} | source]})


PROJECTED = {"sources": [{"configMap": {"name": "ca"}}]}


@pytest.mark.parametrize("phase", ["Succeeded", "Installing", "Failed"])
@pytest.mark.parametrize(
    ("objects", "quote"),
    [
        ([DOWN, NO_IMAGE], IMAGE),
        ([DOWN, failing_pod("CrashLoopBackOff", last=CRASH, restarts=3)], "exit code 2"),
        ([DOWN, failing_pod(last={"reason": "OOMKilled", "exitCode": 137}, restarts=9)], "OOMKilled"),
        ([DOWN, failing_pod("CreateContainerConfigError", 'secret "creds" not found')], 'secret "creds" not found'),
        ([DOWN, mounting(configMap={"name": "settings"})], "ConfigMap settings, which does not exist"),
        ([DOWN, mounting(projected=PROJECTED)], "ConfigMap ca, which does not exist"),
        ([DOWN, mounting("kube-api-access-x7k2p", projected=PROJECTED)], "Its containers are never created"),
        ([DOWN, mounting(secret={"secretName": "tls"})], "Secret tls"),
        ([DOWN, with_status(failing_pod(), containerStatuses=[], conditions=[NO_ROOM])], "Insufficient cpu"),
        ([DOWN, with_status(failing_pod(), phase="Failed", reason="Evicted")], "Evicted"),
        ([refused("exceeded quota: compute")], "exceeded quota"),
        ([refused('violates PodSecurity "restricted"')], "PodSecurity"),
        ([workload(ready=0, replicas=0)], "scaled to 0"),
    ],
)
def test_the_cause_is_quoted_whatever_the_csv_says(phase, objects, quote):
    finding = only(o.ground(), SUB, deployed_csv(phase=phase), objects)
    assert (finding.code, finding.outcome, finding.changes) == ("pod-failing", "reported", [])
    assert quote in words(finding)


def test_an_init_container_that_fails_is_the_cause():
    init = NO_IMAGE["status"]["containerStatuses"][0] | {"name": "init", "image": "example.test/init:1"}
    pod = with_status(failing_pod("PodInitializing"), initContainerStatuses=[init])
    assert "example.test/init:1" in only(o.ground(), SUB, CSV, DOWN, pod).summary


def test_csv_stuck_is_still_there_when_the_better_check_is_left_out():
    objects = [o.ground(), SUB, deployed_csv(phase="Installing"), DOWN, NO_IMAGE]
    assert verdicts(*objects, skip_checks="pod-failing") == [("csv-stuck", "reported")]


def test_a_stale_lock_stays_the_root_cause():
    crashing = failing_pod("CrashLoopBackOff", last=CRASH, restarts=9)
    objects = [o.ground(), SUB, deployed_csv(phase="Installing"), DOWN, crashing, o.config_map(owners=[o.pod()])]
    assert states(*objects) == {"alpha": ("stuck", "lock-owner-gone")}


def test_another_workloads_pod_with_the_same_labels_is_not_blamed():
    replica_set = o.make("apps/v1", "ReplicaSet", "other-7d9f8c6b5", o.NS, {})
    stranger = failing_pod("ImagePullBackOff", name="other", owners=[replica_set])
    stranger["metadata"]["labels"] = {"app": "alpha"}
    assert only(o.ground(), SUB, CSV, DOWN, stranger).code == "operator-unexplained"


def test_a_failing_upgrade_is_one_finding_that_blocks_the_namespace():
    failed = [
        o.condition("ResolutionFailed", f"clusterserviceversion {V1} exists and is not referenced by a subscription")
    ]
    upgrade = [deployed_csv(phase="Replacing"), deployed_csv(V2, replaces=V1, phase="Installing")]
    objects = [o.subscription(installed=V2, conditions=failed), *running("beta", conditions=failed), *upgrade]
    finding = only(o.ground(), objects, workload(owner=V2, ready=0), NO_IMAGE)
    assert (finding.code, [each.name for each in finding.blocks]) == ("pod-failing", ["alpha", "beta"])


def test_one_bad_replica_beside_a_good_one_is_reported_and_does_not_block():
    assert states(o.ground(), SUB, CSV, workload(replicas=2), NO_IMAGE) == {"alpha": ("healthy", "pod-failing")}
    assert findings(o.ground(), SUB, CSV, workload(replicas=2), failing_pod()) == []


def test_a_new_failure_waits_but_a_long_crash_loop_is_not_young_for_ever():
    just_down = [o.ground(), SUB, CSV, workload(ready=0, since=JUST_NOW)]
    assert only(*just_down, failing_pod("CrashLoopBackOff", last=CRASH, restarts=1)).outcome == "waiting"
    looping = only(*just_down, failing_pod("CrashLoopBackOff", last=CRASH, restarts=40))
    assert (looping.outcome, looping.since) == ("reported", None)
    assert findings(*just_down, failing_pod("ContainerCreating", created=JUST_NOW)) == []


def test_a_new_pod_does_not_make_an_install_young_that_has_long_been_failing():
    objects = [SUB, deployed_csv(phase="Installing"), workload(ready=0, since=JUST_NOW), NO_IMAGE]
    assert verdicts(o.ground(), objects) == [("pod-failing", "reported")]


@pytest.mark.parametrize(
    ("started", "outcome"),
    [(o.ago(days=14), "waiting"), (o.ago(minutes=2), "reported"), ("1970-01-01T00:00:00Z", "reported")],
    ids=["for weeks", "for minutes", "not at all"],
)
def test_old_restarts_make_a_crash_old_only_if_the_container_did_not_last_when_it_ran(started, outcome):
    pod = failing_pod(last=CRASH | {"startedAt": started, "finishedAt": JUST_NOW}, restarts=6)
    assert verdicts(o.ground(), SUB, CSV, workload(ready=0, since=JUST_NOW), pod) == [("pod-failing", outcome)]
