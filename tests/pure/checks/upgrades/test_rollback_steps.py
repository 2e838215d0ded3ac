"""What a rollback waits for between its steps, what it does between them, and when it has worked."""

import pytest

from repair import Snapshot
from repair.model.olm.csv import CSV
from repair.model.olm.subscription import Subscription
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.acceptance import rollback_of, sign, written
from tests.support.upgrades import NEW, OLD, edited

SCENE = u.never_ready()
SUB, OLD_CSV, NEW_CSV = ("Subscription", "alpha"), ("ClusterServiceVersion", OLD), ("ClusterServiceVersion", NEW)
MANUAL = {"spec": {"installPlanApproval": "Manual"}}
#: The new CSV is gone, the old one runs with all its rights, and the Subscription still records the new one.
OLD_RUNS = [*edited(edited(SCENE, *NEW_CSV, None), *OLD_CSV, {"status": {"phase": "Succeeded"}}), *u.rights().values()]


def seen(scene):
    return Snapshot.from_objects(scene, now=o.NOW)


def test_the_report_holds_the_values_from_before():
    scene = edited(SCENE, *SUB, {"spec": {"installPlanApproval": "Automatic"}})
    approval, _, old, *_ = rollback_of(edited(scene, *OLD_CSV, {"status": {"message": "replaced"}})).steps.changes
    assert approval.before == {"spec": {"installPlanApproval": "Automatic"}}
    assert old.before == {"status": {"phase": "Replacing", "reason": "BeingReplaced", "message": "replaced"}}


def test_the_new_csv_has_to_be_gone_before_the_old_one_is_installed_again():
    [gone] = rollback_of(SCENE).steps.changes[1].waits
    assert (gone.required, gone.is_over(seen(SCENE)), gone.is_over(seen(OLD_RUNS))) == (True, False, True)


@pytest.mark.parametrize(
    ("edit", "is_over"),
    [
        ({"status": {"reason": "RequirementsUnknown"}}, False),
        ({"status": {"reason": "RequirementsNotMet"}}, True),
        (None, True),
    ],
)
def test_olm_gets_its_time_to_say_what_the_old_csv_lacks(edit, is_over):
    [judged] = rollback_of(SCENE).steps.changes[2].waits
    assert (judged.required, judged.is_over(seen(edited(OLD_RUNS, *OLD_CSV, edit)))) == (False, is_over)


def test_it_stops_if_its_own_writes_have_been_taken_back():
    sub, old = (Subscription, "alpha"), (CSV, OLD)
    assert "back to Automatic" in rollback_of(SCENE, sub).summary
    assert "deleted or replaced" in rollback_of(edited(SCENE, *SUB, MANUAL), sub, old).summary
    assert rollback_of(edited(OLD_RUNS, *SUB, MANUAL), sub, old).steps.changes


def offering(approved):
    """The old version runs, and the plan of the new one has not created its CSV."""
    plan = o.install_plan("install-3", [NEW], phase="Installing" if approved else "RequiresApproval", generation=3)
    plan["spec"]["approved"] = approved
    status = o.subscription(installed=OLD, current=NEW, plan="install-3")["status"]
    return [*edited(OLD_RUNS, *SUB, MANUAL | {"status": status}), plan]


def test_the_subscription_is_bound_again_unless_the_bad_version_is_only_on_offer():
    assert rollback_of(offering(approved=False)) is None
    assert rollback_of(offering(approved=True)).steps.changes[-1].after["status"]["currentCSV"] == OLD
    plan_gone = offering(approved=False)[:-1]
    assert rollback_of(plan_gone).steps.changes[-1].after["status"]["currentCSV"] == OLD


WITHOUT_ITS_PLAN = edited(OLD_RUNS, "InstallPlan", "install-2", None)
BOUND = {"status": o.subscription(installed=OLD, plan="install-1")["status"]}
DELETED_BY_HAND = {
    "the old CSV is Replacing": edited(
        edited(WITHOUT_ITS_PLAN, *SUB, BOUND), *OLD_CSV, {"status": {"phase": "Replacing"}}
    ),
    "the status names it as installed": WITHOUT_ITS_PLAN,
    "the status names it as current": edited(WITHOUT_ITS_PLAN, *SUB, {"status": {"installedCSV": OLD}}),
    "its plan shows it": edited(OLD_RUNS, *SUB, BOUND),
}


@pytest.mark.parametrize("scene", DELETED_BY_HAND.values(), ids=DELETED_BY_HAND)
def test_one_trace_of_an_upgrade_that_a_person_deleted_is_enough(scene):
    assert rollback_of(scene).steps.changes[0].after == MANUAL


def test_an_upgrade_that_only_awaits_approval_is_not_rolled_back():
    scene = edited(offering(approved=False), "InstallPlan", "install-2", None)
    assert "there is no older one" in rollback_of(scene).summary


OFFERS_AGAIN = {"status": {"currentCSV": NEW, "installPlanRef": {"name": "install-3"}}}
ANSWERS = {
    "it runs, and OLM offers the bad version again": ({"status": {"phase": "Succeeded"}}, OFFERS_AGAIN, "ACCEPTED"),
    "it runs, but OLM has not resolved": ({"status": {"phase": "Succeeded"}}, {}, "NONE"),
    "it runs, but the binding was undone": (
        {"status": {"phase": "Succeeded"}},
        {"status": SCENE[3]["status"]},
        "UNDONE",
    ),
    "it installs, and the binding was undone": (
        {"status": {"phase": "Installing"}},
        {"status": SCENE[3]["status"]},
        "UNDONE",
    ),
    "it installs": ({"status": {"phase": "Installing", "reason": "InstallWaiting"}}, OFFERS_AGAIN, "WORKING"),
    "OLM has not looked at it": ({}, OFFERS_AGAIN, "NONE"),
    "it has failed": ({"status": {"phase": "Failed"}}, OFFERS_AGAIN, "REJECTED"),
    "it is being replaced again": ({"status": {"phase": "Replacing"}}, OFFERS_AGAIN, "REJECTED"),
    "it is gone": (None, OFFERS_AGAIN, "REJECTED"),
}


@pytest.mark.parametrize(("csv", "sub", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_the_sign_of_the_old_csv_when(csv, sub, expected):
    case = rollback_of(SCENE)
    assert sign(case.steps, edited(edited(written(SCENE, case.steps), *OLD_CSV, csv), *SUB, sub)) == expected


def both_bring(kind, scene):
    for plan, csv, steps in (("install-1", OLD, u.first_plan()["status"]["plan"]), ("install-2", NEW, [])):
        scene = edited(scene, "InstallPlan", plan, {"status": {"plan": [*steps, u.step(kind, "both", csv=csv)]}})
    return scene


@pytest.mark.parametrize("kind", ["ConfigMap", "Service", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"])
def test_an_object_that_the_new_bundle_replaced_is_made_again_though_the_old_csv_lacks_nothing(kind):
    [again] = [each for each in rollback_of(both_bring(kind, OLD_RUNS)).steps.changes if each.name == "install-1"]
    steps = again.after["status"]["plan"]
    assert [each["resource"]["name"] for each in steps if each["status"] == "Unknown"] == ["both"]
    assert "has replaced" in rollback_of(edited(both_bring(kind, SCENE), "ConfigMap", "bundle", None)).summary
