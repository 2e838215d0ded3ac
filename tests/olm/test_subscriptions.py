"""Subscriptions that have lost their CSV or their plan."""

import pytest

from tests.olm.harness.bundles import Bundle, releases
from tests.olm.harness.tenant import BINDING, CSV, UNBOUND
from tests.olm.harness.waiting import consistently, eventually

ALPHA, BETA = releases("alpha"), releases("beta")


def test_a_lost_status_is_bound_again_and_the_whole_namespace_upgrades(cluster, team):
    team.install(ALPHA[0], BETA[0])
    team.overwrite_status("alpha", **UNBOUND)
    team.publish(*ALPHA[:2], *BETA[:2])
    team.wait_until_resolution_fails()
    team.stays_without(BETA[1])

    cluster.olm_repair().assert_repaired("subscription-unbound")

    team.wait_until_installed(ALPHA[1], BETA[1])


def test_a_binding_is_not_confirmed_while_olm_is_down_and_olm_takes_it_later(cluster, team):
    team.install(ALPHA[0])
    team.overwrite_status("alpha", **UNBOUND)
    team.wait_until_resolution_fails()

    with cluster.stopped(cluster.catalog_operator):
        cluster.olm_repair("--checks=subscription-unbound").assert_repaired("subscription-unbound", confirmed=False)

    team.publish(*ALPHA[:2])
    team.wait_until_installed(ALPHA[1])


def test_a_subscription_that_missed_an_upgrade_to_a_renamed_csv_catches_up(cluster, team):
    second = Bundle("alpha", "2.0.0", "alpha-next.v2.0.0", replaces=ALPHA[0].name, owns="Alpha")
    third = Bundle("alpha", "3.0.0", "alpha-next.v3.0.0", replaces=second.name, owns="Alpha")
    team.install(ALPHA[0])
    before = team.status("alpha")
    team.publish(ALPHA[0], second)
    team.wait_for_phase(second, "Succeeded")
    team.wait_until_gone(ALPHA[0])
    team.overwrite_status("alpha", **{field: before[field] for field in BINDING})
    team.publish(ALPHA[0], second, third)
    team.stays_without(third)

    cluster.olm_repair().assert_repaired("subscription-unbound")

    team.wait_until_installed(third)


def test_a_subscription_that_was_created_again_is_bound_without_a_plan(cluster, team):
    team.install(ALPHA[0], BETA[0])
    with cluster.stopped(cluster.catalog_operator):
        for plan in team.plans(bundle=ALPHA[0]):
            team.delete("InstallPlan", plan["metadata"]["name"])
        team.delete("Subscription", "alpha")
        team.subscribe("alpha")
    team.wait_until_resolution_fails()
    team.publish(*ALPHA[:2], *BETA[:2])
    team.stays_without(BETA[1])

    cluster.olm_repair().assert_repaired("subscription-unbound")

    team.wait_until_installed(ALPHA[1], BETA[1])


@pytest.mark.parametrize(
    ("status", "code"),
    [
        ({}, "subscription-unbound"),
        (
            {"installedCSV": BETA[0].name, "currentCSV": BETA[0].name, "state": "AtLatestKnown"},
            "subscription-plan-lost",
        ),
    ],
    ids=["unbound", "bound"],
)
def test_a_generated_subscription_whose_plan_is_gone_stops_holding_up_its_namespace(cluster, team, status, code):
    needy = releases("alpha", needs="Beta")
    team.publish(needy[0], BETA[0])
    team.subscribe("alpha")
    team.wait_until_installed(needy[0], BETA[0])
    team.settle()
    (generated,) = (each["metadata"]["name"] for each in team.list("Subscription") if each["spec"]["name"] == "beta")
    with cluster.stopped(cluster.catalog_operator):
        for plan in team.plans():
            team.delete("InstallPlan", plan["metadata"]["name"])
        cluster.api.set_status("Subscription", team.name, generated, **UNBOUND | status)
    team.publish(*needy[:2], *BETA[:2])
    team.stays_without(needy[1])

    cluster.olm_repair().assert_repaired(code)

    team.wait_until_installed(needy[1], BETA[1])


