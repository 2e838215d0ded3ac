import pytest

from tests.support import objects as o
from tests.support.planning import findings, only

ALL = {"repair": "default,lock-ownerless"}
DEAD, LIVE = o.pod(phase="Failed"), o.pod()
LOCK = o.config_map(owners=[DEAD])


@pytest.mark.parametrize("pods", [[DEAD], [o.pod(phase="Succeeded")], []], ids=["Failed", "Succeeded", "gone"])
def test_the_lock_of_an_ended_pod_is_deleted(pods):
    finding = only(LOCK, pods)
    assert (finding.code, finding.outcome) == ("lock-owner-gone", "planned")
    assert [(each.verb, each.before, each.after) for each in finding.changes] == [("delete", LOCK, None)]


def test_the_age_runs_from_when_the_pod_ended_or_else_from_the_lock():
    assert only(LOCK, o.pod(phase="Failed", finished=o.ago(minutes=1))).outcome == "waiting"
    assert only(o.config_map(owners=[DEAD], created=o.ago(minutes=1))).outcome == "waiting"


def test_the_waiting_pod_is_named_and_other_pods_are_not():
    finding = only(LOCK, DEAD, o.pod("alpha-6c8d7b9f4-bbbbb"), o.pod("database-0"))
    assert [(each.kind, each.name) for each in finding.blocks] == [("Pod", "alpha-6c8d7b9f4-bbbbb")]


NOT_STALE = {
    "a running owner": [LOCK, LIVE],
    "a Pending owner": [LOCK, o.pod(phase="Pending")],
    "an owner on a Ready node": [LOCK, o.pod(spec={"nodeName": "node-1"}), o.node()],
    "data": [o.config_map(owners=[DEAD], data={"k": "v"})],
    "binaryData": [o.config_map(owners=[DEAD], binary={"k": "dg=="})],
    "data of the wrong type": [o.config_map(owners=[DEAD], data="text")],
    "a name that is not a lock's": [o.config_map("scratch", owners=[DEAD])],
    "a name that only ends in the letters": [o.config_map("wall-clock", owners=[DEAD])],
    "an owner that is not a pod": [o.config_map(owners=[o.csv()])],
    "an election with a dead owner": [o.annotated_lock(name="alpha-lock", owners=[DEAD], renewed=o.ago(seconds=2))],
    "a lock that is being deleted": [o.config_map(owners=[DEAD], deleting=True)],
    "an ownerless one with data": [o.config_map(data={"k": "v"})],
}


@pytest.mark.parametrize("objects", NOT_STALE.values(), ids=NOT_STALE)
def test_this_is_left_alone(objects):
    assert findings(objects, **ALL) == []


SUSPECT = {
    "terminating": [LOCK, o.pod(deleting=True)],
    "on a node that is not Ready": [LOCK, o.pod(spec={"nodeName": "node-1"}), o.node(ready="Unknown")],
    "a namesake": [LOCK, o.pod(uid="another")],
    "a namesake that has ended": [LOCK, o.pod(uid="another", phase="Failed")],
    "Failed with a running container": [LOCK, o.pod(phase="Failed", running=True)],
    "several owners": [o.config_map(owners=[DEAD, o.pod("other")])],
}


@pytest.mark.parametrize("objects", SUSPECT.values(), ids=SUSPECT)
def test_an_owner_that_may_still_run_is_only_reported(objects):
    finding = only(objects, **ALL)
    assert (finding.code, finding.changes) == ("lock-suspect", [])


def test_a_protected_lock_is_left_alone():
    assert findings(LOCK, DEAD, protect_lock="team-*/alpha-*") == []


def test_a_lock_with_finalizers_is_only_reported():
    assert only(o.config_map(owners=[DEAD], finalizers=["example.test/keep"])).reason == "no-safe-repair"


def test_an_ownerless_lock_is_deleted_only_on_request():
    newer = o.pod(created=o.ago(days=1))
    assert only(o.config_map(), newer).reason == "not-enabled"
    assert only(o.config_map(), newer, o.pod("ended", phase="Failed"), **ALL).outcome == "planned"


@pytest.mark.parametrize("hours", [72, 24, 1])
def test_an_ownerless_lock_stays_while_a_pod_is_older_than_its_last_write(hours):
    finding = only(o.config_map(written=o.ago(hours=1)), o.pod(created=o.ago(hours=hours)), **ALL)
    assert (finding.code, finding.changes) == ("lock-ownerless", [])


def test_a_restored_ownerless_lock_stays_while_a_pod_is_older_than_the_restore():
    restored = o.config_map(created=o.ago(hours=1), written=o.ago(days=30))
    finding = only(restored, o.pod(created=o.ago(hours=2)), **ALL)
    assert (finding.code, finding.changes) == ("lock-ownerless", [])
