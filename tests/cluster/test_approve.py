"""`approve` and the annotation on a real API server. The test plays OLM."""

import json
import signal

import pytest

from repair import Settings
from repair.engine.access import Connection
from repair.engine.approving import approve
from repair.gateway.budget import Budget
from repair.gateway.client import transport_of
from repair.olm.pins import Limit
from repair.repairs.pinned_version import Pin
from tests.support import approvals as a
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support.command import Finished, at_a_terminal, start
from tests.support.world import QUICK, outcomes

VERSIONS = ("1.0.0", "2.0.0", "3.0.0", "4.0.0")
APPROVE, PLAN = ("approve", "alpha", "-n", o.NS), o.install_plan("install-2")


def is_real(seen):
    return seen.is_repair and "dryRun" not in seen.query


def playing(world, proxy, *versions, **how):
    olm = a.Olm(world, *(versions or VERSIONS), **how)
    proxy.rule = faults.after(is_real, olm, times=99)
    return olm


def upgrade(world, proxy, to, also=(), seconds=60, **settings):
    transport, settings = transport_of(world.client(proxy)), Settings(namespace=o.NS, **settings)
    return approve(
        "alpha", Pin(Limit.parse(to), frozenset(also)), Connection(transport, Budget(seconds), pace=QUICK), settings
    )


def written(proxy):
    return [each.path.rpartition(f"{o.NS}/")[2] for each in proxy.seen if is_real(each)]


def test_it_goes_hop_by_hop_to_the_version_and_no_further(world, proxy):
    world.load(a.waiting())
    judged = world.admin.get(PLAN)["metadata"]
    playing(world, proxy)
    done = world.command(*APPROVE, "--to=3.0.0", "--yes", "-o", "json", via=proxy)
    assert done.status == 0, done.err
    assert done.verdicts == [("approve", "alpha", "repaired")] * 2
    assert written(proxy) == ["installplans/install-2", "installplans/install-3"]
    guards = {key: judged[key] for key in ("uid", "resourceVersion")}
    assert json.loads(next(filter(is_real, proxy.seen)).body) == {"spec": {"approved": True}, "metadata": guards}
    assert upgrade(world, proxy, "3.0.0").errors == []
    assert len(written(proxy)) == 2


def test_it_ends_a_stall_after_each_hop(world, proxy, monkeypatch):
    monkeypatch.setattr("repair.engine.approving._RESOLVER_SECONDS", 0)
    world.load(a.waiting())
    playing(world, proxy, stalls=True)
    assert upgrade(world, proxy, "3.0.0").errors == []
    assert written(proxy)[1::2] == ["subscriptions/alpha/status"] * 2


@pytest.mark.parametrize(
    ("versions", "how", "words"),
    [(VERSIONS, {"bad": "3.0.0"}, "the plan would fail"), (("1.0.0", "2.0.0", "4.0.0"), {}, "OLM offers alpha.v4.0.0")],
)
def test_it_stops_before_a_hop_that_it_may_not_make(world, proxy, versions, how, words):
    world.load(a.waiting())
    playing(world, proxy, *versions, **how)
    report = upgrade(world, proxy, "3.0.0")
    assert [each.outcome for each in report.findings] == ["repaired", "reported"]
    assert words in report.errors[0].message
    assert written(proxy) == ["installplans/install-2"]


@pytest.mark.parametrize(("settings", "count"), [({"max_changes": 1}, 1), ({"only": "sub/beta"}, 0)])
def test_it_obeys_the_limits_of_every_run(world, proxy, settings, count):
    world.load(a.waiting())
    playing(world, proxy)
    assert upgrade(world, proxy, "3.0.0", **settings).errors
    assert len(written(proxy)) == count


def test_another_operator_moves_only_if_it_is_named(world, proxy):
    world.load(a.with_beta())
    assert "also installs beta.v2.0.0" in upgrade(world, proxy, "2.0.0", dry_run=True).errors[0].message
    assert outcomes(upgrade(world, proxy, "2.0.0", ["beta"], dry_run=True)) == {"approve": "planned"}
    assert written(proxy) == []


