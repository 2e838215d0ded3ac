import json

import pytest

from repair.checks.locks.protected import PROTECTED
from tests.support import objects as o
from tests.support.planning import changes, findings, only, verdicts

NOW = o.ago(seconds=0)
RELEASED = [("lock-abandoned", "planned")]
HOUR_AGO, MONTH_AGO, TOMORROW = o.ago(hours=1), o.ago(days=31), o.ago(days=-1)
DEAD, REPLACEMENT = o.pod(phase="Failed"), o.pod("alpha-6c8d7b9f4-bbbbb")
WEEK = 7 * 86400


def test_a_lease_is_released_as_client_go_does_it():
    [change] = changes(o.lease())
    moment = o.micro(NOW)
    assert change.after == {
        "spec": {"holderIdentity": "", "leaseDurationSeconds": 1, "acquireTime": moment, "renewTime": moment}
    }


@pytest.mark.parametrize("kind", ["ConfigMap", "Endpoints"])
def test_an_annotation_is_released_and_keeps_its_transitions(kind):
    [change] = changes(o.annotated_lock(kind, body={"data": {"k": "v"}}))
    assert json.loads(change.after["metadata"]["annotations"][o.LEADER]) == o.record("", 1, NOW, NOW) | {
        "leaderTransitions": 4
    }


LONG_NAME = "a" * 62 + "b-7d9f8c6b5-aaaaa"
LEFT_ALONE = {
    "written within the ttl": [o.lease(renewed=o.ago(hours=23))],
    "a renewTime in local time": [o.lease(written=o.ago(seconds=2))],
    "an old managedFields time and a recent renewTime": [o.lease(renewed=HOUR_AGO, written=o.OLD)],
    "a live pod as <pod>_<uuid>": [o.lease(), o.pod()],
    "a live pod as <pod>": [o.lease(holder="alpha-0"), o.pod("alpha-0")],
    "a live pod with a suffix": [o.lease(holder="alpha-0-external-1"), o.pod("alpha-0")],
    "a live pod cut at 63": [o.lease(holder=f"{LONG_NAME[:63]}_1"), o.pod(LONG_NAME, "team-b")],
    "a live pod on the host's network": [
        o.lease(holder="node-1_abc"),
        o.pod(spec={"hostNetwork": True, "nodeName": "node-1"}),
    ],
    "a live pod in another namespace": [o.lease(), o.pod(ns="team-b")],
    "a Failed pod with a running container": [o.lease(), o.pod(phase="Failed", running=True)],
    "a mutex that was never renewed": [o.lease(acquired=o.OLD)],
    "a mutex with no duration": [o.lease(duration=None)],
    "a heartbeat with no acquireTime": [o.lease(acquired=None)],
    "no holder": [o.lease(holder="")],
    "a mutex that read the clock twice": [o.lease(acquired=o.OLD, spec={"renewTime": o.OLD.replace("Z", ".000001Z")})],
    "a mutex whose two times were rounded apart": [o.lease(acquired=o.ago(days=2, seconds=1))],
    "a live pod as <namespace>/<pod>": [o.lease(holder="team-a/alpha-0", duration=WEEK), o.pod("alpha-0")],
    "a live pod as <another namespace>/<pod>": [o.lease(holder="team-b/alpha-0"), o.pod("alpha-0", "team-b")],
    "a live pod as its uid": [o.lease(holder=DEAD["metadata"]["uid"], duration=WEEK), o.pod()],
    "a live pod within the holder": [o.lease(holder="4711@Alpha-0.alpha.team-a.svc"), o.pod("alpha-0")],
    "a live pod by its hostname": [o.lease(holder="primary_1"), o.pod(spec={"hostname": "primary"})],
    "a long duration that is being renewed": [o.lease(duration=WEEK, renewed=o.ago(seconds=5))],
    "a long duration that has run out": [o.lease(duration=7200, renewed=o.ago(hours=2))],
    "a short duration and an ended pod": [o.lease(renewed=HOUR_AGO), DEAD],
    "a broken annotation": [o.config_map("x", annotations={o.LEADER: "{"}, written=o.OLD)],
}


