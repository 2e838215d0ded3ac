"""What the annotation approve-up-to approves, and what it refuses."""

import json

import pytest

from repair import Snapshot
from tests.support import approvals as a
from tests.support import objects as o
from tests.support import pods
from tests.support import upgrades as u
from tests.support.acceptance import scan_of, written
from tests.support.operators import with_spec, with_status, workload
from tests.support.planning import findings, only, report
from tests.support.upgrades import edited

ON = {"repair": "approve-up-to", "checks": "approve-up-to"}
SUB, PLAN = ("Subscription", "alpha"), ("InstallPlan", "install-2")


def approved(*objects):
    return [(change.name, change.after) for each in findings(*objects, **ON) for change in each.changes]


def one(name="install-2"):
    return [(name, {"spec": {"approved": True}})]


@pytest.mark.parametrize("pin", ["2.0.0", "v2.0.0", " 2.0.0\n", "2.5.0", "10.0.0", "2.0.x", "2.x", "3.x", "latest"])
def test_a_plan_up_to_the_version_is_approved(pin):
    assert approved(a.waiting(pin)) == one()


def test_nothing_is_approved_without_the_annotation_or_by_default():
    assert findings(a.waiting(), **ON) == []
    assert only(a.waiting("2.0.0")).reason == "not-enabled"


@pytest.mark.parametrize("pin", ["1.0.0", "0.5.0", "1.0.x", "1.x", "0.x"])
def test_an_operator_that_has_reached_its_pin_has_no_finding(pin):
    assert findings(a.waiting(pin), **ON) == []


def test_the_pin_does_not_change_the_operators_state():
    assert [each.state for each in report(a.waiting("1.5.0")).operators] == ["awaiting-approval"]


def delayed(scene, by, name="alpha"):
    return edited(scene, "Subscription", name, {"metadata": {"annotations": {"olm-repair/approve-after": by}}})


REFUSED = {
    "alpha.v2.0.0 (2.0.0), which is not on the way to 1.5.0": a.waiting("1.5.0"),
    "not on the way to 2.0.0-rc.1": a.waiting("2.0.0-rc.1"),
    "not on the way to 2.0.0+other": a.waiting("2.0.0+other"),
    "not on the way to 1.5.x": a.waiting("1.5.x"),
    "'2.*', which is not a version": a.waiting("2.*"),
    "'3 days', which is not a duration": delayed(a.waiting("2.0.0"), "3 days"),
    "approve-up-to is '', which is not": delayed(a.waiting(), "3d"),
    "moves beta, whose annotation": delayed(a.with_beta("2.0.0", "2.0.0"), "-1d", "beta"),
    "'2.0', which is not a version": a.waiting("2.0"),
    "'', which is not a version": a.waiting(""),
    "the plan would fail": a.waiting("2.0.0", installModes=[]),
    "it is not known whether": edited(a.waiting("2.0.0"), *PLAN, {"status": {"plan": None}}),
    "also installs beta.v2.0.0": a.with_beta("2.0.0"),
    "raise the pin of beta from 1.0.0 to 2.0.0, or give alpha a namespace of its own": a.with_beta(
        "2.0.0", beta_pin="1.0.0"
    ),
    "its approval is Automatic": edited(a.waiting("2.0.0"), *SUB, {"spec": {"installPlanApproval": "Automatic"}}),
    "is not healthy": edited(a.waiting("2.0.0"), "Deployment", "alpha", workload(ready=0)),
}


@pytest.mark.parametrize(("words", "scene"), REFUSED.items(), ids=REFUSED)
def test_it_is_a_finding_that_approves_nothing_and_says(words, scene):
    [finding] = [each for each in findings(scene, **ON) if each.name == "alpha"]
    assert finding.changes == []
    assert words in f"{finding.summary} {finding.advice}"


def test_a_plan_for_two_pinned_operators_is_approved_once():
    assert approved(a.with_beta("2.0.0", beta_pin="2.0.0")) == one()


def with_a_new_operator(*more):
    plan = a.waiting_plan("install-2", a.release("2.0.0", replaces="1.0.0"), a.release("1.0.0", "beta"), more=more)
    return [*a.waiting("2.0.0")[:-1], plan]


def test_a_new_dependency_is_approved_with_it_and_shown():
    step = u.step("Subscription", "beta", "Unknown", "beta.v1.0.0", *o.OLM.split("/"))
    step["resource"]["manifest"] = json.dumps(o.subscription("beta"))
    finding = only(with_a_new_operator(step), **ON)
    assert finding.outcome == "planned"
    assert "It also installs the new dependency beta.v1.0.0" in finding.evidence


def test_an_operator_that_was_removed_is_no_dependency():
    assert "also installs beta.v1.0.0" in only(with_a_new_operator(), **ON).advice


def test_a_first_install_is_approved():
    plan = a.waiting_plan("install-2", a.release("2.0.0"))
    assert approved(o.ground(), a.manual(installed=None, pin="2.0.0"), plan) == one()