def test_an_upgrade_that_a_person_deleted_is_not_brought_back(cluster, team):
    good, bad = releases("alpha", 2)
    bad.spec["nativeAPIs"] = [{"group": "absent.example.test", "version": "v1", "kind": "Absent"}]
    team.install(good)
    team.publish(good, bad)
    team.wait_for_phase(bad, "Pending")
    team.wait_for_phase(good, "Replacing")
    team.wait_for_plan("Complete", bad)
    eventually(lambda: team.status("alpha")["installedCSV"] == bad.name, "the Subscription names the new CSV")
    # OLM may still run the plan once more from its cache, and that would create the CSV again.
    cluster.catalog_operator.wait_until_idle()
    team.delete(CSV, bad.name)
    team.wait_until_gone(bad)

    cluster.olm_repair().assert_only_reported("subscription-ambiguous")

    consistently(lambda: not team.get(CSV, bad.name), "the deleted CSV is gone")


def offer_an_upgrade_for_approval(team):
    team.publish(ALPHA[0])
    team.subscribe("alpha", installPlanApproval="Manual")
    team.approve(ALPHA[0])
    team.wait_until_installed(ALPHA[0])
    team.publish(*ALPHA[:2])
    plan = team.wait_for_plan("RequiresApproval", ALPHA[1])
    team.wait_for_condition("alpha", "InstallPlanPending")
    team.settle()
    return plan


def test_an_upgrade_that_waits_for_approval_is_left_alone(cluster, team):
    offer_an_upgrade_for_approval(team)

    run = cluster.olm_repair()

    assert (run.findings, run.writes) == ([], [])
    assert run.states(team.name) == {"alpha": "awaiting-approval"}
    team.approve(ALPHA[1])
    team.wait_until_installed(ALPHA[1])


def test_an_upgrade_whose_plan_is_gone_is_offered_again(cluster, team):
    plan = offer_an_upgrade_for_approval(team)
    with cluster.stopped(cluster.catalog_operator):
        team.delete("InstallPlan", plan["metadata"]["name"])
        conditions = [each for each in team.status("alpha")["conditions"] if each["type"] != "InstallPlanPending"]
        cluster.api.set_status("Subscription", team.name, "alpha", conditions=conditions)
    consistently(lambda: not team.plans("RequiresApproval"), "OLM makes no new plan", seconds=8)

    cluster.olm_repair().assert_repaired("subscription-plan-lost")

    team.approve(ALPHA[1])
    team.wait_until_installed(ALPHA[1])


def test_an_upgrade_that_is_under_way_is_left_alone(cluster, team):
    team.install(ALPHA[0], BETA[0])
    with cluster.stopped(cluster.olm_operator):
        team.publish(*ALPHA[:2], BETA[0])
        team.wait_for_plan("Complete", ALPHA[1])

        assert cluster.olm_repair().writes == []

    team.wait_until_installed(ALPHA[1])


def test_a_deleted_csv_is_installed_again(cluster, team):
    team.install(ALPHA[0], BETA[0])
    team.delete(CSV, ALPHA[0].name)
    team.wait_until_gone(ALPHA[0])
    team.stays_without(ALPHA[0])

    cluster.olm_repair("--repair=subscription-csv-missing").assert_repaired("subscription-csv-missing")

    team.wait_until_installed(ALPHA[0])


def test_a_subscription_to_an_operator_that_already_watches_its_namespace_is_not_cleared(cluster, team):
    (bundle,) = releases("alpha", 1)
    cluster.tenant("operators", targets=[]).install(bundle)
    eventually(lambda: team.get(CSV, bundle.name), "OLM has copied the CSV")
    team.install(bundle)
    team.wait_for_plan("Complete", bundle)

    run = cluster.olm_repair("-n", team.name, "--repair=subscription-csv-missing")

    run.assert_only_reported("subscription-csv-missing")
    assert f"operators/{bundle.name} already serves" in run.findings[0]["summary"]
