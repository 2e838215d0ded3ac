"""States made by real OLM, loaded into a real API server."""

import pytest

from tests.support import objects as o
from tests.support.scenes import ANSWERS, EVERY_REPAIR, capture

BINDINGS = {
    "status-lost.stuck": ("alpha.v1.0.0", "install-2jprs"),
    "upgrade-lost.stuck": ("alpha-next.v2.0.0", "install-ps4bs"),
    "recreated.stuck": ("alpha.v1.0.0", None),
    "dependency.stuck": ("beta.v1.0.0", None),
    "generated-bound.stuck": ("beta.v1.0.0", None),
    "plan-lost.stuck": ("alpha.v1.0.0", "install-ppmwk"),
}


def summary(report):
    assert report.errors == []
    assert report.unchecked == []
    # Nothing serves an aggregated API here, and the API server says so.
    return [(each.code, each.name, each.outcome) for each in report.findings if each.code != "apiservice-unavailable"]


@pytest.mark.parametrize(("state", "answer"), ANSWERS.items())
def test_each_state_gets_its_answer_and_only_the_first_real_run_writes(world, state, answer):
    world.load(capture(state))
    assert summary(world.run(dry_run=True)) == ([answer] if answer else [])
    assert world.writes() == []

    repairable = bool(answer) and answer[2] == "planned"
    assert summary(world.run()) == ([(*answer[:2], "repaired")] if repairable else [answer] if answer else [])
    assert bool(world.writes()) == repairable

    assert not {"planned", "repaired", "failed"} & {outcome for *_, outcome in summary(world.run())}
    assert world.writes() == []


@pytest.mark.parametrize(("state", "binding"), BINDINGS.items())
def test_the_subscription_ends_up_bound_with_its_conditions_untouched(world, state, binding):
    [before] = [
        each
        for each in world.load(capture(state))
        if (each["kind"], each["metadata"]["name"]) == ("Subscription", ANSWERS[state][1])
    ]
    world.run()
    after = world.admin.get(before)
    status = after["status"]
    assert (status["installedCSV"], status.get("installPlanRef", {}).get("name")) == binding
    assert status["currentCSV"] == binding[0]
    assert status["state"] == "AtLatestKnown"
    assert "olm.generated-by" not in after["metadata"].get("annotations", {})
    assert after["spec"] == before["spec"]
    assert status.get("conditions") == before.get("status", {}).get("conditions")


@pytest.mark.parametrize("state", ["api-unlabelled.stuck", "api-both-failed.stuck"])
def test_the_apiservice_ends_up_with_the_oldest_csv_of_its_line(world, state):
    api = world.load(capture(state))[-1]
    world.run()
    assert world.admin.get(api)["metadata"]["labels"] == api["metadata"].get("labels", {}) | o.owner_labels(
        "metrics.v1.0.0"
    )


@pytest.mark.parametrize(
    ("state", "write"),
    [("csv-deleted.stuck", ("patch", "subscriptions/status")), ("unpack-failed.stuck", ("delete", "jobs"))],
)
def test_an_opt_in_repair_is_made_once_when_asked_for(world, state, write):
    world.load(capture(state))
    assert summary(world.run(repair=EVERY_REPAIR)) == [(*ANSWERS[state][:2], "repaired")]
    world.run(repair=EVERY_REPAIR)
    assert [each[:2] for each in world.writes()] == [write, ("create", "events")]
