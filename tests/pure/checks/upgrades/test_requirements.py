import pytest

from repair.model.rbac import Role
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.gaps import findings_with_gap
from tests.support.planning import findings, only
from tests.support.upgrades import NEW, OLD, edited

ON = {"repair": "requirement-deleted", "checks": "requirement-deleted"}
SCENE = u.requirement_deleted()
PLAN, CSV = ("InstallPlan", "install-1"), ("ClusterServiceVersion", OLD)


@pytest.mark.parametrize("kind", [*u.rights(), "CustomResourceDefinition"])
def test_just_the_step_of_what_was_deleted_is_run_again(kind):
    steps = only(u.requirement_deleted(kind), **ON).changes[-1].after["status"]["plan"]
    assert ([each["resource"]["kind"] for each in steps if each["status"] == "Unknown"], len(steps)) == ([kind], 7)


ENDED = {"status": {"conditions": [o.condition("Installed", since=o.OLD)]}}
NOT_DONE = [*u.first_plan()["status"]["plan"], u.step("ConfigMap", "other", "Unknown")]
NO_REPAIR = {
    "no Subscription records the CSV": edited(SCENE, "Subscription", "alpha", None),
    "no Subscription records": edited(SCENE, "Subscription", "alpha", {"metadata": {"deletionTimestamp": o.OLD}}),
    "is gone or empty": edited(SCENE, "ConfigMap", "bundle", None),
    "not the one that the plan installed": edited(
        edited(SCENE, *PLAN, ENDED), *CSV, {"metadata": {"creationTimestamp": o.ago(days=1)}}
    ),
    "has not finished": [*SCENE, o.install_plan("install-2", [NEW], phase="Failed", generation=2)],
    "other steps that are not done": edited(SCENE, *PLAN, {"status": {"plan": NOT_DONE}}),
}


@pytest.mark.parametrize(("words", "scene"), NO_REPAIR.items(), ids=NO_REPAIR)
def test_it_is_only_reported_and_says(words, scene):
    finding = only(scene, **ON)
    assert (finding.changes, words in finding.advice) == ([], True)


OTHERS = [each | {"resolving": "beta.v1.0.0"} for each in u.first_plan()["status"]["plan"]]
NO_FINDING = {
    "nothing is gone": [*SCENE, u.rights()["ClusterRoleBinding"]],
    "the plan is not Complete": edited(SCENE, *PLAN, {"status": {"phase": "Failed"}}),
    "the steps are another CSV's": edited(SCENE, *PLAN, {"status": {"plan": OTHERS}}),
    "the CRD's step is another CSV's": edited(
        u.requirement_deleted("CustomResourceDefinition"), *PLAN, {"status": {"plan": OTHERS}}
    ),
    "the CSV works without it": edited(SCENE, *CSV, {"status": {"phase": "Succeeded"}}),
    "it lacks something else": edited(
        SCENE, *CSV, {"status": {"requirementStatus": [u.unmet("CustomResourceDefinition", "x")]}}
    ),
    "it is being replaced": [*SCENE, o.csv(NEW, replaces=OLD, phase="Installing")],
}


@pytest.mark.parametrize("scene", NO_FINDING.values(), ids=NO_FINDING)
def test_it_is_no_finding_when(scene):
    assert findings(scene, **ON) == []


def test_an_upgrade_that_awaits_approval_does_not_stand_in_the_way():
    waiting = o.install_plan("install-2", [NEW], phase="RequiresApproval", generation=2)
    waiting["spec"]["approved"] = False
    assert only(edited(SCENE, *PLAN, ENDED), waiting, **ON).outcome == "planned"


def test_a_subscription_that_has_opted_out_is_left_alone():
    assert (
        only(edited(SCENE, "Subscription", "alpha", {"metadata": {"annotations": o.IGNORE}}), **ON).reason
        == "opted-out"
    )


def test_its_rights_are_made_again_though_it_lacks_something_else_too():
    lacks = [u.unmet("ServiceAccount", "alpha-team-a"), u.unmet("CustomResourceDefinition", "x")]
    assert only(edited(SCENE, *CSV, {"status": {"requirementStatus": lacks}}), **ON).outcome == "planned"


@pytest.mark.parametrize(("seconds", "outcome"), [(5, "planned"), (6, "reported")])
def test_a_csv_may_be_a_few_seconds_newer_than_the_end_of_its_plan(seconds, outcome):
    created = {"metadata": {"creationTimestamp": o.ago(days=2, seconds=-seconds)}}
    assert only(edited(edited(SCENE, *PLAN, ENDED), *CSV, created), **ON).outcome == outcome


def test_a_requirement_that_no_plan_makes_does_not_hide_one_that_was_deleted():
    lacks = [u.unmet("ServiceAccount", "alpha-team-a"), u.unmet("APIService", o.API)]
    assert only(edited(SCENE, *CSV, {"status": {"requirementStatus": lacks}}), **ON).outcome == "planned"


def test_nothing_is_run_again_while_it_is_not_known_what_else_is_gone():
    [finding] = findings_with_gap(edited(SCENE, "Role", "alpha-team-a", None), Role, o.NS, sampled=True, **ON)
    assert (finding.reason, finding.changes) == ("unknown", [])


def test_it_says_that_the_objects_are_lost_if_a_crd_is_among_what_was_deleted():
    lacks = [u.unmet("ServiceAccount", "alpha-team-a"), u.unmet("CustomResourceDefinition", u.ALPHAS)]
    assert "without its objects" in only(edited(SCENE, *CSV, {"status": {"requirementStatus": lacks}}), **ON).advice


@pytest.mark.parametrize(
    ("other", "is_repaired"), [(NEW, False), (OLD, True), ("alpha.v0.9.0", True), ("beta.v9.0.0", True)]
)
def test_a_crd_that_two_namespaces_share_comes_back_from_the_newer_version(other, is_repaired):
    finding = only(u.requirement_deleted("CustomResourceDefinition"), u.using(o.csv(other, "team-b")), **ON)
    assert (bool(finding.changes), f"team-b/{other}" in finding.advice) == (is_repaired, not is_repaired)
