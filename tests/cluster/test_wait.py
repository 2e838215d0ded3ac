"""`wait`, as a pipeline runs it."""

import signal

import pytest

from repair.preflight.verdict import judge
from repair.testing import wait_until_healthy
from tests.support import approvals as a
from tests.support import extensions as x
from tests.support import objects as o
from tests.support import operators as op
from tests.support import proxy as faults
from tests.support.command import Finished, start

WAIT = ("wait", "alpha", "-n", o.NS)


def pod(restarts=0):
    made = op.failing_pod(restarts=restarts)
    made["status"]["containerStatuses"][0]["ready"] = True
    return op.with_status(made, phase="Running", conditions=[op.state_of("Ready")])


def healthy():
    return [*o.ground(), *op.running(), pod()]


def with_a_waiting_plan(installed):
    sub = o.subscription(installed=installed, current=op.V2, plan="install-2")
    plan = o.install_plan("install-2", [op.V2], phase="RequiresApproval", generation=2)
    runs = [*op.running()[1:], pod()] if installed else []
    manual = op.with_spec(sub, installPlanApproval="Manual")
    return [*o.ground(), manual, op.with_spec(plan, approval="Manual", approved=False), *runs]


def until_it_says(child, words):
    assert any(words in line for line in child.stderr), f"it never said {words!r}"


def test_a_healthy_operator_passes_beside_a_stuck_one_and_nothing_is_written(world):
    world.load([*healthy(), *op.running("beta")[:3], op.workload("beta", ready=0)])
    done = world.command(*WAIT, "--operator-version=v1.0.0")
    assert done.status == 0, done.err
    assert done.out == "alpha is healthy at version 1.0.0.\n"
    assert world.writes() == []


@pytest.mark.parametrize(
    ("objects", "flags", "cause"),
    [
        ([], [], "Subscription team-a/alpha does not exist"),
        (with_a_waiting_plan(None), ["--operator-version=2.0.0"], "it is awaiting approval"),
        (with_a_waiting_plan(op.V1), [], "it is awaiting approval"),
        (healthy(), ["--operator-version=2.0.0"], "1.0.0 is installed. Cause: it is healthy, but not at version 2.0.0"),
        ([*o.ground(), *op.running()[:3], op.workload(ready=0)], [], "it is stuck"),
        (healthy(), ["--stable-for=1h"], "has not stayed so for 1h"),
    ],
    ids=["absent", "never installed", "upgrade waits", "another version", "stuck", "too short"],
)
def test_at_the_time_out_it_exits_3_with_the_cause(world, objects, flags, cause):
    world.load(objects)
    done = world.command(*WAIT, "--timeout=0.1s", *flags)
    assert done.status == 3
    assert cause in done.out.splitlines()[-1]


def test_a_pinned_version_passes_while_the_next_one_waits(world):
    world.load(with_a_waiting_plan(op.V1))
    done = world.command(*WAIT, "--operator-version=1.0.0", "-o", "json")
    assert done.status == 0, done.err
    assert done.report["unmet"] is None


def test_it_rides_out_an_api_server_that_is_away_and_a_late_install(world, proxy):
    # As a server that has just started answers, until it has loaded its roles.
    proxy.rule = lambda seen: faults.status(403)
    child = start(*world.flags(proxy), *WAIT)
    until_it_says(child, "its state is unknown")
    proxy.rule = lambda seen: None
    until_it_says(child, "does not exist")
    world.load(healthy())
    assert Finished(child).status == 0


def test_a_restart_between_two_polls_starts_the_time_again_and_a_signal_is_no_pass(world):
    world.load(healthy())
    child = start(*world.flags(), *WAIT, "--stable-for=1m", "--timeout=2m")
    until_it_says(child, "has not stayed so for 1m")
    world.admin.patch(pod(), {"status": pod(restarts=1)["status"]}, "status")
    until_it_says(child, "since Pod team-a/alpha-7d9f8c6b5-bbbbb has restarted")
    child.send_signal(signal.SIGTERM)
    assert Finished(child).status == 1


def test_an_extension_needs_no_namespace(world):
    world.load([o.namespace(), x.cluster_catalog(), *x.running()])
    assert world.command("wait", "alpha", "--operator-version=1.0.0").status == 0
    elsewhere = world.command("wait", "clusterextension/alpha", "-n", "default", "--timeout=0.1s")
    assert "ClusterExtension alpha in namespace default does not exist" in elsewhere.out


def test_a_forgotten_namespace_is_refused_at_once(world):
    world.load(healthy())
    done = world.command("wait", "alpha")
    assert done.status == 2, done.err
    assert "needs its namespace" in done.err


def test_the_library_waits_for_one_operator_or_for_all(world):
    world.load(healthy())
    named = {"subscription": "alpha", "namespace": o.NS}
    for fields in (named | {"operator_version": "1.0.0"}, {}):
        assert wait_until_healthy(world.client(), "1m", stable_for=0.2, **fields).operators[0].version == "1.0.0"
    with pytest.raises(AssertionError, match=r"not at version 2\.0\.0"):
        wait_until_healthy(world.client(), 0, operator_version="2.0.0", **named)
    with pytest.raises(AssertionError, match="team-a/beta does not exist"):
        wait_until_healthy(world.client(), 0, subscription="beta", namespace=o.NS)


@pytest.mark.parametrize("fields", [{"operator_version": "1.0.0"}, {"subscription": "a"}, {"extension": ""}])
def test_the_library_refuses_what_could_never_pass(fields):
    with pytest.raises(ValueError, match="name"):
        wait_until_healthy(None, "1m", **fields)


@pytest.mark.parametrize(
    ("objects", "version", "cause"),
    [
        (a.waiting("2.0.0", installModes=[]), "2.0.0", "--accept install-mode-unsupported@2.0.0"),
        (a.waiting("1.5.0"), "1.5.0", "not on the way to 1.5.0"),
        (healthy(), "0.9.0", "a later version runs"),
    ],
    ids=["blocker", "skipped", "later"],
)
def test_it_ends_at_once_if_the_version_cannot_come(world, objects, version, cause):
    world.load(objects)
    done = world.command(*WAIT, f"--operator-version={version}", "--timeout=45m")
    assert done.status == 3
    assert done.out.splitlines()[-1].startswith(f"Version {version} cannot be reached")
    assert cause in done.out


def test_it_waits_past_an_accepted_blocker_and_judges_the_plan_only_once(world, monkeypatch):
    judged = []
    monkeypatch.setattr("repair.repairs.approval.judge", lambda *given: judged.append(judge(*given)) or judged[-1])
    world.load(a.waiting("2.0.0", installModes=[]))
    named = {"subscription": "alpha", "namespace": o.NS, "operator_version": "2.0.0", "repair": "approve-up-to"}
    with pytest.raises(AssertionError, match="Timed out"):
        wait_until_healthy(world.client(), 2, accept="install-mode-unsupported@2.0.0", **named)
    assert len(judged) == 1
