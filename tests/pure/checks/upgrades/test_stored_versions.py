import pytest

from repair.model.resource import Namespace
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.gaps import findings_with_gap
from tests.support.planning import merged, only
from tests.support.upgrades import edited

ON = {"repair": "crd-stored-version", "checks": "crd-stored-version,installplan-failed"}
SCENE = [*u.stored_version(), u.alpha()]
CRD = ("CustomResourceDefinition", u.ALPHAS)


def steps(finding):
    return [(each.kind, each.name, each.subresource) for each in finding.changes]


def test_every_object_is_stored_again_before_the_list_is_trimmed_and_the_plan_resumed():
    finding = only(SCENE, **ON)
    plan = ("InstallPlan", "install-2")
    assert steps(finding) == [("Alpha", "*", None), (*CRD, "status"), (*plan, None), (*plan, "status")]
    assert finding.changes[1].after == {"status": {"storedVersions": ["v1"]}}


def test_a_run_that_was_cut_off_after_the_trim_is_finished():
    finding = only(edited(SCENE, *CRD, {"status": {"storedVersions": ["v1"]}}), **ON)
    assert (finding.code, finding.outcome, len(finding.changes)) == ("crd-stored-version", "planned", 2)


def test_a_later_crd_of_the_same_plan_is_migrated_too():
    both = ("v1alpha1", "v1")
    plan = u.failed(u.DATA_LOSS, u.crd_step(), u.crd_step("betas.example.test"), holds=[u.crd(), u.crd("Beta")])
    finding = only(plan, [u.crd(kind, versions=both, stored=both) for kind in ("Alpha", "Beta")], **ON)
    assert [each.kind for each in finding.changes if each.name == "*"] == ["Alpha", "Beta"]


UNSERVED = [each | {"served": each["name"] != "v1"} for each in SCENE[-2]["spec"]["versions"]]
NO_TRIM = {
    "is still the storage version": ([*SCENE[:-2], u.crd(versions=("v1", "v1alpha1"))], {}),
    "does not serve its storage version": (edited(SCENE, *CRD, {"spec": {"versions": UNSERVED}}), {}),
    "is being deleted": (edited(SCENE, *CRD, {"metadata": {"deletionTimestamp": o.OLD}}), {}),
    "without --namespace": (SCENE, {"namespace": o.NS}),
    "team-b/two is in an excluded namespace": ([*SCENE, u.alpha("two", "team-b")], {"exclude_namespace": "team-b"}),
    "team-a/two has opted out": ([*SCENE, u.alpha("two", annotations=o.IGNORE, deleting=True), u.alpha("z")], {}),
    "team-b/two has opted out": ([*SCENE, o.namespace("team-b", annotations=o.IGNORE), u.alpha("two", "team-b")], {}),
    "cannot be resumed now": (edited(SCENE, "ConfigMap", "bundle", None), {}),
    "OLM still retries": (
        edited(
            SCENE,
            "InstallPlan",
            "install-2",
            {"status": {"phase": "Installing", "message": f"retrying execution due to error: {u.DATA_LOSS}"}},
        ),
        {},
    ),
}


@pytest.mark.parametrize(("words", "case"), NO_TRIM.items(), ids=NO_TRIM)
def test_nothing_is_written_and_the_finding_says(words, case):
    finding = only(case[0], **ON | case[1])
    assert (finding.code, finding.changes) == ("crd-stored-version", [])
    assert words in " ".join([*finding.evidence, finding.advice])


def test_a_crd_that_has_opted_out_is_left_alone():
    assert only(edited(SCENE, *CRD, {"metadata": {"annotations": o.IGNORE}}), **ON).reason == "opted-out"


def test_a_crd_whose_step_is_done_is_not_migrated():
    both = ("v1alpha1", "v1")
    done = u.crd_step("betas.example.test") | {"status": "Present"}
    plan = u.failed(u.DATA_LOSS, done, u.crd_step(), holds=[u.crd(), u.crd("Beta")])
    finding = only(plan, [u.crd(kind, versions=both, stored=both) for kind in ("Alpha", "Beta")], **ON)
    assert [each.kind for each in finding.changes if each.name == "*"] == ["Alpha"]


@pytest.mark.parametrize("spec", [{"group": None}, {"names": {"kind": None}}, {"names": {"plural": None}}])
def test_nothing_is_written_for_a_crd_that_does_not_say_where_its_objects_are(spec):
    assert only(edited(SCENE, *CRD, {"spec": spec}), **ON).changes == []


def test_an_object_is_off_limits_only_if_its_own_namespace_has_opted_out():
    assert only(SCENE, u.alpha("two", "team-b"), **ON).outcome == "planned"
    scope = {"spec": {"scope": "Cluster"}}
    cluster_wide = [*u.failed(u.DATA_LOSS, u.crd_step(), holds=[merged(u.crd(), scope)]), merged(SCENE[-2], scope)]
    assert only(cluster_wide, u.alpha(ns=None), o.namespace("team-b", annotations=o.IGNORE), **ON).outcome == "planned"


def test_a_namespace_that_cannot_be_read_is_left_for_the_rewrite_to_look_at():
    [finding] = findings_with_gap([*SCENE, u.alpha("two", "team-b")], Namespace, sampled=True, **ON)
    assert finding.outcome == "planned"


@pytest.mark.parametrize(
    ("other", "is_in_the_way"),
    [
        (u.using(o.csv(u.OLD, "team-b"), "v1alpha1"), True),
        (u.using(o.csv("beta.v1.0.0"), "v1alpha1", "required"), True),
        (u.using(o.csv(u.OLD, "team-b"), "v1"), False),
        (u.using(o.csv(u.OLD, "team-b", phase="Replacing"), "v1alpha1"), False),
    ],
    ids=["owns it", "requires it", "uses the version that stays", "is being upgraded too"],
)
def test_a_version_is_not_dropped_under_another_operator_that(other, is_in_the_way):
    finding = only(SCENE, other, **ON)
    assert (not finding.changes, "needs version v1alpha1" in finding.evidence[-1]) == (is_in_the_way, is_in_the_way)
