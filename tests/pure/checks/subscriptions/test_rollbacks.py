"""A binding never installs again what a person has deleted."""

import json

import pytest

from tests.support import objects as o
from tests.support.planning import findings, only, verdicts

ONLY = {"checks": "subscription-*"}
V1, V2 = "alpha.v1.0.0", "alpha.v2.0.0"
LOST = o.installed(bound=False)


def plan_with(name, phase="Complete", generation=2, created=True, **recorded):
    resource = {"kind": "ClusterServiceVersion", "name": name, "manifest": json.dumps(recorded)}
    step = {"resolving": name, "status": "Created" if created else "Unknown", "resource": resource}
    return o.install_plan("other", [name], phase=phase, generation=generation, status={"plan": [step]})


DELETED = {
    "by its name": o.install_plan("other", [V2], generation=2),
    "by its package": plan_with("renamed.v2.0.0", properties=o.properties("alpha", "2.0.0")),
    "by what it replaces": plan_with("renamed", replaces=V1),
    "by the plan's generation": plan_with("alpha.nightly"),
    "in a plan that failed afterwards": plan_with(V2, "Failed"),
    "in an earlier plan": plan_with(V2, generation=0),
}


@pytest.mark.parametrize("plan", DELETED.values(), ids=DELETED)
def test_with_its_status_lost_the_plans_show_a_deleted_upgrade(plan):
    finding = only(LOST, plan, **ONLY)
    assert (finding.code, finding.changes) == ("subscription-ambiguous", [])
    assert "olm-repair rollback alpha -n team-a" in finding.advice


HARMLESS = {
    "an older version": plan_with("alpha.v0.9.0", generation=0),
    "an earlier build": plan_with("alpha.nightly", generation=0),
    "an upgrade that awaits approval": plan_with(V2, "RequiresApproval", created=False),
    "an upgrade that never made its CSV": plan_with(V2, "Failed", created=False),
    "another package of a similar name": plan_with(V2, properties=o.properties("beta", "2.0.0")),
}


@pytest.mark.parametrize("plan", HARMLESS.values(), ids=HARMLESS)
def test_it_is_still_bound_with_the_plan_of(plan):
    assert verdicts(LOST, plan, **ONLY) == [("subscription-unbound", "planned")]


@pytest.mark.parametrize(
    "scene",
    [
        [*LOST, plan_with(V2)],
        [o.subscription(installed=V2), o.csv()],
        [o.subscription(installed=V2), o.csv(phase="Replacing")],
        [o.subscription(installed=V1, current=V2, plan="gone"), o.csv(), plan_with(V2)],
    ],
)
def test_a_manual_subscription_is_bound_since_that_installs_nothing(scene):
    assert only(scene, **ONLY).changes == []
    manual = scene[0] | {"spec": scene[0]["spec"] | {"installPlanApproval": "Manual"}}
    assert only(manual, scene[1:], **ONLY).changes[-1].after["status"]["currentCSV"] == V1


def test_in_a_large_namespace_the_victims_are_listed_once():
    found = findings(*(o.installed(f"p{index}", bound=False) for index in range(60)), **ONLY)
    assert sorted(len(each.blocks) for each in found) == [1] * 59 + [59]


@pytest.mark.parametrize(
    ("own", "generation", "bound"),
    [({"generation": 2}, 2, False), ({"generation": 2, "created": o.ago(days=1)}, 2, True), (None, 0, False)],
    ids=["a later plan", "an earlier plan", "no plan of its own"],
)
def test_where_nothing_tells_which_build_is_newer_the_age_of_the_plans_does(own, generation, bound):
    plans = [plan_with("alpha.nightly", generation=generation), *([o.install_plan(**own)] if own else [])]
    assert bool(only(LOST[:2], plans, **ONLY).changes) == bound


def test_a_list_that_lacks_the_csv_of_a_plan_that_has_just_run_is_no_rollback_yet():
    plan = o.install_plan("install-2", ["alpha.v2.0.0"], generation=2, created=o.ago(seconds=2))
    sub = o.subscription(installed="alpha.v2.0.0", plan="install-2")
    assert only(o.ground(), sub, o.csv(), plan).outcome == "waiting"


@pytest.mark.parametrize(
    "rest", [[o.csv(), plan_with(V2)], [o.csv(phase="Replacing")]], ids=["by its plan", "by the phase"]
)
def test_a_generated_subscription_is_not_freed_to_install_a_deleted_upgrade(rest):
    sub = o.subscription(installed=V1, generated_by="gone")
    finding = only(sub, rest, o.install_plan(), **ONLY)
    assert finding.code == "subscription-ambiguous"
    assert finding.changes == []
    manual = sub | {"spec": sub["spec"] | {"installPlanApproval": "Manual"}}
    assert verdicts(manual, rest, o.install_plan(), **ONLY) == [("subscription-plan-lost", "planned")]
