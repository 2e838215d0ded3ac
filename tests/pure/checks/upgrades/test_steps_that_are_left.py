"""A failed plan is judged as a waiting one is, and not only by its message."""

import pytest

from repair.model.olm.csv import CSV
from repair.model.rbac import RoleBinding
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.gaps import findings_with_gap
from tests.support.planning import merged, only

ON = {"repair": "installplan-failed,crd-stored-version", "checks": "installplan-failed,crd-stored-version"}
BOTH = ("v1alpha1", "v1")
BETAS = "betas.example.test"
BETA = u.alpha() | {"kind": "Beta"}
BINDING = u.rights()["RoleBinding"]
STRICT_BETAS = w.sized({"type": "string"}, kind="Beta")


def text(finding):
    return " | ".join([finding.summary, *finding.evidence, finding.advice])


def two_crds(message, second):
    return u.failed(message, u.crd_step(), u.crd_step(BETAS), holds=[u.crd(), second])


BOUND_TO_FAIL = {
    "It does not fit: Beta team-a/one": [*two_crds(u.MISFIT, STRICT_BETAS), u.crd(), u.crd("Beta"), BETA],
    "Beta team-a/one: spec.size": [
        *two_crds(u.DATA_LOSS, STRICT_BETAS),
        *(u.crd(versions=BOTH, stored=BOTH), u.crd("Beta"), BETA),
    ],
    "loses spec.size, as in Beta team-a/one": [*two_crds(u.MISFIT, w.sized(kind="Beta")), u.crd("Beta"), BETA],
    "roleRef is immutable": [
        *u.failed("cannot change roleRef", w.step_for(BINDING), holds=[merged(BINDING, {"roleRef": {"name": "new"}})]),
        BINDING,
    ],
    "scope would change": [
        *two_crds("spec.scope: field is immutable", merged(u.crd("Beta"), {"spec": {"scope": "Cluster"}})),
        u.crd("Beta"),
    ],
}


@pytest.mark.parametrize(("words", "scene"), BOUND_TO_FAIL.items(), ids=BOUND_TO_FAIL)
def test_nothing_is_written_while_a_later_step_would_fail_or_erase_a_field(words, scene):
    finding = only(scene, **ON)
    assert finding.changes == []
    assert words in text(finding)
    assert "no longer there" not in text(finding)


def test_a_step_that_could_not_be_checked_is_named_and_stops_no_resume():
    scene = [*u.failed(u.MISFIT, u.crd_step(), w.step_for(BINDING), holds=[u.crd(), BINDING]), u.crd()]
    [finding] = findings_with_gap(scene, RoleBinding, o.NS, sampled=True, **ON)
    assert finding.outcome == "planned"
    assert finding.evidence[-1].startswith("Not every step that is left could be checked")


def test_unless_it_is_a_crd_which_may_erase_values():
    finding = only(two_crds(u.MISFIT, {}), u.crd(), u.crd("Beta"), **ON)
    assert finding.changes == []
    assert "not known whether the new CRDs would erase values" in finding.advice


def rewrite_erases():
    """The storage version lacks the field that the object has."""
    crd = w.sized({"type": "integer"}, versions=BOTH, stored=BOTH)
    crd["spec"]["versions"][1]["schema"] = w.sized()["spec"]["versions"][0]["schema"]
    return [*u.failed(u.DATA_LOSS, u.crd_step(), holds=[w.sized(), w.csv()]), crd, u.alpha(version="v1alpha1")]


ERASES = {
    "a resume": [*u.failed(u.MISFIT, u.crd_step(), holds=[w.sized(), w.csv()]), u.crd(), u.alpha()],
    "a rewrite": rewrite_erases(),
}


@pytest.mark.parametrize("scene", ERASES.values(), ids=ERASES)
def test_a_value_in_use_is_erased_only_if_a_person_has_accepted_that_for_this_version(scene):
    for accept in ((), "fields-erased@3.0.0", "objects-do-not-fit@2.0.0"):
        refused = only(scene, accept=accept, **ON)
        assert (refused.changes, "--accept fields-erased@2.0.0" in refused.advice) == ([], True)
    accepted = only(scene, accept="fields-erased@2.0.0", **ON)
    assert (accepted.outcome, "fields-erased@2.0.0 was accepted" in accepted.advice) == ("planned", True)
    assert "spec.size" in text(accepted)


