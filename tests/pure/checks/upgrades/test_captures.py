"""Failed upgrades as OLM's own controllers left them."""

import pytest

from tests.support import upgrades as u
from tests.support.planning import findings, only

ANSWERS = {
    "api-came-later.cause-remains": ("installplan-failed", 0, "does not serve ServiceMonitor"),
    "api-came-later.stuck": ("installplan-failed", 2, "step for ServiceMonitor alpha"),
    "schema-stricter.cause-remains": ("installplan-failed", 0, "Alpha team-a/one: spec.size"),
    "schema-stricter.stuck": ("installplan-failed", 2, "The cause is no longer there"),
    "stored-version.stuck": ("crd-stored-version", 4, "v1alpha1"),
    "selector-changed.stuck": ("deployment-immutable", 2, "The operator restarts"),
    "rights-deleted.stuck": ("requirement-deleted", 2, "ClusterRoleBinding alpha.v1.0.0-"),
    "crd-deleted.stuck": ("requirement-deleted", 2, "comes back without its objects"),
    "bundle-gone.stuck": ("requirement-deleted", 0, "which held its bundle, is gone"),
}


@pytest.mark.parametrize(("name", "answer"), ANSWERS.items(), ids=ANSWERS)
def test_each_has_one_finding_whose_repair_is_opt_in(name, answer):
    finding, (code, steps, words) = only(u.capture(name), min_age="0s"), answer
    assert (finding.code, len(finding.changes), finding.outcome) == (code, steps, "reported")
    assert words in " ".join([finding.summary, *finding.evidence, finding.advice])
    assert only(u.capture(name), min_age="0s", repair=code).outcome == ("planned" if steps else "reported")


def test_a_bad_release_points_to_rollback_and_has_no_finding_afterwards():
    assert "`olm-repair rollback alpha -n team-a`" in only(u.capture("bad-release.stuck"), min_age="0s").advice
    assert findings(u.capture("bad-release.rolled-back"), min_age="0s") == []
