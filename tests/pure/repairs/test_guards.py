"""What keeps a repair from a wrong write."""

import pytest

from tests.support import approvals, scenes
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.acceptance import rollback_of
from tests.support.operators import channel, package_manifest, with_spec, workload
from tests.support.planning import changes, findings, only
from tests.support.upgrades import edited


def down(name):
    made = workload(name, "olm", ready=0, replicas=0)
    del made["metadata"]["labels"]
    return made


NEEDS = {
    "deployment-immutable": (u.selector_changed(), "olm-operator"),
    "installplan-failed": (u.api_came_later(), "catalog-operator"),
    "crd-stored-version": (u.stored_version(), "catalog-operator"),
    "requirement-deleted": (u.requirement_deleted(), "catalog-operator"),
    "bundle-unpack-failed": (scenes.every_repair(), "catalog-operator"),
    "subscription-csv-missing": (scenes.every_repair(), "catalog-operator"),
    "resolution-failed": (approvals.stalled(), "catalog-operator"),
    "approve-up-to": (approvals.waiting("2.0.0"), "olm-operator"),
}


@pytest.mark.parametrize(("code", "scene", "controller"), [(code, *each) for code, each in NEEDS.items()], ids=NEEDS)
def test_no_repair_begins_while_the_controller_that_finishes_it_is_down(code, scene, controller):
    assert only(scene, repair=code, checks=code).outcome == "planned"
    finding = only(scene, down(controller), repair=code, checks=code)
    assert finding.changes == []
    assert f"olm/{controller} is down" in finding.advice


@pytest.mark.parametrize("controller", ["olm-operator", "catalog-operator"])
def test_no_rollback_begins_while_olm_is_down(controller):
    assert rollback_of([*u.never_ready(), down(controller)]).steps.changes == ()


def test_a_repair_that_is_whole_by_itself_does_not_wait_for_olm():
    found = findings(scenes.three_faults(), down("olm-operator"), down("catalog-operator"), skip_checks="olm-stalled")
    assert [each.outcome for each in found] == ["planned"] * 3


def test_a_message_alone_does_not_name_the_crd_to_rewrite():
    theirs = u.crd(versions=("v1alpha1", "v1"), stored=("v1alpha1", "v1"))
    scene = [*u.failed(f'admission webhook "x" denied the request: {u.DATA_LOSS}'), theirs]
    assert [each for each in changes(scene, repair="crd-stored-version") if each.kind != "InstallPlan"] == []


def with_role(scene, name, spec_hash):
    steps = [*u.first_plan()["status"]["plan"], u.step("Role", name, csv=u.OLD)]
    deployment = workload()
    deployment["metadata"]["labels"] |= o.present(**{"olm.deployment-spec-hash": spec_hash})
    role = o.make(f"{u.RBAC}/v1", "Role", name, o.NS, {"rules": []})
    return [*edited(scene, "InstallPlan", "install-1", {"status": {"plan": steps}}), deployment, role]


SHORT, LONG = "7c9d5b8f64", "6J9EILHm3d1nw2MM2eLmQKY3vfxmBSbweXqvlm"


@pytest.mark.parametrize(
    ("role", "spec_hash", "outcome"),
    [
        (f"{u.OLD}-alpha-{SHORT}", LONG, "reported"),
        (f"{u.OLD}-alpha-{SHORT}", None, "reported"),
        (f"{u.OLD}-alpha-{SHORT}", "5f6b7d94c8", "planned"),
        (f"{u.OLD}-alpha-{LONG}", LONG, "planned"),
        (f"metrics-{SHORT}", LONG, "planned"),
    ],
)
def test_a_plan_with_old_role_names_is_run_again_only_by_an_olm_that_is_as_old(role, spec_hash, outcome):
    scene = with_role(u.requirement_deleted(), role, spec_hash)
    assert only(scene, repair="requirement-deleted", checks="requirement-deleted").outcome == outcome


@pytest.mark.parametrize("state", [{}, {"holder": "", "duration": 1, "renewed": o.ago(days=40)}])
@pytest.mark.parametrize(
    ("ns", "has_operator", "count"),
    [("openshift-console", False, 0), ("openshift-operators", False, 1), ("openshift-logging", True, 1)],
)
def test_a_dead_lock_of_openshifts_own_is_no_finding(state, ns, has_operator, count):
    operator = o.installed(ns=ns) if has_operator else []
    assert len(findings(o.annotated_lock(ns=ns, **state), operator, checks="lock-*")) == count


LOST = [*o.ground(), *o.installed(bound=False)]


def test_no_upgrade_is_promised_from_a_version_that_the_channel_lacks():
    def upgrades(*versions):
        entries = [{"name": f"alpha.v{each}", "version": each} for each in versions]
        return only(LOST, package_manifest(channel(version="3.0.0") | {"entries": entries})).upgrades

    assert upgrades("3.0.0") is None
    assert [each.to for each in upgrades("3.0.0", "1.0.0")] == ["alpha.v3.0.0"]


def test_it_does_not_say_that_upgrades_go_ahead_where_approval_is_manual():
    finding = only(edited(LOST, "Subscription", "alpha", with_spec(LOST[3], installPlanApproval="Manual")))
    assert finding.approval == "Manual"
    assert finding.advice.endswith("Upgrades in the namespace still wait for approval.")


def test_a_holder_whose_clock_is_a_little_ahead_is_not_silent():
    assert findings(o.lease(renewed=o.ago(seconds=-2), written=o.OLD)) == []


def test_a_plan_that_holds_a_secrets_data_is_not_repeated_in_a_change():
    secret = u.step("BundleSecret", "key", csv=u.OLD)
    secret["resource"]["manifest"] = '{"kind": "Secret", "data": {"key": "c2VjcmV0"}}'
    steps = {"status": {"plan": [*u.first_plan()["status"]["plan"], secret]}}
    assert only(edited(u.requirement_deleted(), "InstallPlan", "install-1", steps)).changes == []
