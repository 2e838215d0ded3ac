"""An operator that is ready and does nothing."""

import pytest

from repair.model.locks import Lease
from tests.support import extensions as x
from tests.support import objects as o
from tests.support.gaps import findings_with_gap
from tests.support.operators import V1, V2, deployed_csv, running, state_of, states, with_spec, words, workload
from tests.support.planning import changes, only, report
from tests.support.pods import PROBE, container, pod

SUB, _, PLAN, _ = running()
POD, NAME = pod(), "alpha-7d9f8c6b5-aaaaa"
EARLIER = "alpha-6c8d7b9f4-bbbbb_1"
NOW, HOURS_AGO = o.ago(seconds=1), o.ago(hours=5)
STUCK, HEALTHY = {"alpha": ("stuck", "operator-not-leading")}, {"alpha": ("healthy",)}
LEASES = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "create", "update"]}
CONFIG_MAPS = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}
EVERYTHING = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}


def operator(*rules, args=None, env=None, name="alpha"):
    csv, deployment = deployed_csv(deployments=[name]), workload(name, owner=V1)
    csv["spec"]["install"]["spec"]["permissions"] = [{"serviceAccountName": "alpha", "rules": list(rules)}]
    deployment["spec"]["template"]["spec"]["containers"] = [o.container(args=args, env=env)]
    return [*o.ground(), SUB, PLAN, csv, deployment]


def lease(holder=o.HOLDER, **fields):
    return o.lease(holder=holder, **{"renewed": HOURS_AGO} | fields)


NEVER_LEADS = {
    "its own pod stopped renewing": [operator(LEASES), lease()],
    "its own pod wrote a ConfigMap once": [operator(CONFIG_MAPS), o.annotated_lock(renewed=HOURS_AGO)],
    "a pod of the same ReplicaSet led last": [operator(LEASES), lease("alpha-7d9f8c6b5-bbbbb_1")],
    "an earlier version led last, and it elects": [operator(LEASES, args=["--leader-elect"]), lease(EARLIER)],
    "a variable says that it elects": [operator(LEASES, env={"ENABLE_LEADER_ELECTION": "true"}), lease(EARLIER)],
    "the upgrade lost the right": [operator(CONFIG_MAPS), o.annotated_lock(holder=EARLIER, renewed=HOURS_AGO)],
    "it could never create its Lease": [operator(CONFIG_MAPS, args=["--leader-elect"])],
    "it may only read Leases": [operator(LEASES | {"verbs": ["get"]}, args=["--leader-elect"])],
    "a neighbour leads": [
        operator(LEASES),
        lease(),
        workload("beta"),
        lease("beta-7d9f8c6b5-aaaaa", name="b", renewed=NOW),
    ],
    "its copy elsewhere leads": [operator(LEASES), lease(), lease("alpha-7d9f8c6b5-ccccc_1", ns="b", renewed=NOW)],
}


@pytest.mark.parametrize("objects", NEVER_LEADS.values(), ids=NEVER_LEADS)
def test_an_operator_is_stuck_if(objects):
    assert states(*objects, POD) == STUCK


LEADS = {
    "it renews": [operator(LEASES), lease(renewed=NOW)],
    "it has moved to a Lease": [operator(LEASES), o.annotated_lock(renewed=HOURS_AGO), lease(renewed=NOW)],
    "it has moved to another namespace": [operator(LEASES), lease(), lease(ns="locks", renewed=NOW)],
    "it has moved to a leader-for-life lock": [operator(LEASES), lease(), o.config_map(owners=[POD])],
    "it renews under another name": [operator(LEASES), lease(), lease("0b1c2d3e", name="new", renewed=NOW)],
    "its live lock is a protected one": [operator(LEASES), lease(), lease(name="istio-leader", renewed=NOW)],
    "the expired lock is that of its agent": [operator(CONFIG_MAPS), lease("alpha-agent-x2k4q_1")],
    "the expired lock is that of its CronJob": [operator(CONFIG_MAPS), lease("alpha-29876544-x2k4q_1")],
    "it has no election": [operator(CONFIG_MAPS)],
    "it has turned its election off": [operator(CONFIG_MAPS, args=["--leader-elect=false"]), lease(EARLIER)],
    "it has disabled its election": [operator(CONFIG_MAPS, args=["--disable-leader-election"]), lease(EARLIER)],
    "only an earlier version is known to elect": [operator(LEASES), lease(EARLIER)],
    "it has turned its election off in other words": [operator(CONFIG_MAPS, env={"LEADER_ELECTION": "no"})],
    "its switch is in a Secret": [
        operator(CONFIG_MAPS, env={"LEADER_ELECT": {"secretKeyRef": {"name": "a", "key": "b"}}})
    ],
    "its switch cannot be resolved": [operator(CONFIG_MAPS, args=["--leader-elect=$(ELECT)"])],
    "it has dropped its Lease, with the flag and the right": [operator(CONFIG_MAPS), lease(EARLIER)],
    "it has released its Lease": [operator(LEASES, args=["--leader-elect"]), lease("", duration=1)],
    "it is the standby of a copy in another namespace": [
        operator(LEASES, args=["--leader-elect", "--leader-election-namespace=locks"]),
        lease(EARLIER),
        lease("alpha-7d9f8c6b5-ccccc_1", ns="locks", renewed=NOW),
    ],
    "it is the standby of another Deployment": [
        operator(CONFIG_MAPS, args=["--leader-elect"]),
        o.deployment(o.NS, o.container(), name="twin"),
        o.annotated_lock(holder="twin-7d9f8c6b5-ccccc_1", renewed=NOW),
    ],
    "it may do everything": [operator(EVERYTHING), lease(EARLIER)],
    "its lock is out of sight": [operator(LEASES, args=["--leader-elect"])],
    "its rights come from elsewhere": [operator(args=["--leader-elect"])],
    "it once took a mutex": [operator(LEASES), lease(acquired=HOURS_AGO)],
    "its lock runs for a week": [operator(LEASES), lease(duration=7 * 86400)],
    "its lock was saved ten minutes before the rest": [operator(LEASES), lease(renewed=o.ago(minutes=10))],
}


