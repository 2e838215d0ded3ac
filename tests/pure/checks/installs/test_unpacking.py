import pytest

from tests.support import objects as o
from tests.support.operators import JUST_NOW, running, states, with_spec, with_status
from tests.support.planning import findings, only

ON = {"repair": "bundle-unpack-failed"}


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("EnsureInstallPlanFailed", "could not create the InstallPlan"),
        ("ErrorPreventedUnpacking", "An error"),
        ("New", "An error"),
    ],
)
def test_no_job_is_deleted_for_the_conditions_other_reasons(reason, words):
    condition = o.condition("BundleUnpackFailed", "exceeded quota") | {"reason": reason}
    finding = only(o.ground(), o.subscription(conditions=[condition]), o.job(), **ON)
    assert (finding.changes, words in finding.summary, "pulled" in finding.advice) == ([], True, False)
    assert "exceeded quota" in finding.evidence[0]


def before_0_25(phase, kind, since=o.OLD):
    lookup = {"identifier": "alpha.v1.0.0", "path": "example.test/bundle", "catalogSourceRef": {"namespace": "olm"}}
    lookup["conditions"] = [o.condition(kind, "the Job did not finish", since)]
    plan = o.install_plan(phase=phase, status={"bundleLookups": [lookup]}, created=since)
    return [*o.ground(), o.subscription(current="alpha.v1.0.0", plan="install-1"), plan]


@pytest.mark.parametrize(
    "scene", [before_0_25("Failed", "BundleLookupFailed"), before_0_25("Installing", "BundleLookupPending")]
)
def test_an_older_olm_shows_a_failed_unpack_only_on_the_plan(scene):
    finding = only(scene, **ON)
    assert (finding.code, finding.kind, finding.changes) == ("bundle-unpack-failed", "InstallPlan", [])
    assert "example.test/bundle" in finding.evidence[0]


def test_an_unpack_that_has_just_begun_has_not_failed():
    scene = before_0_25("Installing", "BundleLookupPending", o.ago(minutes=9))
    assert findings(scene, checks="bundle-*", min_age="0s") == []


@pytest.mark.parametrize(("ttl", "outcome"), [(300, "planned"), (None, "waiting")])
def test_a_job_that_expires_before_it_is_old_enough_is_dated_by_its_start(ttl, outcome):
    job = with_status(o.job(created=o.ago(minutes=11)), conditions=[o.condition("Failed", since=o.ago(minutes=1))])
    sub = o.subscription(conditions=[o.condition("BundleUnpackFailed")])
    assert only(o.ground(), sub, with_spec(job, ttlSecondsAfterFinished=ttl), **ON).outcome == outcome


@pytest.mark.parametrize(
    ("message", "started", "state"),
    [
        ("Bundle image pull failed. Common causes", o.ago(minutes=9), ("stuck", "bundle-unpack-failed")),
        ("Bundle image pull failed. Common causes", JUST_NOW, ("progressing", "bundle-unpack-failed")),
        ("Bundle image pull failed. Common causes", None, ("healthy",)),
        ("", o.ago(minutes=9), ("healthy",)),
    ],
)
def test_an_upgrade_whose_bundle_cannot_be_pulled_shows_while_its_job_still_runs(message, started, state):
    jobs = [with_status(o.job(failed=False, created=started), active=1)] if started else []
    operator = running(conditions=[o.condition("BundleUnpacking", message)])
    assert states(o.ground(), operator, jobs) == {"alpha": state}
