"""The conditions under which a lock is left alone, one at a time."""

import json

import pytest

from repair import Settings, Snapshot, plan
from repair.model.locks import ConfigMapSummary
from repair.model.snapshot import Query
from repair.model.workloads import Pod
from tests.support import objects as o
from tests.support.gaps import findings_with_gap
from tests.support.planning import changes, findings, only

ALL = {"repair": "default,lock-ownerless"}
DEAD = o.pod(phase="Failed")


def test_a_protected_lock_with_no_owner_is_left_alone():
    assert findings(o.config_map(), protect_lock="team-a/alpha-lock", **ALL) == []


def test_an_election_with_no_owner_is_not_an_ownerless_lock():
    assert findings(o.annotated_lock(name="alpha-lock", renewed=o.ago(seconds=2)), **ALL) == []


def test_it_is_the_oldest_pod_that_may_lead_with_an_ownerless_lock():
    pods = [o.pod("a", created=o.ago(hours=1)), o.pod("b", created=o.ago(days=3))]
    assert only(o.config_map(), pods, **ALL).changes == []


@pytest.mark.parametrize("owner", [o.service(), DEAD | {"apiVersion": "example.test/v1"}], ids=["kind", "group"])
def test_only_a_real_pod_owns_a_leader_for_life_lock(owner):
    assert findings(o.config_map(owners=[owner]), **ALL) == []


@pytest.mark.parametrize("now", [{"uid": "another", "owners": [DEAD]}, {"owners": [o.pod("leader")]}])
def test_a_lock_that_has_changed_hands_between_two_reads_is_not_deleted(now):
    snapshot = Snapshot.from_objects([o.config_map(**now), o.pod("leader")], now=o.NOW)
    snapshot.learn(Query(ConfigMapSummary), [ConfigMapSummary(o.config_map(owners=[DEAD]))])
    report = plan(snapshot, Settings())
    assert (report.findings, report.errors) == ([], [])


def test_a_record_with_both_spellings_of_its_duration_is_released_in_client_gos():
    record = o.record(o.HOLDER, 15, o.ACQUIRED, o.OLD) | {"leaseDuration": 15}
    [change] = changes(o.config_map("alpha-leader", annotations={o.LEADER: json.dumps(record)}, written=o.OLD))
    assert json.loads(change.after["metadata"]["annotations"][o.LEADER])["leaseDurationSeconds"] == 1


def test_the_pods_that_wait_have_the_holders_labels_and_have_not_ended():
    def pod(name, app, revision, **fields):
        return o.pod(name, labels={"app": app, "pod-template-hash": revision}, **fields)

    holder = pod("first", "alpha", "1", phase="Failed")
    others = [pod("next", "alpha", "2"), pod("going", "alpha", "2", deleting=True), pod("stranger", "beta", "1")]
    assert [each.name for each in only(o.config_map(owners=[holder]), holder, others).blocks] == ["next"]


WEEK = 7 * 86400
REPLACEMENT = o.pod("alpha-6c8d7b9f4-bbbbb")


def test_a_holder_from_another_namespace_is_looked_for_there():
    assert only(o.lease(holder="team-b/alpha-0", duration=WEEK), o.pod("alpha-0", "team-b", "Failed")).changes
    assert findings(o.lease(holder="team-b/alpha-0-external"), o.pod("alpha-0", "team-b")) == []


@pytest.mark.parametrize(
    "objects", [[o.lease()], [o.lease(), REPLACEMENT], [o.lease(duration=WEEK), DEAD, REPLACEMENT]]
)
def test_a_namesake_outside_the_run_matters_only_as_proof_that_a_pod_has_not_vanished(objects):
    assert only(objects, o.pod(ns="team-b"), namespace=o.NS, checks="lock-*").outcome == "planned"


@pytest.mark.parametrize(("seconds", "outcomes"), [(30, []), (31, ["planned"])])
def test_a_holders_clock_may_be_half_a_minute_ahead(seconds, outcomes):
    lock = o.lease(renewed=o.ago(seconds=-seconds), written=o.ago(hours=1))
    assert [each.outcome for each in findings(lock, DEAD)] == outcomes


def test_a_lock_is_not_released_if_only_some_pods_of_its_namespace_are_known():
    found = findings_with_gap([o.lease(holder="alpha-0-external")], Pod, o.NS, sampled=True)
    assert [(each.reason, each.changes) for each in found] == [("unknown", [])]


def test_the_pods_that_wait_are_named_though_there_may_be_more():
    [finding] = findings_with_gap([o.config_map(owners=[DEAD]), DEAD, REPLACEMENT], Pod, o.NS, sampled=True)
    assert [each.name for each in finding.blocks] == [REPLACEMENT["metadata"]["name"]]


@pytest.mark.parametrize(
    ("objects", "released"),
    [
        ([o.lease(duration=WEEK), DEAD], True),
        ([o.lease(), REPLACEMENT], True),
        ([o.lease()], False),
        ([o.lease(duration=WEEK), REPLACEMENT], False),
    ],
    ids=["its pod has ended", "expired and replaced", "only expired", "only replaced"],
)
def test_while_other_pods_are_unknown_a_release_needs_proof_that_the_holder_belongs_here(objects, released):
    found = findings_with_gap(objects, Pod, sampled=True, checks="lock-abandoned")
    assert any(each.changes for each in found) == released


def test_a_renewal_in_this_very_second_is_a_write():
    assert findings(o.lease(renewed=o.ago(seconds=0), written=o.OLD)) == []


def test_a_released_lock_is_unused_after_exactly_30_days():
    assert only(o.lease(holder="", duration=1, renewed=o.ago(days=30))).code == "lock-unused"


def test_a_lock_in_default_is_misplaced_only_if_it_is_an_election_and_no_namesake_runs_there():
    now = o.ago(seconds=0)
    assert findings(o.lease(ns="default", acquired=now, renewed=now), o.pod()) == []
    assert findings(o.lease(ns="default", renewed=now), o.pod(), o.pod(ns="default")) == []


def test_a_lock_that_has_been_quiet_for_exactly_the_minimum_age_is_suspect():
    assert only(o.lease(duration=WEEK, renewed=o.ago(minutes=5)), min_age="5m").code == "lock-suspect"


def test_a_duration_of_an_hour_does_not_block():
    assert findings(o.lease(duration=3600, renewed=o.ago(minutes=30)), DEAD) == []


def test_an_unused_lock_that_goes_between_two_reads_is_no_error():
    snapshot = Snapshot.from_objects([], now=o.NOW)
    lock = o.annotated_lock(name="alpha-lock", holder="", duration=1, renewed=o.ago(days=40))
    snapshot.learn(Query(ConfigMapSummary), [ConfigMapSummary(lock)])
    report = plan(snapshot, Settings())
    assert (report.findings, report.errors) == ([], [])


def test_a_live_holder_whose_name_was_cut_is_found_though_there_may_be_more_pods():
    name = "a" * 70
    assert findings_with_gap([o.lease(holder=name[:63]), o.pod(name, "team-b")], Pod, sampled=True) == []
