"""How a Subscription's repair is judged by what OLM writes next."""

import pytest

from tests.support import objects as o
from tests.support.acceptance import sign, steps_of, written
from tests.support.upgrades import edited

V1, V2 = "alpha.v1.0.0", "alpha.v2.0.0"
SUB = ("Subscription", "alpha")
FAILING = [o.condition("ResolutionFailed", "constraints not satisfiable")]
LOST = dict.fromkeys(["installedCSV", "currentCSV", "state", "installPlanRef", "installplan"])
NEXT = {"installPlanRef": {"name": "next"}}
UNBOUND = ("subscription-unbound", o.installed(bound=False, conditions=FAILING))
SILENT = ("subscription-unbound", o.installed(bound=False))
UPGRADE_LOST = ("subscription-plan-lost", o.installed(current=V2, plan="gone"))
ORIGIN_LOST = ("subscription-plan-lost", o.installed(plan=None, generated_by="gone"))
NO_PLAN_LEFT = ("subscription-plan-lost", o.installed(plan=None, generated_by="gone")[:2])
CSV_MISSING = ("subscription-csv-missing", [o.subscription(installed=V1, plan="gone")])


def sign_after(repair, status, *more):
    steps = steps_of(*repair)
    return sign(steps, [*edited(written(repair[1], steps), *SUB, {"status": status}), *more])


ANSWERS = {
    "it clears the failure": (UNBOUND, {"conditions": []}, "ACCEPTED"),
    "it is down": (UNBOUND, {}, "NONE"),
    "it still fails, for another reason": (UNBOUND, {"lastUpdated": o.ago(seconds=0)}, "NONE"),
    "it puts the lost status back": (UNBOUND, LOST, "UNDONE"),
    "it clears the failure as it puts the lost status back": (UNBOUND, LOST | {"conditions": []}, "UNDONE"),
    "it drops only installedCSV": (UNBOUND, {"installedCSV": None}, "UNDONE"),
    "it changes only the state": (UNBOUND, {"state": "UpgradePending"}, "NONE"),
    "it plans an upgrade": (UNBOUND, NEXT | {"currentCSV": V2}, "ACCEPTED"),
    "it has upgraded already": (UNBOUND, {"installedCSV": V2, "currentCSV": V2}, "ACCEPTED"),
    "nothing had failed, and it is down": (SILENT, {}, "NONE"),
    "nothing had failed, and it writes the status": (SILENT, {"lastUpdated": o.ago(seconds=0)}, "STANDS"),
    "it waits on the lost plan again": (UPGRADE_LOST, {"currentCSV": V2, "installPlanRef": {"name": "gone"}}, "UNDONE"),
    "it plans the lost upgrade again": (UPGRADE_LOST, NEXT | {"currentCSV": V2}, "ACCEPTED"),
    "it keeps the plan reference, and is silent": (ORIGIN_LOST, {}, "NONE"),
    "it changes the plan reference, and not the CSV": (ORIGIN_LOST, {"installPlanRef": {"uid": "other"}}, "NONE"),
    "only the annotation was removed, and it is silent": (NO_PLAN_LEFT, {}, "NONE"),
    "only the annotation was removed, and it plans": (NO_PLAN_LEFT, NEXT, "ACCEPTED"),
    "it has not installed the CSV again yet": (CSV_MISSING, {}, "NONE"),
    "it has installed the same CSV again": (CSV_MISSING, NEXT | {"installedCSV": V1, "currentCSV": V1}, "ACCEPTED"),
    "it records the missing CSV again": (CSV_MISSING, {"installedCSV": V1, "currentCSV": V1}, "UNDONE"),
}


@pytest.mark.parametrize(("repair", "status", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_the_sign_that_olm_gives_when(repair, status, expected):
    assert sign_after(repair, status) == expected


@pytest.mark.parametrize(
    ("phase", "approved", "expected"),
    [("Installing", True, "WORKING"), ("RequiresApproval", False, "UNDONE"), ("Failed", True, "UNDONE")],
)
def test_a_binding_that_is_lost_again_is_not_made_again_while_the_plan_that_it_led_to_runs(phase, approved, expected):
    plan = o.install_plan("next", [V2], phase=phase, generation=2)
    plan["spec"]["approved"] = approved
    assert sign_after(UNBOUND, LOST | NEXT, plan) == expected
    assert sign_after(UNBOUND, LOST | NEXT) == "UNDONE"


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"currentCSV": V2, "state": "UpgradePending"}, "WORKING"),
        ({"currentCSV": V2, "state": "AtLatestKnown", "installedCSV": V2}, "ACCEPTED"),
        # OLM records the installed CSV only when the state changes.
        ({"currentCSV": V2, "state": "AtLatestKnown"}, "UNDONE"),
        # The plan was a neighbour's.
        ({"state": "UpgradePending"}, "UNDONE"),
    ],
)
def test_after_that_plan_olm_is_given_time_to_record_the_csv_that_it_installed(status, expected):
    assert sign_after(UNBOUND, LOST | NEXT | status, o.install_plan("next", [V2], generation=2)) == expected


@pytest.mark.parametrize("edit", [None, {"metadata": {"uid": "another"}, "status": {"conditions": []}}])
def test_a_subscription_that_is_deleted_or_made_again_is_no_sign_from_olm(edit):
    steps = steps_of(*UNBOUND)
    assert sign(steps, edited(written(UNBOUND[1], steps), *SUB, edit)) == "STANDS"
