import pytest

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.planning import findings, only
from tests.support.upgrades import NEW, OLD, edited

ON = {"repair": "deployment-immutable", "checks": "deployment-immutable"}
SCENE = u.selector_changed()
DEPLOYMENT = ("Deployment", "alpha")


def test_the_deployment_is_deleted_and_the_report_holds_it_whole():
    [change] = only(SCENE, **ON).changes
    assert (change.verb, change.before) == ("delete", SCENE[-1])


@pytest.mark.parametrize(
    "metadata",
    [
        {"labels": None},
        {"labels": {"olm.owner": "beta.v1.0.0"}},
        {"labels": {"olm.owner.namespace": "team-b"}},
        {"ownerReferences": [o.reference(o.csv("beta.v1.0.0"))]},
        {"ownerReferences": [o.reference(o.csv(OLD)), o.reference(o.csv("beta.v1.0.0"))]},
        {"finalizers": ["example.test/keep"]},
    ],
)
def test_a_deployment_that_is_not_just_this_operators_is_not_deleted(metadata):
    assert only(edited(SCENE, *DEPLOYMENT, {"metadata": metadata}), **ON).changes == []


NO_FINDING = {
    "the old operator holds the upgrade back, so OLM would not create it again": edited(
        SCENE,
        "ClusterServiceVersion",
        NEW,
        {
            "status": {
                "phase": "Pending",
                "reason": "OperatorConditionNotUpgradeable",
                "conditions": [{"phase": "Failed", "message": u.IMMUTABLE}],
            }
        },
    ),
    "the Deployment has been created again": edited(
        SCENE, *DEPLOYMENT, {"spec": {"selector": {"matchLabels": {"app": None, "name": "alpha"}}}}
    ),
    "the Deployment is gone": SCENE[:-1],
    "the Deployment is going": edited(SCENE, *DEPLOYMENT, {"metadata": {"deletionTimestamp": o.OLD}}),
    "the new Deployment is invalid too": u.selector_changed(
        message=u.IMMUTABLE.replace("invalid: ", "invalid: [spec.replicas: Invalid value, ") + "]"
    ),
    "the new selector is invalid": u.selector_changed(
        message=u.IMMUTABLE.replace("field is immutable", "empty selector")
    ),
    "OLM has not refused it": u.never_ready(selector={"name": "alpha"}, phase="Pending"),
    "the CSV lacks something too": edited(
        SCENE, "ClusterServiceVersion", NEW, {"status": {"requirementStatus": [u.unmet("ServiceAccount", "a")]}}
    ),
    "the CSV is being replaced": [*SCENE, o.csv("alpha.v3.0.0", replaces=NEW, phase="Pending")],
}


@pytest.mark.parametrize("scene", NO_FINDING.values(), ids=NO_FINDING)
def test_it_is_no_finding_when(scene):
    assert findings(scene, **ON) == []


@pytest.mark.parametrize(("kind", "name"), [DEPLOYMENT, ("Subscription", "alpha"), ("ClusterServiceVersion", OLD)])
def test_an_opt_out_on_any_of_its_objects_holds(kind, name):
    assert only(edited(SCENE, kind, name, {"metadata": {"annotations": o.IGNORE}}), **ON).reason == "opted-out"