@pytest.mark.parametrize("generation", [1, 3])
def test_of_two_plans_for_one_csv_it_approves_the_one_that_is_referred_to(generation):
    stale = a.waiting_plan("stale", a.release("2.0.0", replaces="1.0.0"), generation=generation)
    assert approved(a.waiting("2.0.0"), stale) == one()


def test_a_plan_that_nothing_refers_to_is_not_approved():
    assert approved(edited(a.waiting("2.0.0"), *SUB, {"status": {"installPlanRef": {"name": "gone"}}})) == []


@pytest.mark.parametrize("generation", [1, 3])
@pytest.mark.parametrize("package", ["alpha", "beta"])
def test_nothing_is_approved_while_another_plan_installs_its_csv_or_a_neighbours(package, generation):
    other = a.waiting_plan("other", a.release("2.0.0", package, "1.0.0"), generation=generation)
    neighbour = [a.manual("beta", plan="other"), *a.runs("beta")] if package == "beta" else []
    running = with_status(with_spec(other, approved=True), phase="Installing")
    assert approved(a.waiting("2.0.0"), neighbour, running) == []


@pytest.mark.parametrize("target", [SUB, PLAN, (a.CSV, "alpha.v1.0.0"), ("Subscription", "beta")])
def test_an_opt_out_on_anything_that_the_plan_moves_holds(target):
    scene = edited(a.with_beta("2.0.0", "2.0.0"), *target, {"metadata": {"annotations": o.IGNORE}})
    assert only(scene, **ON).reason == "opted-out"


def test_hold_upgrades_holds_it():
    assert only(a.waiting("2.0.0"), hold_upgrades=True, **ON).reason == "would-upgrade"


@pytest.mark.parametrize(("code", "pin"), [("resolution-failed", None), ("approve-up-to", "1.0.0")])
def test_a_stall_after_an_upgrade_is_ended_by_a_write_to_the_status_alone(code, pin):
    [change] = only(a.stalled(pin), repair=code, checks=code).changes
    assert change.subresource == "status"
    assert change.after == {"status": {"lastUpdated": o.ago(days=2, seconds=1)}}


def test_a_stall_is_not_healthy_though_a_bundle_was_unpacked_a_moment_ago():
    conditions = [a.stale_failure(), o.condition("BundleUnpacking")]
    scene = edited(a.stalled(), *SUB, {"status": {"conditions": conditions}})
    job = o.job(failed=False, created=o.ago(seconds=40))
    finished = with_status(job, conditions=[o.condition("Complete")])
    assert [each.state for each in report(scene, finished).operators] == ["stuck"]
    assert findings(scene, with_status(job, active=1)) == []


def test_a_failure_that_names_a_csv_which_exists_has_no_repair():
    scene = [*a.stalled(), o.csv("alpha.v0.9.0", package="other")]
    assert only(scene, repair="resolution-failed", checks="resolution-failed").changes == []


def with_two_plans(beta_was, pins=("2.0.0", "3.0.0")):
    """OLM made a second plan for beta 2.1.0, and left alpha's reference on the first."""
    alpha, older = a.release("2.0.0", replaces="1.0.0"), [a.release(beta_was, "beta", "1.0.0")] if beta_was else []
    return [
        *a.waiting(pins[0])[:-1],
        a.manual("beta", offered="2.1.0", plan="install-3", pin=pins[1]),
        *a.runs("beta"),
        a.waiting_plan("install-2", alpha, *older),
        a.waiting_plan("install-3", alpha, a.release("2.1.0", "beta", "1.0.0"), generation=3),
    ]


def test_a_plan_with_a_neighbours_version_that_is_no_longer_offered_is_passed_over():
    assert approved(with_two_plans("2.0.0")) == one("install-3")
    assert approved(with_two_plans("2.0.0", ("2.0.0", "2.0.0"))) == []
    assert "OLM no longer offers" in findings(with_two_plans("2.0.0")[:-1], **ON)[0].advice


def test_a_run_makes_one_hop_in_a_namespace():
    assert approved(with_two_plans(None)) == one()


def test_a_version_that_was_rolled_back_is_not_approved_again():
    assert "as by a rollback" in only(a.waiting("2.0.0"), o.install_plan("bad", ["alpha.v2.0.0"]), **ON).advice


@pytest.mark.parametrize("name", ["alpha", "beta"])
def test_nothing_is_approved_while_an_operator_that_the_plan_moves_crashes(name):
    crashing = pods.pod(pods.container(restarts=7, last=pods.run(361, 316), up=1), age=970, name=f"{name}-7d9f8c6b5-a")
    crashing["metadata"]["labels"] = {"app": name}
    assert all(
        f"{name} is not healthy" in each.advice for each in findings(a.with_beta("2.0.0", "2.0.0"), crashing, **ON)
    )
    assert approved(a.with_beta("2.0.0", "2.0.0"), crashing) == []


def test_an_operator_that_has_just_restarted_is_progressing_though_its_next_plan_waits():
    result = report(a.waiting("2.0.0"), pods.pod(pods.container(restarts=1, last=pods.run(40, 5), up=4), age=41))
    assert [each.state for each in result.operators] == ["progressing"]
    assert result.findings == []


