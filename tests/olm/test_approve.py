"""Upgrades to a named version, and the stall after an upgrade whose pod was slow to start."""

from tests.olm.harness.bundles import releases
from tests.olm.harness.waiting import consistently, eventually


def first_plan_waits(team, *bundles):
    team.publish(*bundles)
    team.subscribe("alpha", installPlanApproval="Manual", startingCSV=bundles[0].name)
    team.wait_for_plan("RequiresApproval", bundles[0])


def test_approve_installs_and_upgrades_to_the_version_and_no_further(cluster, team):
    first, second, third = releases("alpha", 3, packed=True)
    first_plan_waits(team, first, second, third)

    cluster.olm_repair("approve", "alpha", "-n", team.name, "--to", second.version, "--yes", "--timeout=100s")

    assert team.phase(second) == "Succeeded"
    team.wait_for_plan("RequiresApproval", third)


def test_the_annotation_takes_an_operator_through_two_hops(cluster, team):
    bundles = releases("alpha", 4, packed=True)
    first_plan_waits(team, *bundles)
    team.approve(bundles[0])
    team.patch("Subscription", "alpha", metadata={"annotations": {"olm-repair/approve-up-to": bundles[2].version}})

    def after_a_run_there_is_a_plan_for(bundle):
        cluster.olm_repair("--repair=approve-up-to", "--checks=approve-up-to")
        return team.plans("RequiresApproval", bundle)

    eventually(lambda: after_a_run_there_is_a_plan_for(bundles[3]), "the plan past the pin waits", interval=2)

    assert team.phase(bundles[2]) == "Succeeded"
    assert cluster.olm_repair("--repair=approve-up-to").findings == []


def test_the_stall_after_a_slow_upgrade_is_ended_without_a_change_that_git_would_see(cluster, team):
    first, slow, third = releases("alpha", 3, packed=True)
    team.install(first)
    team.publish(first, slow.never_ready(), third)
    team.wait_for_condition("alpha", "ResolutionFailed")
    cluster.catalog_operator.wait_until_idle()
    cluster.kubelet.report(team.get("Deployment", "alpha"), ready=True)
    team.wait_until_gone(first)
    consistently(lambda: not team.plans(bundle=third), "OLM makes no next plan")
    before = team.get("Subscription", "alpha")["metadata"]

    cluster.olm_repair("--repair=resolution-failed").assert_repaired("resolution-failed")

    team.wait_for_phase(third, "Succeeded")
    after = team.get("Subscription", "alpha")["metadata"]
    assert (after["generation"], after.get("annotations")) == (before["generation"], before.get("annotations"))


def test_a_plan_that_preflight_says_would_fail_is_not_approved_and_olm_does_fail_it(cluster, team):
    old, new = releases("alpha", 2, packed=True)
    for bundle, limit in ((old, {}), (new, {"maximum": 2})):
        spec = {"type": "object", "properties": {"size": {"type": "integer"} | limit}}
        bundle.crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = {"spec": spec}
    first_plan_waits(team, old, new)
    team.approve(old)
    team.wait_until_installed(old)
    team.create_custom_object("Alpha", "one", {"size": 3})
    team.wait_for_plan("RequiresApproval", new)
    team.settle()

    [plan] = cluster.olm_repair("preflight").report["plans"]
    refused = cluster.olm_repair("approve", "alpha", "-n", team.name, "--to", new.version, "--yes", status=1)

    assert (plan["verdict"], [each["code"] for each in plan["blockers"]]) == ("fails", ["objects-do-not-fit"])
    assert refused.outcomes == [("approve", "reported")]
    team.approve(new)
    assert "spec.size" in str(team.wait_for_plan("Failed", new)["status"]["conditions"])
