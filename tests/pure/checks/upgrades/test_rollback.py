import pytest

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.acceptance import rollback_of
from tests.support.upgrades import NEW, OLD, edited

SCENE = u.never_ready()
SUB, OLD_CSV, NEW_CSV = ("Subscription", "alpha"), ("ClusterServiceVersion", OLD), ("ClusterServiceVersion", NEW)
MANUAL = {"spec": {"installPlanApproval": "Manual"}}
STEPS = [
    ("patch", "alpha", None),
    ("delete", NEW, None),
    ("patch", OLD, "status"),
    ("patch", "install-1", "status"),
    ("patch", "alpha", "status"),
]


def steps(scene):
    return [(each.verb, each.name, each.subresource) for each in rollback_of(scene).steps.changes]


def test_manual_approval_goes_first_and_the_binding_last():
    case = rollback_of(SCENE)
    assert steps(SCENE) == STEPS
    assert (case.steps.changes[0].after, case.steps.changes[1].before) == (MANUAL, SCENE[5])
    assert case.steps.changes[-1].after["status"]["installedCSV"] == OLD
    assert "delete the waiting InstallPlan" in case.advice


def test_whatever_step_it_was_cut_off_at_the_rest_is_found():
    scene = edited(SCENE, *SUB, MANUAL)
    assert steps(scene) == STEPS[1:]
    scene = edited(scene, *NEW_CSV, None)
    assert steps(scene) == STEPS[2:]
    lacking = {"phase": "Pending", "requirementStatus": [u.unmet("ServiceAccount", "alpha-team-a")]}
    assert steps(edited(scene, *OLD_CSV, {"status": lacking})) == STEPS[3:]
    scene = edited(scene, *OLD_CSV, {"status": {"phase": "Succeeded"}})
    assert steps(scene) == STEPS[4:]
    assert rollback_of(edited(scene, *SUB, {"status": {"installedCSV": OLD, "currentCSV": OLD}})) is None


def test_the_states_that_olm_left():
    assert steps(u.capture("bad-release.stuck"))[:3] == STEPS[:3]
    assert rollback_of(u.capture("bad-release.rolled-back")) is None


NEEDS = {"spec": {"customresourcedefinitions": {"owned": [{"name": u.ALPHAS, "version": "v1alpha1", "kind": "Alpha"}]}}}
ONLY_NEW = u.rights()["ServiceAccount"] | {
    "metadata": {"name": "a", "namespace": o.NS, "ownerReferences": [o.reference(SCENE[5])]}
}
REFUSED = {
    "the old CSV is gone, and only": edited(SCENE, *OLD_CSV, None),
    "the old CSV is gone, and the package": edited(edited(SCENE, *OLD_CSV, None), *NEW_CSV, None),
    "is being deleted": edited(SCENE, *OLD_CSV, {"status": {"phase": "Deleting"}}),
    "v2.0.0 has succeeded": u.never_ready(phase="Succeeded"),
    "has succeeded, and may": u.never_ready(status={"conditions": [{"phase": "Succeeded"}, {"phase": "Failed"}]}),
    "has succeeded, and there is no older": [*o.ground(), *o.installed()],
    "no longer served": [*edited(SCENE, *OLD_CSV, NEEDS), u.crd()],
    "is no longer served": edited(SCENE, *OLD_CSV, NEEDS),
    "would delete the aggregated API": [*u.never_ready(claims=True), o.api_service(NEW)],
    "cannot create it again": [*edited(SCENE, "ConfigMap", "bundle", None), ONLY_NEW],
    "it is not clear": [*SCENE, o.csv("alpha.v0.5.0")],
    "is not clear": [*SCENE, o.csv("alpha.v3.0.0", replaces=NEW, phase="Pending")],
    "not clear": [*SCENE, o.subscription("twin", package="alpha")],
    "whose they are": [*SCENE, o.subscription("beta", installed=NEW)],
    "replace each other": edited(SCENE, *OLD_CSV, {"spec": {"replaces": NEW}}),
}


@pytest.mark.parametrize(("words", "scene"), REFUSED.items(), ids=REFUSED)
def test_it_refuses_and_says(words, scene):
    case = rollback_of(scene)
    assert case.steps.changes == ()
    assert words in case.summary


def test_an_api_that_the_old_csv_still_owns_and_a_version_that_is_still_served_are_fine():
    scene = edited(u.never_ready(claims=True), *OLD_CSV, NEEDS)
    assert steps([*scene, o.api_service(OLD), u.crd(versions=("v1alpha1", "v1")), ONLY_NEW]) == STEPS


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"annotations": {"argocd.argoproj.io/tracking-id": "a"}}, "Warning: Argo CD manages"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "a"}}, "Warning: Flux manages"),
        ({}, "waits for approval, also of beta"),
    ],
)
def test_it_says_what_else_is_affected(metadata, words):
    assert words in rollback_of([*edited(SCENE, *SUB, {"metadata": metadata}), *o.installed("beta")]).evidence[-1]


def test_it_deletes_nothing_while_olm_could_not_run_the_old_version_either():
    assert (steps([*SCENE, o.operator_group("second")]), steps(SCENE)) == ([], STEPS)
