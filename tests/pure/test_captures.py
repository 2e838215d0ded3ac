import pytest

from tests.support.planning import findings, only
from tests.support.scenes import ANSWERS, CAPTURES, capture


def test_every_capture_has_an_answer():
    assert {path.stem for path in CAPTURES.glob("*.json")} == {*ANSWERS, "mid-upgrade.healthy"}


@pytest.mark.parametrize(("state", "answer"), ANSWERS.items())
def test_a_state_made_by_olm_gets_its_one_answer(state, answer):
    found = findings(capture(state), min_age="0s")
    assert [(each.code, each.name, each.outcome) for each in found] == ([answer] if answer else [])


def test_a_lost_status_is_rebuilt_as_olm_had_written_it():
    [healthy] = [
        each
        for each in capture("status-lost.healthy")
        if each["metadata"]["name"] == "alpha" and "source" in each["spec"]
    ]
    [change] = only(capture("status-lost.stuck"), min_age="0s").changes
    del healthy["status"]["installPlanRef"]["resourceVersion"]
    rebuilt = {key: value for key, value in change.after["status"].items() if key != "lastUpdated"}
    assert rebuilt == {
        key: value
        for key, value in healthy["status"].items()
        if key not in ("lastUpdated", "conditions", "catalogHealth")
    }


@pytest.mark.parametrize(
    ("state", "victims"),
    [
        ("status-lost.stuck", ["beta"]),
        ("catalog-missing.stuck", ["beta", "gamma"]),
        ("two-groups.stuck", ["alpha", "beta"]),
        ("plan-failed.stuck", ["alpha"]),
        ("api-contested.stuck", ["rival.v1.0.0"]),
    ],
)
def test_victims_are_listed_under_the_cause(state, victims):
    assert [each.name for each in only(capture(state), min_age="0s").blocks] == victims
