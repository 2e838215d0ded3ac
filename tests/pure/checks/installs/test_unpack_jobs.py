"""Which unpack Jobs are deleted, and how that is judged by what OLM does next."""

import pytest

from tests.support import objects as o
from tests.support.acceptance import sign, steps_of, written
from tests.support.planning import findings, only
from tests.support.upgrades import edited

CODE = "bundle-unpack-failed"
FAILED = [o.condition("BundleUnpackFailed", "DeadlineExceeded")]
SCENE = [*o.ground(), o.subscription(conditions=FAILED), o.job(), o.job("running", failed=False)]
SUB = ("Subscription", "alpha")
BACKUP = o.job("backup", labels=None, container_name="backup")

ANSWERS = {
    "it is down": ({}, [], "NONE"),
    "it clears the condition": ({"status": {"conditions": []}}, [], "ACCEPTED"),
    "it makes a new Job": ({}, [o.job(failed=False, uid="another")], "ACCEPTED"),
    "its new Job fails too": ({}, [o.job(uid="another")], "REJECTED"),
    "only a Job of another kind has failed": ({}, [BACKUP], "NONE"),
    "the Subscription is gone": (None, [], "NONE"),
}


@pytest.mark.parametrize(("edit", "jobs", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_the_sign_that_olm_gives_when(edit, jobs, expected):
    steps = steps_of(CODE, SCENE)
    assert sign(steps, [*edited(written(SCENE, steps), *SUB, edit), *jobs]) == expected


def test_only_unpack_jobs_that_have_failed_and_are_not_terminating_are_deleted():
    assert [each.name for each in steps_of(CODE, [*SCENE, BACKUP, o.job("going", deleting=True)]).changes] == [
        "unpack-1"
    ]


def test_no_other_job_is_given_as_evidence():
    evidence = " ".join(only(SCENE, BACKUP, checks=CODE).evidence)
    assert [name for name in ("unpack-1", "running", "backup") if f"/{name}" in evidence] == ["unpack-1"]


def test_the_subscriptions_that_have_the_condition_are_blocked_since_the_job_failed():
    finding = only(SCENE, o.subscription("beta", conditions=FAILED), o.subscription("gamma"), checks=CODE)
    assert ([each.name for each in finding.blocks], finding.since is not None) == (["beta"], True)


def test_without_a_job_or_a_time_on_the_condition_it_is_not_known_since_when():
    assert only(o.subscription(conditions=FAILED), checks=CODE).since is None


def test_a_plan_that_awaits_approval_has_not_failed_to_unpack():
    lookup = {"identifier": "alpha.v1.0.0", "conditions": [o.condition("BundleLookupPending", since=o.OLD)]}
    plan = o.install_plan(phase="RequiresApproval", status={"bundleLookups": [lookup]})
    plan["spec"]["approved"] = False
    assert findings(o.subscription(current="alpha.v1.0.0", plan="install-1"), plan, checks=CODE) == []