@pytest.mark.parametrize("objects", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_this_is_left_alone(objects):
    assert findings(objects) == []


def test_a_renewal_two_seconds_later_makes_an_election():
    assert verdicts(o.lease(acquired=o.ago(days=2, seconds=2))) == RELEASED


def unexpired(holder=o.HOLDER, **fields):
    return o.lease(holder=holder, duration=WEEK, **fields)


def owned_by(kind, name, pod):
    return pod | {"metadata": pod["metadata"] | {"ownerReferences": [{"kind": kind, "name": name}]}}


SUSPECT = {
    "no such pod": [unexpired()],
    "a holder outside the cluster": [unexpired("bastion.example.test:4711"), REPLACEMENT],
    "an ended namesake elsewhere": [unexpired(), o.pod(ns="ci", phase="Succeeded")],
    "an ended namesake of a holder from elsewhere": [unexpired("team-b/alpha-7d9f8c6b5-aaaaa"), DEAD],
    "an ended pod that is only a part of the holder": [unexpired("alpha-7d9f8c6b5-aaaaa-external"), DEAD],
    "a pod of another workload": [unexpired(), o.pod("beta-7d9f8c6b5-bbbbb")],
    "a machine named like the workload": [unexpired("alpha-runner-east1"), REPLACEMENT],
    "a name with no random part": [unexpired("alpha-7d9f8c6b5-0"), REPLACEMENT],
    "a replacement that does not run": [unexpired(), o.pod("alpha-6c8d7b9f4-bbbbb", phase="Pending")],
    "a replacement that is terminating": [unexpired(), o.pod("alpha-6c8d7b9f4-bbbbb", deleting=True)],
    "a Job's next pod": [unexpired(), owned_by("Job", "alpha-6c8d7b9f4", REPLACEMENT)],
    "a renewTime in the future": [o.lease(renewed=TOMORROW, written=HOUR_AGO)],
    "a live pod as its owner": [o.lease(owners=[o.pod("other")]), o.pod("other")],
    "a live owner and an ended holder": [unexpired(owners=[REPLACEMENT]), DEAD, REPLACEMENT],
    "an owner that is no pod": [o.lease(owners=[o.csv()])],
}


@pytest.mark.parametrize("objects", SUSPECT.values(), ids=SUSPECT)
def test_a_lock_that_may_still_be_needed_is_only_reported_with(objects):
    finding = only(objects)
    assert (finding.code, finding.outcome, finding.changes) == ("lock-suspect", "reported", [])


GONE = {
    "an ended pod": [unexpired(), DEAD],
    "an ended pod as <namespace>/<pod>": [unexpired("team-a/alpha-7d9f8c6b5-aaaaa"), DEAD],
    "an ended pod as its uid": [unexpired(DEAD["metadata"]["uid"]), DEAD],
    "an ended pod that also owns it": [unexpired(owners=[DEAD]), DEAD],
    "a vanished pod of a Deployment": [unexpired(), REPLACEMENT],
    "a vanished pod of a DaemonSet": [unexpired("agent-x2x9z_1"), owned_by("DaemonSet", "agent", o.pod("agent-k4w7q"))],
}


@pytest.mark.parametrize("objects", GONE.values(), ids=GONE)
def test_a_lock_is_released_before_it_expires_if_its_holder_is(objects):
    assert verdicts(objects) == RELEASED


def test_a_short_ttl_does_not_release_a_lock_before_it_expires():
    assert verdicts(o.lease(duration=3600, renewed=o.ago(seconds=3599)), lease_ttl="10m") == [
        ("lock-suspect", "reported")
    ]


def test_a_pod_outside_the_namespaces_of_the_run_has_not_vanished():
    assert findings(unexpired(), REPLACEMENT, o.pod(ns="team-b"), namespace=o.NS) == []


def test_the_items_of_a_typed_list_keep_a_lock_alive():
    bare = {key: value for key, value in o.pod().items() if key not in ("kind", "apiVersion")}
    locks = [o.lease(), o.config_map(owners=[o.pod()])]
    assert findings(locks, {"apiVersion": "v1", "kind": "PodList", "items": [bare]}) == []
    with pytest.raises(ValueError, match="has no kind"):
        findings(locks, {"apiVersion": "v1", "kind": "List", "items": [bare]})


def fabric8(duration):
    times = {"acquireTime": o.micro(o.ACQUIRED), "renewTime": o.micro(o.OLD)}
    record = {"holderIdentity": o.HOLDER, "leaseDuration": duration, **times, "leaderTransitions": 4}
    return o.config_map("alpha-leader", annotations={o.LEADER: json.dumps(record)}, written=o.OLD)


@pytest.mark.parametrize(("short", "long", "released"), [(15.0, 172800.5, 1), ("PT15S", "PT47H59M60.5S", "PT1S")])
def test_fabric8s_duration_is_read_and_released_in_its_own_spelling(short, long, released):
    [change] = changes(fabric8(short))
    assert json.loads(change.after["metadata"]["annotations"][o.LEADER]) == {
        "holderIdentity": "",
        "leaseDuration": released,
        "acquireTime": o.micro(NOW),
        "renewTime": o.micro(NOW),
        "leaderTransitions": 4,
    }
    assert only(fabric8(long)).code == "lock-suspect"


def test_the_ttl_is_a_setting():
    assert verdicts(o.lease(renewed=HOUR_AGO), lease_ttl="1h") == RELEASED


def test_a_renew_time_in_the_future_is_not_a_write():
    assert verdicts(o.lease(renewed=TOMORROW, written=o.OLD)) == RELEASED


def test_without_managed_fields_it_is_only_reported():
    finding = only(o.lease(written=None))
    assert (finding.outcome, finding.reason, finding.changes) == ("reported", "unknown", [])


@pytest.mark.parametrize("fields", [{"duration": 3601, "renewed": HOUR_AGO}, {"renewed": TOMORROW}])
def test_a_lease_that_blocks_needs_only_min_age_once_its_pod_has_ended(fields):
    finding = only(o.lease(**fields, written=HOUR_AGO), DEAD, o.pod("alpha-7d9f8c6b5-bbbbb"))
    assert (finding.outcome, [each.name for each in finding.blocks]) == ("planned", ["alpha-7d9f8c6b5-bbbbb"])
    assert only(o.lease(**fields, written=o.ago(minutes=1)), DEAD).outcome == "waiting"


NEVER = {
    "Nodes": {"ns": "kube-node-lease"},
    "API servers": {"ns": "kube-system", "name": "x", "labels": {"apiserver.kubernetes.io/identity": "kube-apiserver"}},
    "The control plane": {"ns": "kube-system", "name": "kube-scheduler"},
    "Terraform": {"name": "lock-tfstate-default-state"},
    "Patroni": {"labels": {"application": "spilo"}},
    "Flink": {"labels": {"type": "flink-native-kubernetes"}},
    "Longhorn": {"ns": "longhorn-system"},
    "medik8s": {"ns": "medik8s-leases"},
    "Open Cluster Management": {"name": "managed-cluster-lease"},
    "kube-vip": {"name": "plndr-cp-lock"},
    "Cilium": {"name": "cilium-l2announce-default-web"},
    "Knative": {"name": "controller.knative.dev.serving.pkg.reconciler.route.reconciler.00-of-01"},
    "Istio": {"name": "istio-leader"},
    "olm-repair": {"name": "olm-repair"},
    "a strategy": {"spec": {"strategy": "OldestEmulationVersion"}},
    "a preferred holder": {"spec": {"preferredHolder": "other"}},
}


def test_every_protected_owner_has_a_case_here():
    assert {rule.who for rule in PROTECTED} <= set(NEVER)


@pytest.mark.parametrize("fields", NEVER.values(), ids=NEVER)
def test_what_only_looks_like_an_election_is_never_touched(fields):
    assert findings(o.lease(**fields)) == []
    assert findings(o.lease(**fields, holder="", duration=1, renewed=MONTH_AGO)) == []


def test_an_add_ons_lease_in_kube_system_is_an_ordinary_election():
    assert verdicts(o.lease("cert-manager-controller", "kube-system")) == RELEASED


IDLE = {"holder": "", "duration": 1, "renewed": MONTH_AGO}


@pytest.mark.parametrize("lock", [o.lease(**IDLE), o.annotated_lock(**IDLE), o.annotated_lock("Endpoints", **IDLE)])
def test_an_unused_lock_is_deleted_only_on_request(lock):
    assert only(lock).reason == "not-enabled"
    finding = only(lock, repair="lock-unused")
    assert (finding.outcome, finding.changes[0].before) == ("planned", lock)


IN_USE = {
    "29 days": o.lease(**IDLE | {"renewed": o.ago(days=29)}),
    "an owner": o.lease(**IDLE, owners=[o.csv()]),
    "a free mutex": o.lease(**IDLE | {"duration": 60}),
    "data": o.annotated_lock(**IDLE, body={"data": {"k": "v"}}),
    "subsets": o.annotated_lock("Endpoints", **IDLE, body={"subsets": [{"addresses": []}]}),
    "a ConfigMap whose name does not say lock": o.annotated_lock(name="settings", **IDLE),
    "no managedFields": o.lease(**IDLE, written=None),
}


@pytest.mark.parametrize("lock", IN_USE.values(), ids=IN_USE)
def test_a_released_lock_is_not_deleted_with(lock):
    assert changes(lock, repair="lock-unused") == []


def test_a_lock_in_default_whose_holder_lives_elsewhere_is_misplaced():
    lock = o.lease(ns="default", renewed=NOW)
    assert verdicts(lock, o.pod()) == [("lock-misplaced", "reported")]
    assert findings(lock, o.pod(ns="default")) == findings(lock, DEAD) == findings(lock) == []


FINISHED = {
    "a Job's": owned_by("Job", "alpha-7d9f8c6b5", o.pod(phase="Succeeded")),
    "a failed Job's": owned_by("Job", "alpha-7d9f8c6b5", DEAD),
    "a workflow's": o.pod(phase="Succeeded", spec={"restartPolicy": "Never"}),
}


@pytest.mark.parametrize("pod", FINISHED.values(), ids=FINISHED)
def test_the_locks_of_a_pod_that_was_meant_to_end_run_their_time(pod):
    assert findings(o.lease(duration=86400, renewed=HOUR_AGO), o.config_map(owners=[pod]), pod, REPLACEMENT) == []
    assert verdicts(o.lease(duration=86400), pod) == RELEASED


def test_a_deployments_pod_does_not_replace_that_of_a_cronjob_of_the_same_name():
    assert changes(unexpired("alpha-29876544-x2k4q"), REPLACEMENT) == []
