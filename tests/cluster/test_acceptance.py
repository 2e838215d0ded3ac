"""`repaired` means that OLM accepted it, and the record of a run is true. The test plays OLM's part."""

import json
import signal

import pytest

from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.command import Finished, at_a_terminal, start
from tests.support.world import outcomes

SUB = o.subscription()
FAILING = [o.condition("ResolutionFailed", "constraints not satisfiable")]
LOST = dict.fromkeys(["installedCSV", "currentCSV", "state", "installPlanRef", "installplan"])
UPGRADING = o.subscription(installed="alpha.v1.0.0", current="alpha.v2.0.0", plan="next")["status"]


def failing(*names):
    return [*o.ground(), *(each for name in names for each in o.installed(name, bound=False, conditions=FAILING))]


def answering(world, *statuses):
    """After each write, OLM writes the next of these."""
    left = list(statuses)
    return faults.after(
        lambda seen: seen.is_repair, lambda: world.admin.patch(SUB, {"status": left.pop(0)}, "status"), len(left)
    )


def results(report):
    return [(each.outcome, each.confirmed) for each in report.findings]


ANSWERS = {
    "clears the failure": ([{"conditions": []}], True),
    "is down": ([], False),
    "fails for another reason": ([{"lastUpdated": o.ago(seconds=0)}], False),
    "undoes it five times first": ([*[LOST] * 5, {"conditions": []}], True),
    "clears the failure as it undoes it": ([LOST | {"conditions": []}], True),
    "goes on to an upgrade": ([UPGRADING], True),
    "has upgraded already": ([UPGRADING | {"installedCSV": "alpha.v2.0.0"}], True),
}


@pytest.mark.parametrize(("statuses", "confirmed"), ANSWERS.values(), ids=ANSWERS)
def test_a_binding_is_repaired_when_olm(world, proxy, statuses, confirmed):
    world.load(failing("alpha"))
    proxy.rule = answering(world, *statuses)
    report = world.run(via=proxy)
    assert results(report) == [("repaired", confirmed)]
    assert report.errors == []
    sub = world.admin.get(SUB)
    assert sub["status"]["installedCSV"]
    assert statuses or sub["status"]["lastUpdated"] == sub["metadata"]["creationTimestamp"]


def test_without_the_right_to_watch_it_polls(world, proxy):
    world.load(failing("alpha"))
    olm = answering(world, LOST, LOST, {"conditions": []})
    proxy.rule = lambda seen: faults.status(403) if "watch" in seen.query else olm(seen)
    report = world.run(via=proxy)
    assert results(report) == [("repaired", True)]
    assert report.errors == []
    assert report.unchecked == []
    assert sum("watch" in each.query for each in proxy.seen) == 1


def test_the_operators_are_read_again_after_a_repair(world, proxy):
    world.load(failing("alpha"))
    assert [each.state for each in world.run(dry_run=True).operators] == ["stuck"]
    proxy.rule = answering(world, {"conditions": []})
    assert [each.state for each in world.run(via=proxy).operators] == ["healthy"]


def test_a_binding_that_is_undone_and_no_longer_safe_has_failed(world, proxy):
    world.load(failing("alpha"))
    undo = answering(world, LOST)
    proxy.rule = lambda seen: (seen.is_repair and world.load([o.csv("alpha.v0.9.0")]) and None) or undo(seen)
    assert results(world.run(via=proxy)) == [("failed", None)]
    assert sum(each.is_repair for each in proxy.seen) == 1


def test_a_namespaces_subscriptions_are_bound_together_and_no_verdict_comes_before_all_hold(world, proxy):
    world.load([*failing("alpha", "beta"), *scenes.dead_leader()])
    writes = []

    def olm():
        writes.append(None)
        if len(writes) == 3:
            world.admin.patch(SUB, {"status": {"conditions": []}}, "status")
            world.admin.patch(o.subscription("beta"), {"status": LOST}, "status")
        if len(writes) == 4:
            world.admin.patch(SUB, {"status": LOST}, "status")

    proxy.rule = faults.after(lambda seen: seen.is_repair, olm, times=9)
    assert [each.outcome for each in world.run(via=proxy).findings] == ["repaired"] * 3
    assert world.admin.get(SUB)["status"]["installedCSV"] == "alpha.v1.0.0"


def test_a_write_whose_reply_was_lost_and_whose_object_has_moved_on_was_made(world, proxy):
    def lost(seen):
        seen.forward()
        world.load([o.install_plan("next", ["alpha.v2.0.0"], phase="Installing", generation=3)])
        world.admin.patch(SUB, {"status": UPGRADING}, "status")
        faults.reset(seen)

    world.load(failing("alpha"))
    proxy.rule = faults.once(lambda seen: seen.is_repair, lambda seen: lost)
    assert results(world.run(via=proxy)) == [("repaired", True)]
    assert len(world.admin.events()) == 1


@pytest.mark.parametrize("status", [403, 500])
def test_a_refused_repair_leaves_its_place_under_the_cap_to_the_next(world, proxy, status):
    world.load([each for ns in "abc" for each in scenes.lost_status(ns)])
    proxy.rule = lambda seen: faults.status(status) if seen.is_repair and "/namespaces/a/" in seen.path else None
    assert [each.outcome for each in world.run(via=proxy, max_changes=1).findings] == ["failed", "repaired", "skipped"]


def test_after_the_question_only_what_was_shown_is_written(world, proxy):
    world.load([each for ns in "ab" for each in scenes.lost_status(ns)])
    proxy.rule = lambda seen: faults.status(403) if seen.is_repair else None
    at_a_terminal(*world.flags(proxy), "--max-changes=1", at_the_question=lambda child, type_: type_(b"y\n"))
    assert sum(each.is_repair for each in proxy.seen) == 1


def test_an_owner_with_an_impossible_name_stops_no_other_read(world):
    odd = [
        o.config_map(f"a{index}-lock", "storage", owners=[o.pod(name)]) for index, name in enumerate([*".%/", ".."] * 2)
    ]
    world.load([*odd, *scenes.dead_leader()])
    report = world.run()
    assert outcomes(report) == {"lock-owner-gone": "repaired"}
    assert report.errors == []
    assert [each.name for each in report.findings] == ["backup-lock"]


def test_a_write_is_in_the_log_before_it_is_sent_and_when_it_is_answered(world, proxy):
    world.load(scenes.three_faults())
    second = lambda seen: seen.is_repair and sum(each.is_repair for each in proxy.seen) == 2  # noqa: E731
    proxy.rule = faults.once(second, lambda seen: child.send_signal(signal.SIGKILL) or faults.reset)
    child = start(*world.flags(proxy), "--log-format=json")
    writes = [each for each in map(json.loads, Finished(child).err.splitlines()) if "write" in each]
    assert [each["write"] for each in writes] == ["sending", "done", "sending"]
    assert all(each["before"] and each["object"] in each["message"] for each in writes)


@pytest.mark.parametrize("size", [6_000, 60_000])
def test_an_event_holds_the_old_values_whole_or_says_where_they_are(world, size):
    *scene, lock = scenes.dead_leader()
    lock["metadata"]["annotations"] = {"note": "x" * size}
    world.load([*scene, lock])
    world.run()
    before = world.admin.events()[0]["message"].partition("Before: ")[2]
    assert (
        "in the log of the run" in before
        if size > 20_000
        else len(json.loads(before)[0]["metadata"]["annotations"]["note"]) == size
    )
