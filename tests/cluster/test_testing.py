"""`repair.testing`, as a user's test calls it."""

import threading

import pytest

from repair.testing import assert_healthy, wait_until_healthy
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes


def test_a_healthy_cluster_passes_and_gives_its_report(world):
    world.load(scenes.capture("status-lost.healthy"))
    assert {each.state for each in assert_healthy(world.client()).operators} == {"healthy"}


@pytest.mark.parametrize("fields", [{}, {"min_age": "0s"}, {"min_age": "0s", "dry_run": False}])
def test_a_steps_of_any_age_fails_with_the_report_and_nothing_is_written(world, fields):
    world.load(scenes.capture("status-lost.stuck"))
    with pytest.raises(AssertionError, match="subscription-unbound  Subscription team-a/alpha"):
        assert_healthy(world.client(), **fields)
    assert world.writes() == []


def test_what_could_not_be_seen_is_not_healthy(world, proxy):
    world.load(scenes.capture("status-lost.healthy"))
    proxy.rule = lambda seen: faults.status(403) if seen.path.endswith("/deployments") else None
    with pytest.raises(AssertionError, match="NOT CHECKED"):
        assert_healthy(world.client(proxy))
    with pytest.raises(AssertionError, match="namespace team-x does not exist"):
        assert_healthy(world.client(), namespace="team-x")


def test_waiting_ends_when_the_fault_goes_or_else_with_the_last_report(world):
    world.load(scenes.dead_leader())
    with pytest.raises(AssertionError, match=r"(?s)after 0\.5s.*lock-owner-gone"):
        wait_until_healthy(world.client(), 0.5)
    threading.Timer(0.5, world.admin.delete, [o.config_map("backup-lock", "storage")]).start()
    assert wait_until_healthy(world.client(), "1m").findings == []
    assert world.writes() == []


@pytest.mark.parametrize("timeout", [-1, "soon", None])
def test_a_wrong_timeout_raises(timeout):
    with pytest.raises(ValueError, match="not a duration"):
        wait_until_healthy(None, timeout)
