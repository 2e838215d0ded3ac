"""Skipping a check leaves out its findings, and keeps each operator's state."""

import pytest

from tests.support import objects as o
from tests.support import scenes
from tests.support.planning import report


@pytest.mark.parametrize("settings", [{"skip_checks": "subscription-unbound"}, {"checks": "operator-unexplained"}])
def test_a_neighbour_that_is_blocked_stays_stuck_and_nothing_is_repaired(settings):
    result = report(scenes.lost_status(), **settings)
    assert [(each.name, each.state) for each in result.operators] == [("alpha", "stuck"), ("beta", "stuck")]
    assert [each for each in result.findings if each.changes] == []
    assert [each for each in result.operators if "subscription-unbound" in each.findings] == []


def test_its_finding_does_not_come_back_under_another_code():
    result = report(scenes.crash_loop(o.NS), skip_checks="pod-failing")
    assert ([each.state for each in result.operators], result.findings) == (["stuck"], [])