def test_the_loss_by_a_rewrite_can_be_accepted_in_a_plan_with_two_csvs():
    names = {"spec": {"clusterServiceVersionNames": [u.NEW, "beta.v1.0.0"]}}
    scene = [*u.edited(rewrite_erases(), "InstallPlan", "install-2", names), o.csv("beta.v1.0.0")]
    assert "--accept fields-erased@2.0.0" in only(scene, **ON).advice
    assert only(scene, accept="fields-erased@2.0.0", **ON).outcome == "planned"


def test_a_stored_version_that_another_csv_needs_can_be_accepted():
    scene = [*u.failed(u.DATA_LOSS, u.crd_step(), holds=[u.crd(), w.csv()]), u.crd(versions=BOTH, stored=BOTH)]
    scene.append(u.using(o.csv(u.OLD, "team-b"), "v1alpha1"))
    assert only(scene, **ON).changes == []
    assert only(scene, accept="version-in-use@2.0.0", **ON).outcome == "planned"


def test_no_resume_drops_a_version_while_the_csvs_of_another_namespace_are_unknown():
    scene = [*u.failed(u.MISFIT, u.crd_step(), holds=[u.crd(), w.csv()]), u.crd(versions=BOTH)]
    assert only(scene, **ON).outcome == "planned"
    [finding] = findings_with_gap(scene, CSV, "team-b", **ON)
    assert finding.changes == []


@pytest.mark.parametrize("kind", ["Alpha", "Beta"])
def test_a_stored_version_that_would_fail_the_plan_next_is_migrated_first(kind):
    finding = only(two_crds(u.MISFIT, u.crd("Beta")), u.crd(kind, versions=BOTH, stored=BOTH), **ON)
    assert finding.code == "crd-stored-version"
    assert [each.kind for each in finding.changes if each.name == "*"] == [kind]


def test_a_selector_that_would_fail_after_the_plan_is_named_and_stops_no_resume():
    scene = u.failed("refused", holds=[w.csv(selector={"name": "alpha"})])
    finding = only(scene, o.deployment(o.NS, o.container(), name="alpha"), **ON)
    assert "After the plan: alpha.v2.0.0 changes the selector of Deployment alpha" in text(finding)
    assert finding.outcome == "planned"


STILL_STORAGE = [*u.stored_version()[:-1], u.crd(versions=BOTH[:1])]


@pytest.mark.parametrize("words", ["has 2 objects", "olm-repair rollback alpha -n team-a"])
def test_where_the_storage_version_is_dropped_the_finding_says(words):
    assert words in text(only(STILL_STORAGE, u.alpha(), u.alpha("two"), **ON))


def test_a_newer_copy_that_has_moved_the_crd_on_is_named():
    finding = only(STILL_STORAGE, o.csv("alpha.v6.0.0", "team-b"), **ON)
    assert "team-b/alpha.v6.0.0 is a newer copy" in text(finding)
    assert "up to alpha.v6.0.0" in finding.advice


def test_a_ready_service_does_not_show_that_a_conversion_works():
    message = f"{u.MISFIT}: conversion webhook for example.test/v1, Kind=Alpha failed: not found"
    hook = {"strategy": "Webhook", "webhook": {"clientConfig": {"service": {"namespace": o.NS, "name": "metrics"}}}}
    crd = merged(u.crd(versions=BOTH), {"spec": {"conversion": hook}})
    endpoints = o.make("v1", "Endpoints", "metrics", o.NS, {"subsets": [{"addresses": [{"ip": "192.0.2.1"}]}]})
    finding = only(u.failed(message, u.crd_step(), holds=[crd]), crd, u.alpha(), o.service(), endpoints, **ON)
    assert (finding.reason, finding.changes) == ("unknown", [])
