"""A cluster that moves while the tool is at work."""

import json
from dataclasses import replace

import pytest

from repair.engine.writing.confirmation import RACING_ROUNDS
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.world import QUICK, outcomes

SUB, LOCK = o.subscription(), o.config_map("backup-lock", "storage")
NEW_LEADER = o.pod("backup-7d9f8c6b5-k4w7q", "storage")
CHANGED = "skipped: changed"
#: With time for every round on a busy machine.
PATIENT = replace(QUICK, work=25)


def made_again(obj):
    return lambda world: (world.admin.delete(obj), world.load([obj]))


def patched(obj, body, subresource=""):
    return lambda world: world.admin.patch(obj, body, subresource)


def added(*objects):
    return lambda world: world.load(objects)


OPT_OUT = {"metadata": {"annotations": o.IGNORE}}
#: These change the object itself, so its preconditions catch them up to the last moment.
ON_THE_OBJECT = {
    "the Subscription is made again": (scenes.lost_status, made_again(SUB), CHANGED),
    "the Subscription is deleted": (scenes.lost_status, lambda world: world.admin.delete(SUB), CHANGED),
    "OLM binds it by itself": (
        scenes.lost_status,
        patched(SUB, {"status": o.installed()[0]["status"]}, "status"),
        CHANGED,
    ),
    "the Subscription opts out": (scenes.lost_status, patched(SUB, OPT_OUT), "skipped: opted-out"),
    "the APIService is made again": (scenes.renamed_api, made_again(scenes.renamed_api()[-1]), CHANGED),
    "a new leader takes the lock": (
        scenes.dead_leader,
        made_again(o.config_map("backup-lock", "storage", owners=[NEW_LEADER])),
        CHANGED,
    ),
    "the lock gains data": (scenes.dead_leader, patched(LOCK, {"data": {"k": "v"}}), CHANGED),
    "the lease is renewed": (
        lambda: [o.lease()],
        patched(o.lease(), {"spec": {"renewTime": o.micro(o.ago(seconds=1))}}),
        CHANGED,
    ),
}
#: These change something else, and only the check before the write can see them.
AROUND_IT = {
    "a rival CSV appears": (scenes.lost_status, added(o.csv("alpha.v0.9.0")), CHANGED),
    "a newer plan appears": (scenes.lost_status, added(o.install_plan("newer", generation=3)), CHANGED),
    "a twin Subscription appears": (scenes.lost_status, added(o.subscription("twin", package="alpha")), CHANGED),
    "a rival claimant appears": (scenes.renamed_api, added(o.csv("rival.v1.0.0", "team-b", claims=True)), CHANGED),
    "the namespace opts out": (scenes.lost_status, patched(o.namespace(), OPT_OUT), "skipped: opted-out"),
    "the holder's pod appears": (lambda: [o.lease()], added(o.pod()), CHANGED),
}
RACES = ON_THE_OBJECT | AROUND_IT


def accepted(proxy):
    return [each.path for each in proxy.seen if each.is_write and each.upstream_status < 300]


@pytest.mark.parametrize(("scene", "race", "outcome"), RACES.values(), ids=RACES)
def test_a_change_after_the_scan_stops_the_write(world, scene, race, outcome):
    world.load(scene())
    report = world.run(before_writing=lambda: race(world))
    assert list(outcomes(report).values()) == [outcome]
    assert report.errors == []
    assert world.writes() == []


@pytest.mark.parametrize(("scene", "race", "outcome"), ON_THE_OBJECT.values(), ids=ON_THE_OBJECT)
def test_a_change_at_the_last_moment_is_caught_by_the_preconditions(world, proxy, scene, race, outcome):
    world.load(scene())
    proxy.rule = faults.once(lambda seen: seen.is_repair, lambda seen: race(world))
    report = world.run(via=proxy)
    assert list(outcomes(report).values()) == [outcome]
    assert report.errors == []
    assert accepted(proxy) == []