def test_an_old_failure_that_olm_will_not_clear_does_not_keep_a_plan_waiting():
    scene = edited(a.waiting("2.0.0"), *SUB, {"status": {"conditions": [a.stale_failure()]}})
    assert [each.name for each in only(scene, repair="approve-up-to").changes] == ["install-2"]


def test_a_stall_is_left_alone_where_ending_it_would_go_past_the_pin():
    assert approved(edited(a.stalled("1.0.0"), *SUB, {"spec": {"installPlanApproval": "Automatic"}})) == []


def test_a_plan_whose_bundle_is_still_being_unpacked_is_not_refused():
    lookup = {"identifier": "alpha.v2.0.0", "conditions": [o.condition("BundleLookupPending", since=o.ago(seconds=5))]}
    assert (
        findings(edited(a.waiting("2.0.0"), *PLAN, {"status": {"plan": None, "bundleLookups": [lookup]}}), **ON) == []
    )


@pytest.mark.parametrize(
    ("status", "sign", "said"),
    [
        ({"phase": "RequiresApproval"}, "NONE", "has not begun"),
        ({"phase": "Installing"}, "WORKING", "is running the plan"),
        ({"phase": "Installing", "message": "retrying execution due to error: no API"}, "WORKING", "says: no API"),
        ({"phase": "Failed", "message": "no API"}, "REJECTED", "OLM ran the plan, and says: no API"),
        ({"phase": "Complete"}, "ACCEPTED", "is Complete"),
    ],
)
def test_after_an_approval_the_report_tells_what_olm_says_of_the_plan(status, sign, said):
    scene = a.waiting("2.0.0")
    [case] = scan_of(scene, **ON).everything().cases
    after = edited(written(scene, case.steps), *PLAN, {"status": status})
    reaction = case.steps.acceptance(Snapshot.from_objects(after, now=o.NOW))
    assert reaction.sign.name == sign
    assert said in reaction.note


def test_an_approval_names_both_versions():
    assert "upgrade alpha from 1.0.0 to 2.0.0" in only(a.waiting("latest"), **ON).advice


@pytest.mark.parametrize("name", ["alpha", "beta"])
@pytest.mark.parametrize(("hours", "outcome"), [(71, "waiting"), (73, "planned")])
def test_a_plan_waits_as_long_as_any_of_its_operators_asks(name, hours, outcome):
    scene = edited(a.with_beta("2.x", "2.x"), *PLAN, {"metadata": {"creationTimestamp": o.ago(hours=hours)}})
    assert only(delayed(scene, "3d", name), min_age="0s", **ON).outcome == outcome


def test_a_blocker_is_reported_while_the_delay_still_runs():
    finding = only(delayed(a.waiting("2.x", installModes=[]), "30d"), **ON)
    assert (finding.outcome, finding.reason) == ("reported", "no-safe-repair")


def test_a_first_install_past_the_pin_asks_for_a_starting_csv():
    plan = a.waiting_plan("install-2", a.release("2.0.0", replaces="1.0.0"))
    assert "spec.startingCSV" in only(o.ground(), a.manual(installed=None, pin="1.x"), plan, **ON).advice


def test_while_the_repair_is_off_no_preflight_runs_for_it(monkeypatch):
    monkeypatch.delattr("repair.repairs.approval.judge")
    result = report(a.waiting("2.0.0"))
    assert ([each.reason for each in result.findings], result.errors) == (["not-enabled"], [])


@pytest.mark.parametrize(
    ("repairs", "code"),
    [
        ("approve-up-to,resolution-failed", "approve-up-to"),
        ("approve-up-to", "approve-up-to"),
        ("resolution-failed", "resolution-failed"),
    ],
)
def test_a_stall_is_one_finding_with_one_touch_for_its_namespace(repairs, code):
    beta = a.manual("beta", offered=None, plan="install-1", pin="1.x", conditions=[a.stale_failure()])
    finding = only(a.stalled("1.x"), beta, a.runs("beta"), repair=repairs)
    assert (finding.code, finding.outcome, len(finding.changes)) == (code, "planned", 1)


def gaining(pin, verbs=("escalate",)):
    rule = {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["clusterroles"], "verbs": list(verbs)}
    install = a.release("2.0.0")["spec"]["install"]
    permissions = [{"serviceAccountName": "alpha", "rules": [rule]}]
    return a.waiting(pin, install=install | {"spec": install["spec"] | {"clusterPermissions": permissions}})


@pytest.mark.parametrize("pin", ["2.0.x", "2.x", "latest"])
def test_under_a_range_the_rights_of_an_administrator_have_to_be_accepted(pin):
    assert approved(gaining(pin)) == []
    assert "--accept admin-rights-gained@2.0.0" in only(gaining(pin), **ON).advice
    assert only(gaining(pin), accept="admin-rights-gained@2.0.0", **ON).outcome == "planned"


def test_other_rights_and_an_exact_pin_need_no_acceptance():
    assert approved(gaining("latest", ["list"])) == approved(gaining("2.0.0")) == one()
