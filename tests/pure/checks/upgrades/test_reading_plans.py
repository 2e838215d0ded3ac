"""Plans are big, so they are read only for a Subscription that looks unsettled. And they may be unreadable."""

import pytest

from repair import Snapshot
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import NotLoaded, Query
from repair.olm.plans import unsettled_plan
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support.gaps import findings_with_gap
from tests.support.planning import only

ON = {"checks": "installplan-failed"}
LOOKS = {
    "is settled": ({}, [o.csv()], False),
    "has only a condition that lingers": ({"conditions": [o.condition("InstallPlanMissing")]}, [o.csv()], False),
    "refers to no plan": ({"plan": None}, [], False),
    "is upgrading": ({"state": "UpgradePending"}, [o.csv()], True),
    "has a failing condition": ({"conditions": [o.condition("InstallPlanFailed")]}, [o.csv()], True),
    "has a CSV that is Pending": ({}, [o.csv(phase="Pending")], True),
    "has no CSV": ({}, [], True),
}


@pytest.mark.parametrize(("fields", "csvs", "expected"), LOOKS.values(), ids=LOOKS)
def test_whether_plans_are_read_for_a_subscription_that(fields, csvs, expected):
    snapshot, read = Snapshot(o.NOW), []
    snapshot.learn(Query(CSV), map(CSV, csvs))
    try:
        unsettled_plan(Subscription(o.installed(**fields)[0]), snapshot)
    except NotLoaded as lack:
        read.append(lack.args[0].view)
    assert read == [InstallPlan] * expected


def test_a_failed_plan_that_is_at_hand_is_found_though_its_subscription_looks_settled():
    assert only(o.installed()[:2], o.install_plan("install-alpha", phase="Failed"), **ON).kind == "InstallPlan"


def test_without_the_plan_the_subscriptions_condition_gives_the_cause():
    scene = u.edited(u.api_came_later(), "InstallPlan", "install-2", None)
    [finding] = findings_with_gap(scene, InstallPlan, o.NS, sampled=True, **ON)
    assert (finding.kind, finding.reason, u.NO_MONITORS in finding.evidence[0]) == ("Subscription", "unknown", True)
