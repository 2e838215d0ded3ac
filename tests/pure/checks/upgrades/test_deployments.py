import pytest

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.planning import findings, only
from tests.support.upgrades import NEW, OLD, edited

ON = {"repair": "deployment-immutable", "checks": "deployment-immutable"}
SCENE = u.selector_changed()
DEPLOYMENT = ("Deployment", "alpha")


def test_its_pods_are_stopped_and_then_it_is_deleted_without_what_it_owns():
    others = u.replica_set(o.deployment(o.NS, o.container(), name="beta"))
    others["metadata"]["labels"] = {"app": "alpha"}
    scale, running, last = only([*SCENE, u.replica_set(SCENE[-1]), others], **ON).changes
    assert (scale.subresource, scale.after) == ("scale", {"spec": {"replicas": 0}})
    assert (running.verb, running.name, running.propagation) == ("delete", "alpha-5d9c7b6f4", "Background")
    assert (last.verb, last.before, last.propagation) == ("delete", SCENE[-1], "Orphan")


def test_once_its_pods_are_stopped_only_the_delete_is_left():
    scene = [*edited(SCENE, *DEPLOYMENT, {"spec": {"replicas": 0}}), u.replica_set(SCENE[-1], replicas=0)]
    assert [(each.verb, each.kind) for each in only(scene, **ON).changes] == [("delete", "Deployment")]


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