@pytest.mark.parametrize("objects", LEADS.values(), ids=LEADS)
def test_an_operator_is_healthy_if(objects):
    assert states(*objects, POD) == HEALTHY


def test_a_lock_that_ran_out_long_before_this_version_says_nothing_of_it():
    assert states(operator(CONFIG_MAPS), POD, lease(EARLIER, renewed=o.ago(days=20))) == HEALTHY


def test_a_run_on_one_namespace_finds_the_lock_that_a_new_version_keeps_in_default():
    scene = [operator(LEASES, args=["--leader-elect"]), POD, lease(EARLIER)]
    assert states(*scene, lease(ns="default", renewed=NOW), namespace=o.NS) == HEALTHY
    assert states(*scene, namespace=o.NS) == STUCK


def test_files_that_may_lack_some_leases_do_not_show_that_a_new_version_never_leads():
    scene = [*operator(LEASES, args=["--leader-elect"]), POD, lease(EARLIER)]
    assert findings_with_gap(scene, Lease, sampled=True) == []


def test_a_new_pod_gets_time_to_take_over():
    assert states(operator(LEASES), lease(), pod(age=60), min_age="0s") == HEALTHY


def test_the_finding_names_the_lock_and_the_right_that_is_missing():
    without, granted = (words(only(operator(each), POD, lease())) for each in (CONFIG_MAPS, LEASES))
    assert "Lease team-a/alpha-leader" in without
    assert "Lease team-a/alpha-leader" in granted
    assert ("grants no right to Leases" in without, "grants no right" in granted) == (True, False)


def test_its_lock_is_not_released_since_that_would_only_hide_the_fault():
    objects = [operator(CONFIG_MAPS, args=["--leader-elect"]), POD, o.lease(holder=EARLIER)]
    assert (states(*objects), changes(*objects)) == (STUCK, [])


def test_a_pod_whose_name_was_cut_is_matched_with_its_lock():
    name = "a-very-long-name-of-an-operator-controller-manager"
    replica_set = o.make("apps/v1", "ReplicaSet", f"{name}-7d9f8c6b5", o.NS, {})
    long = pod(name=f"{name}-7d9f8c6aaaaa", owners=[replica_set], labels={"app": name})
    holder = f"{long['metadata']['name']}_1"
    assert states(operator(LEASES, name=name), long, lease(holder)) == STUCK
    assert states(operator(LEASES, name=name), long, lease(holder, renewed=NOW)) == HEALTHY


def test_an_extension_that_does_not_lead_is_stuck_too():
    deployment = workload()
    deployment["metadata"]["labels"] = x.installed_by("alpha")
    [found] = report(o.namespace(), x.extension(), deployment, POD, lease()).operators
    assert (found.state, found.findings) == ("stuck", ["operator-not-leading"])


def rolling_update(new_container):
    timed_out = state_of("Progressing", "False", "ProgressDeadlineExceeded")
    upgrade = [deployed_csv(phase="Replacing"), deployed_csv(V2, replaces=V1, phase="Installing")]
    new = pod(new_container, name="alpha-6c8d7b9f4-bbbbb", age=3600)
    return [*o.ground(), o.subscription(installed=V2), *upgrade, workload(owner=V2, conditions=[timed_out]), POD, new]


def test_an_upgrade_that_waits_for_its_own_lock_names_it_and_the_old_replica_set():
    scene = rolling_update(container(ready=False, readinessProbe=PROBE))
    finding = only(scene, o.config_map(owners=[POD]))
    assert f"pod {NAME} keeps the leader-for-life lock alpha-lock" in finding.summary
    assert "kubectl delete replicasets.apps alpha-7d9f8c6b5 -n team-a" in finding.advice
    assert finding.changes == []
    assert "lock" not in words(only(scene))


def test_a_new_pod_that_fails_by_itself_is_not_said_to_wait_for_the_lock():
    scene = rolling_update(container(waiting="ImagePullBackOff"))
    assert "lock" not in words(only(scene, o.config_map(owners=[POD])))


def test_the_node_of_a_leader_that_is_stuck_terminating_is_named():
    leader = with_spec(o.pod(phase="Unknown", running=True, deleting=True), nodeName="node-1")
    finding = only(o.config_map(owners=[leader]), leader, o.node(ready="Unknown"))
    assert (finding.code, "on node node-1, which is not ready" in words(finding)) == ("lock-suspect", True)
