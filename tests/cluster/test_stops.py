import signal
from dataclasses import replace

import pytest

from repair.gateway.budget import Budget
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.command import Finished, start
from tests.support.world import QUICK

OWN_LEASE = o.lease("olm-repair")


def signalled(world, proxy, number, matches, then, **options):
    """Runs the command, and sends it the signal at the first request that matches."""

    def action(seen):
        return then(seen, lambda: child.send_signal(number))

    proxy.rule = faults.once(matches, action)
    child = start(*world.flags(proxy), "-o", "json", **options)
    return Finished(child)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_finishes_the_write_in_flight_prints_the_report_and_releases_the_lease(world, proxy, number):
    world.load(scenes.three_faults())
    done = signalled(
        world,
        proxy,
        number,
        lambda seen: seen.is_repair,
        lambda seen, send: (send(), proxy.closing.wait(0.3)),
        env={"POD_NAMESPACE": o.NS},
    )
    verdicts = sorted((each["outcome"], each["reason"]) for each in done.report["findings"])
    assert done.status == 1, done.err
    assert verdicts == [("repaired", None), ("skipped", "stopped"), ("skipped", "stopped")]
    assert sum(each.is_repair for each in proxy.seen) == 1
    assert world.admin.get(OWN_LEASE)["spec"]["holderIdentity"] == ""


def test_a_change_that_had_no_time_to_stand_is_not_confirmed(world, proxy):
    world.load(scenes.three_faults())
    budget = Budget(60)
    proxy.rule = faults.after(lambda seen: seen.is_repair, lambda: budget.stop("the run was stopped"))
    [finding] = world.run(via=proxy, budget=budget, pace=replace(QUICK, settle=600), checks="lock-*").findings
    assert finding.outcome == "repaired"
    assert finding.confirmed is False


def test_a_signal_breaks_into_a_read_that_hangs(world, proxy):
    world.load(scenes.three_faults())
    done = signalled(
        world,
        proxy,
        signal.SIGTERM,
        lambda seen: seen.path.endswith("/deployments"),
        lambda seen, send: send() or faults.hang,
    )
    assert done.status == 1, done.err
    assert world.writes() == []
    assert [each["message"] for each in done.report["errors"]] == ["the run was stopped by SIGTERM"]
    assert "operator-overlap" in [each["code"] for each in done.report["unchecked"]]


def scene():
    return [*scenes.three_faults(), o.subscription("dep", generated_by="gone"), o.csv("dep.v1.0.0")]


def end_state(world):
    state = []
    for each in scene():
        if live := world.admin.get(each):
            status = live.get("status", {})
            state.append(
                (
                    live["metadata"].get("labels"),
                    live["metadata"].get("annotations"),
                    status.get("installedCSV"),
                    status.get("installPlanRef", {}).get("name"),
                )
            )
    return state


@pytest.mark.parametrize("writes_before", range(5))
def test_after_a_sigkill_at_any_write_the_next_run_reaches_the_same_end_state(world, proxy, writes_before):
    """Between two writes the cluster does not change, so these are all the states that a kill can leave."""
    world.load(scene())
    world.run()
    expected = end_state(world)
    world.admin.wipe()
    world.load(scene())

    def is_due(seen):
        return sum(each.is_repair and each.upstream_status == 200 for each in proxy.seen) == writes_before

    done = signalled(world, proxy, signal.SIGKILL, is_due, lambda seen, send: send() or faults.reset)
    assert done.status == -signal.SIGKILL
    assert world.run().errors == []
    assert end_state(world) == expected
