import json
import logging

import pytest
import time_machine

from repair import Settings, clean_stale_locks, repair_apiservices, repair_subscriptions, run
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.world import outcomes

EVERYTHING = {"repair": scenes.EVERY_REPAIR}


def test_every_repair_is_made_and_recorded_and_a_second_run_writes_nothing(world):
    world.load(scenes.every_repair())
    first = world.run(**EVERYTHING)
    assert [each.outcome for each in first.findings] == ["repaired"] * 15
    assert first.errors == []
    assert sorted(event["involvedObject"]["uid"] for event in world.admin.events()) == sorted(
        each.uid for each in first.findings
    )
    world.requests()
    assert [each.code for each in world.run(**EVERYTHING).findings if each.changes] == []
    assert world.writes() == []


def test_an_event_holds_the_values_from_before(world):
    world.load(scenes.renamed_api())
    world.run()
    [event] = world.admin.events()
    assert event["type"] == "Normal"
    assert event["reason"] == "Repaired"
    assert json.loads(event["message"].partition("Before: ")[2]) == [
        {"metadata": {"labels": {"olm.owner": "metrics.v1.0.0"}}}
    ]


def test_a_failed_event_does_not_fail_the_repair(world, proxy):
    world.load(scenes.dead_leader())
    proxy.rule = lambda seen: faults.status(403) if seen.path.endswith("/events") else None
    report = world.run(via=proxy)
    assert outcomes(report) == {"lock-owner-gone": "repaired"}
    assert report.errors == []


def test_every_write_carries_uid_and_resource_version_after_consistent_reads(world, proxy):
    world.load(scenes.every_repair())
    world.run(via=proxy, **EVERYTHING)
    repairs = [each for each in proxy.seen if each.is_repair]
    assert len(repairs) >= 17
    for each in repairs:
        body = json.loads(each.body)
        assert {"uid", "resourceVersion"} <= set(body["preconditions"] if each.method == "DELETE" else body["metadata"])
    assert not [each.path for each in proxy.seen[proxy.seen.index(repairs[0]) :] if "resourceVersion" in each.query]


def test_a_server_side_dry_run_sends_every_change_and_changes_nothing(world):
    made = [each for each in world.load(scenes.every_repair() + scenes.overlap()) if each["kind"] != "APIService"]
    report = world.run(dry_run="server", pod_namespace="old", **EVERYTHING)
    assert sorted(each.outcome for each in report.findings) == ["planned"] * 15 + ["reported"]
    assert {verb for verb, *_ in world.writes()} == {"patch", "delete"}
    assert [world.admin.get(each) for each in made] == made
    assert len(world.run(dry_run=True).findings) == 16


def test_a_server_side_dry_run_finds_the_missing_rbac_rule(world):
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}
    world.load(scenes.lost_status())
    world.grant([rule])
    report = world.run(token=world.plane.tokens["limited"], dry_run="server")
    assert outcomes(report) == {"subscription-unbound": "failed"}
    assert 'resources: ["subscriptions/status"], verbs: ["patch"]' in report.errors[0].message
    assert len(world.writes()) == 1


def test_the_cap_the_age_and_the_opt_out_keep_writes_away(world):
    world.load(scenes.three_faults())
    assert set(outcomes(world.run(min_age="5m")).values()) == {"waiting"}
    assert world.writes() == []
    world.admin.patch(o.namespace("storage"), {"metadata": {"annotations": o.IGNORE}})
    assert outcomes(world.run(max_changes=1)) == {
        "subscription-unbound": "repaired",
        "apiservice-owner-stale": "skipped: cap",
        "lock-owner-gone": "skipped: opted-out",
    }
    assert [each[1] for each in world.writes()] == ["subscriptions/status", "events"]


def test_a_terminating_namespace_is_left_alone(world):
    world.load(scenes.lost_status("leaving"))
    world.admin.call("DELETE", "/api/v1/namespaces/leaving")
    assert world.run(min_age="5m").findings == []
    assert outcomes(world.run()) == {"operator-unexplained": "reported: no-safe-repair"}
    assert world.writes() == []


def test_an_apiservice_is_healthy_when_its_owner_was_read_twice(world):
    world.load(
        [*scenes.lost_status(), o.csv("metrics.v1.0.0", claims=True), o.service(), o.api_service("metrics.v1.0.0")]
    )
    assert outcomes(world.run(dry_run=True, skip_checks="apiservice-unavailable,operator-*")) == {
        "subscription-unbound": "planned"
    }


@pytest.mark.parametrize("days", [-1, 1])
def test_a_local_clock_that_is_a_day_off_changes_nothing(world, days):
    fresh = o.lease("fresh", renewed=o.ago(hours=1))
    world.load([*scenes.lost_status(), fresh, o.lease("stale", renewed=o.ago(hours=30))])
    with time_machine.travel(o.ago(days=days)):
        report = world.run(min_age="1h", pod_namespace=o.NS)
    assert [(each.name, each.outcome) for each in report.findings] == [("stale", "repaired"), ("alpha", "waiting")]
    released = world.admin.get(o.lease("stale"))["spec"]
    assert o.ago(seconds=1) < released["renewTime"] < o.ago(hours=-2)
    assert released["leaseTransitions"] == 4


def test_each_library_function_repairs_its_own_family_in_silence(world, capfd, caplog):
    world.load(scenes.three_faults())
    client, quick = world.client(), {"min_age": "0s", "timeout": "1m"}
    headers = dict(client.default_headers)
    assert set(outcomes(run(client, Settings(dry_run=True, **quick))).values()) == {"planned"}
    assert outcomes(repair_apiservices(client, dry_run=True, **quick)) == {"apiservice-owner-stale": "planned"}
    assert outcomes(clean_stale_locks(client, dry_run=True, checks="*", **quick)) == {"lock-owner-gone": "planned"}
    assert outcomes(repair_subscriptions(client, namespace=["team-a"], **quick)) == {"subscription-unbound": "repaired"}
    assert capfd.readouterr() == ("", "")
    assert client.default_headers == headers
    assert [each for each in caplog.records if each.levelno >= logging.INFO] == []


def test_a_header_that_the_caller_renews_during_a_run_is_sent_as_renewed(world, proxy):
    client = world.client(proxy)
    client.set_default_header("X-Session", "old")
    client.configuration.refresh_api_key_hook = lambda _: client.set_default_header("X-Session", "new")
    run(client, Settings(dry_run=True))
    assert {each.headers["X-Session"] for each in proxy.seen} == {"new"}


def test_an_overlap_gets_one_warning_event_on_each_side_and_no_more(world):
    world.load(scenes.overlap())
    world.run(dry_run=True)
    world.run(min_age="5m")
    assert world.writes() == []
    world.run()
    assert [(each["type"], each["metadata"]["namespace"]) for each in world.admin.events()] == [
        ("Warning", "operators"),
        ("Warning", "shop"),
    ]
    world.requests()
    world.run()
    assert world.writes() == []


@pytest.mark.parametrize("how", ["object", "namespace", "excluded"])
def test_the_side_of_an_overlap_that_is_off_limits_gets_no_event(world, how):
    made = world.load(scenes.overlap())
    if how != "excluded":
        world.admin.patch(made[-1] if how == "object" else made[1], {"metadata": {"annotations": o.IGNORE}})
    world.run(exclude_namespace=["shop"] if how == "excluded" else [])
    assert [each["metadata"]["namespace"] for each in world.admin.events()] == ["operators"]
