"""How the repair of an upgrade is judged by what OLM writes next."""

import pytest

from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.acceptance import sign, steps_of, written
from tests.support.upgrades import NEW, OLD, edited

KIND = "ClusterServiceVersion"


def status(**fields):
    return {"status": fields}


RESUMES = {
    "is Complete": (status(phase="Complete"), "ACCEPTED"),
    "has not been begun": ({}, "NONE"),
    "is being run": (status(startTime=o.ago(seconds=0)), "WORKING"),
    "has failed with no message": (status(phase="Failed"), "REJECTED"),
    "is being retried": (status(message="retrying execution due to error: no"), "REJECTED"),
}


@pytest.mark.parametrize(("edit", "expected"), RESUMES.values(), ids=RESUMES)
def test_the_sign_of_a_resumed_plan_that(edit, expected):
    scene = u.api_came_later()
    steps = steps_of("installplan-failed", scene)
    assert sign(steps, edited(written(scene, steps), "InstallPlan", "install-2", edit)) == expected


@pytest.mark.parametrize("edit", [None, status(phase="Complete") | {"metadata": {"uid": "another"}}])
def test_a_plan_that_is_deleted_or_made_again_does_not_confirm_a_resume(edit):
    scene = u.api_came_later()
    steps = steps_of("installplan-failed", scene)
    assert sign(steps, edited(written(scene, steps), "InstallPlan", "install-2", edit)) not in ("ACCEPTED", "REJECTED")


STEPS_AGAIN = {
    "both have succeeded": ("Complete", status(phase="Succeeded"), "ACCEPTED"),
    "only the CSV has succeeded": ("Installing", status(phase="Succeeded"), "NONE"),
    "the plan has failed": ("Failed", status(phase="Succeeded"), "REJECTED"),
    "the CSV is installing": ("Complete", status(phase="Installing", message="waiting"), "WORKING"),
    "the CSV still shows its old failure": ("Complete", status(phase="Failed"), "WORKING"),
    "the CSV fails in a new way": ("Complete", status(phase="Failed", message="other"), "REJECTED"),
    "the CSV is gone": ("Complete", None, "WORKING"),
}


@pytest.mark.parametrize(("phase", "edit", "expected"), STEPS_AGAIN.values(), ids=STEPS_AGAIN)
def test_the_sign_of_steps_that_were_run_again_when(phase, edit, expected):
    scene = u.requirement_deleted()
    steps = steps_of("requirement-deleted", scene)
    later = edited(written(scene, steps), "InstallPlan", "install-1", status(phase=phase))
    assert sign(steps, edited(later, KIND, OLD, edit)) == expected


def moved(phase, *history, **fields):
    conditions = [{"phase": "Failed", "message": each} for each in history]
    return status(phase=phase, conditions=conditions, **fields) | {"metadata": {"resourceVersion": "2"}}


DEPLOYMENT = u.selector_changed()[-1]
MADE_AGAIN = DEPLOYMENT | {"metadata": DEPLOYMENT["metadata"] | {"uid": "another"}}
DELETES = {
    "the CSV has succeeded": (moved("Succeeded", u.IMMUTABLE), [], "ACCEPTED"),
    "OLM is down": ({}, [], "NONE"),
    "the CSV is gone": (None, [], "NONE"),
    "the old refusal is still in the history": (moved("Pending", u.IMMUTABLE), [], "WORKING"),
    "the history holds no failure": (moved("Pending"), [], "WORKING"),
    "it is installing after another failure": (moved("Installing", "other"), [], "WORKING"),
    "it fails in a new way": (moved("Failed", message="other"), [], "REJECTED"),
    "the old Deployment has been put back": (moved("Pending", u.IMMUTABLE), [MADE_AGAIN], "REJECTED"),
}


@pytest.mark.parametrize(("edit", "more", "expected"), DELETES.values(), ids=DELETES)
def test_the_sign_after_a_deployment_was_deleted_when(edit, more, expected):
    scene = u.selector_changed()
    steps = steps_of("deployment-immutable", scene)
    assert sign(steps, [*edited(written(scene, steps), KIND, NEW, edit), *more]) == expected