def test_an_operator_that_does_not_get_healthy_gets_no_next_hop(world, proxy):
    world.load(a.waiting())
    olm = a.Olm(world, *VERSIONS)
    installing = {"status": {"phase": "Installing", "lastTransitionTime": o.ago(seconds=0)}}
    proxy.rule = faults.after(is_real, lambda: (olm(), world.admin.patch(a.release("2.0.0"), installing, "status")))
    assert "version 3.0.0 was not reached" in upgrade(world, proxy, "3.0.0", seconds=4).errors[-1].message
    assert written(proxy) == ["installplans/install-2"]


def test_a_plan_that_fails_after_its_approval_ends_it(world, proxy):
    world.load(a.waiting())
    failed = {"status": {"phase": "Failed", "message": "no room"}}
    proxy.rule = faults.after(is_real, lambda: world.admin.patch(PLAN, failed, "status"))
    for _ in range(2):
        assert "no room" in upgrade(world, proxy, "2.0.0").errors[0].message


@pytest.mark.parametrize("fault", [faults.status(409), faults.status(500), faults.reset])
def test_a_passing_fault_of_the_write_is_survived(world, proxy, fault):
    world.load(a.waiting())
    playing(world, proxy)
    first, then = faults.once(is_real, lambda seen: fault), proxy.rule
    proxy.rule = lambda seen: first(seen) or then(seen)
    assert upgrade(world, proxy, "2.0.0").errors == []


def test_a_plan_that_changes_just_before_the_write_is_judged_again(world, proxy):
    world.load(a.waiting())
    worse = a.waiting(installModes=[])[-1]["status"]
    proxy.rule = faults.once(is_real, lambda seen: world.admin.patch(PLAN, {"status": worse}, "status"))
    assert "the plan would fail" in upgrade(world, proxy, "2.0.0").errors[0].message
    assert world.admin.get(PLAN)["spec"]["approved"] is False


def test_after_a_sigkill_the_same_command_finishes(world, proxy):
    world.load(a.waiting())
    olm = a.Olm(world, *VERSIONS)
    proxy.rule = faults.after(is_real, lambda: child.send_signal(signal.SIGKILL))
    child = start(*world.flags(proxy), *APPROVE, "--to=3.0.0", "--yes")
    assert Finished(child).status == -signal.SIGKILL
    # OLM runs the plan only once the second command waits for it.
    late, then = (
        faults.once(lambda seen: "resourceVersion" in seen.query, lambda seen: olm()),
        faults.after(is_real, olm),
    )
    proxy.rule = lambda seen: late(seen) or then(seen)
    assert upgrade(world, proxy, "3.0.0").errors == []
    assert written(proxy) == ["installplans/install-2", "installplans/install-3"]


def test_it_writes_nothing_unless_it_is_told_to(world, proxy):
    world.load(a.waiting())
    for flags in (["--to=2.0.0"], ["--yes"], ["--yes", "--to=2.*"], ["--yes", "--to=2.0.0", "--repair=none"]):
        assert world.command(*APPROVE, *flags, via=proxy).status == 2
    arguments = [*world.flags(proxy), *APPROVE, "--to=2.0.0"]
    status, screen = at_a_terminal(*arguments, at_the_question=lambda child, type_: type_(b"n\n"))
    assert status == 1
    assert "Preflight passes" in screen
    assert "it is at 1.0.0 already" in upgrade(world, proxy, "0.5.0").errors[0].message
    assert written(proxy) == []


def test_the_annotation_makes_one_hop_in_each_run(world, proxy):
    world.load(a.waiting("3.0.0"))
    olm = playing(world, proxy)
    for reached in (1, 2, 2):
        assert world.run(via=proxy, repair="approve-up-to").errors == []
        assert olm.at == reached