def test_a_harmless_conflict_goes_back_to_the_check_and_is_then_repaired(world, proxy):
    world.load(scenes.lost_status())
    proxy.rule = faults.once(
        lambda seen: seen.is_repair, lambda seen: world.admin.patch(SUB, {"metadata": {"labels": {"a": "b"}}})
    )
    assert outcomes(world.run(via=proxy)) == {"subscription-unbound": "repaired"}
    assert [each.upstream_status for each in proxy.seen if each.is_repair] == [409, 200]


def test_a_stale_cache_leads_to_no_write(world, proxy):
    world.load([*o.ground(), o.subscription(), o.csv(), o.csv("alpha.v2.0.0")])

    def without_the_rival(document):
        key = "rows" if "rows" in document else "items"
        return document | {key: [each for each in document[key] or () if "alpha.v2.0.0" not in json.dumps(each)]}

    proxy.rule = lambda seen: faults.rewritten(without_the_rival) if seen.query.get("resourceVersion") == "0" else None
    assert outcomes(world.run(via=proxy)) == {"subscription-unbound": CHANGED}
    assert accepted(proxy) == []


def after_each_repair(times, action):
    return faults.after(lambda seen: seen.is_repair, action, times)


@pytest.mark.parametrize(("times", "outcome", "writes"), [(1, "repaired", 2), (99, "failed", RACING_ROUNDS)])
def test_when_olm_puts_the_old_status_back_it_is_repaired_again_but_not_for_ever(world, proxy, times, outcome, writes):
    world.load(scenes.lost_status())
    old = dict.fromkeys(["installedCSV", "currentCSV", "state", "installPlanRef", "installplan"])
    proxy.rule = after_each_repair(times, lambda: world.admin.patch(SUB, {"status": old}, "status"))
    report = world.run(via=proxy, pace=PATIENT)
    assert outcomes(report) == {"subscription-unbound": outcome}
    assert bool(report.errors) == (outcome == "failed")
    assert sum(each.is_repair for each in proxy.seen) == writes
    assert len(world.admin.events()) == 1


def test_a_status_that_olm_puts_back_is_not_repaired_for_as_long_as_a_neighbours_plan_runs(world, proxy):
    world.load([*o.ground(), *o.installed(bound=False), *o.installed("beta", generation=2, bound=False)])
    world.load([o.install_plan("next", ["beta.v2.0.0"], phase="Installing", generation=3)])
    old = dict.fromkeys(["installedCSV", "currentCSV", "state", "installPlanRef", "installplan"])
    working = o.subscription("beta", plan="next")

    def undoing(sub, status):
        def is_its_repair(seen):
            return seen.is_repair and f"/{sub['metadata']['name']}/" in seen.path

        return faults.after(is_its_repair, lambda: world.admin.patch(sub, {"status": status}, "status"), 999)

    alpha, beta = undoing(SUB, old), undoing(working, old | working["status"])
    proxy.rule = lambda seen: alpha(seen) or beta(seen)
    world.run(via=proxy, pace=PATIENT)
    assert sum(each.is_repair and "/alpha/" in each.path for each in proxy.seen) == RACING_ROUNDS


def test_when_olm_moves_on_to_an_upgrade_that_is_success(world, proxy):
    world.load(scenes.lost_status())

    def upgrade():
        world.load([o.install_plan("next", ["alpha.v2.0.0"], phase="Installing", generation=3)])
        status = o.subscription(installed="alpha.v1.0.0", current="alpha.v2.0.0", plan="next")["status"]
        world.admin.patch(SUB, {"status": status}, "status")

    proxy.rule = after_each_repair(1, upgrade)
    assert outcomes(world.run(via=proxy)) == {"subscription-unbound": "repaired"}
    assert world.admin.get(SUB)["status"]["currentCSV"] == "alpha.v2.0.0"


def test_a_lock_that_the_waiting_pod_takes_at_once_is_repaired_and_not_deleted_again(world, proxy):
    world.load(scenes.dead_leader())
    proxy.rule = after_each_repair(1, lambda: world.load([o.config_map("backup-lock", "storage", owners=[NEW_LEADER])]))
    assert outcomes(world.run(via=proxy)) == {"lock-owner-gone": "repaired"}
    assert world.admin.get(LOCK)