def test_a_refused_hop_gets_one_warning_on_the_subscription_if_the_repair_is_on(world):
    world.load(a.waiting("1.5.0"))
    world.run()
    assert world.writes() == []
    for _ in range(2):
        world.run(repair="approve-up-to")
    [event] = world.admin.call("GET", f"/api/v1/namespaces/{o.NS}/events")["items"]
    assert event["type"] == "Warning"
    assert event["involvedObject"]["kind"] == "Subscription"
    assert "not on the way to 1.5.0" in event["message"]
    details = event["message"].split("`")[1].split()
    assert "not on the way to 1.5.0" in world.command(*details[1:], "-o", "json").report["findings"][0]["advice"]


def test_a_touch_that_did_not_arrive_is_sent_again(world, proxy):
    world.load(a.stalled())
    proxy.rule = faults.once(is_real, lambda seen: faults.reset)
    assert outcomes(world.run(via=proxy, repair="resolution-failed")) == {"resolution-failed": "repaired"}
    assert ("patch", "subscriptions/status", "alpha") in world.writes()


def test_a_dry_run_with_no_hop_says_why(world):
    world.load([*o.ground(), a.manual(installed=None, offered=None, plan=None)])
    assert "There is no hop to make: it is stuck" in world.command(*APPROVE, "--to=2.0.0", "--dry-run").err


@pytest.mark.parametrize(("limit", "hops"), [("1.0.x", 0), ("2.x", 2), ("latest", 3), ("9.x", 3)])
def test_a_range_is_followed_as_far_as_it_and_the_channel_go(world, proxy, monkeypatch, limit, hops):
    monkeypatch.setattr("repair.engine.approving._RESOLVER_SECONDS", 0)
    world.load(a.waiting())
    olm = playing(world, proxy, "1.0.0", "2.0.0", "2.1.0", "3.0.0-rc.1")
    report = upgrade(world, proxy, limit)
    assert (report.errors, olm.at) == ([], hops)


def test_a_dry_run_says_that_it_judged_only_the_first_hop(world):
    world.load(a.waiting())
    assert "Only this first hop was judged" in world.command(*APPROVE, "--to=latest", "--dry-run").out


def test_the_log_and_the_event_name_both_versions_and_what_was_accepted(world, proxy):
    world.load(a.waiting(installModes=[]))
    playing(world, proxy)
    accepted = "install-mode-unsupported@2.0.0"
    done = world.command(*APPROVE, "--to=2.0.0", "--yes", f"--accept={accepted}", via=proxy)
    assert done.status == 0, done.err
    [event] = world.admin.call("GET", f"/api/v1/namespaces/{o.NS}/events")["items"]
    for text in (done.err, event["message"]):
        assert "from 1.0.0 to 2.0.0" in text
        assert f"{accepted} was accepted by --accept" in text
    assert done.out.startswith("APPROVED")
    assert "problem" not in done.out.lower()
    assert "repaired" not in (done.out + done.err).lower()


@pytest.mark.parametrize("repairs", ["approve-up-to", "approve-up-to,resolution-failed"])
def test_each_run_makes_a_hop_and_ends_the_stall_after_it(world, proxy, repairs):
    world.load(a.waiting("latest"))
    olm = playing(world, proxy, stalls=True)
    for reached in (1, 2):
        report = world.run(via=proxy, repair=repairs)
        assert (report.errors, olm.at) == ([], reached)
        assert [each.outcome for each in report.findings] == ["repaired"] * 2
        assert "stuck" not in [each.state for each in report.operators]
    assert written(proxy)[1::2] == ["subscriptions/alpha/status"] * 2


@pytest.mark.parametrize(("settings", "writes"), [({}, 3), ({"max_changes": 2}, 2), ({"max_changes": 1}, 1)])
def test_a_stall_that_was_left_over_does_not_use_up_the_run(world, proxy, settings, writes):
    world.load(a.stalled("latest"))
    playing(world, proxy, stalls=True)
    assert world.run(via=proxy, repair="approve-up-to", **settings).errors == []
    touch = "subscriptions/alpha/status"
    assert written(proxy) == [touch, "installplans/install-2", touch][:writes]
