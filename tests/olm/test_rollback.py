"""Going back from a release that never gets ready."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

from tests.olm.harness.bundles import releases
from tests.olm.harness.cluster import wording
from tests.olm.harness.tenant import CSV
from tests.olm.harness.waiting import consistently, eventually

ROLLBACK = ("rollback", "alpha", "-n", "team-a", "--yes")


def upgrade(team, good, bad):
    team.publish(good, bad.never_ready())
    team.wait_for_phase(bad, "Installing")
    team.wait_for_plan("Complete", bad)


def test_a_release_that_never_gets_ready_is_rolled_back_and_a_fixed_one_follows(cluster, team):
    good, bad, fixed = (each.with_rights() for each in releases("alpha", 3, packed=True))
    fixed.replaces, fixed.skips = good.name, [bad.name]
    team.install(good)
    team.create_custom_object("Alpha", "one", {"size": 3})
    upgrade(team, good, bad)

    cluster.olm_repair(*ROLLBACK).assert_repaired("rollback")

    team.wait_for_phase(good, "Succeeded")
    waiting = team.wait_for_plan("RequiresApproval", bad)
    assert not team.get(CSV, bad.name)

    team.publish(good, bad, fixed)
    consistently(lambda: not team.plans(bundle=fixed), "OLM offers nothing while the plan for the bad version waits")
    team.delete("InstallPlan", waiting["metadata"]["name"])

    # OLM may have noticed by itself that the plan is gone.
    assert cluster.olm_repair().outcomes in ([], [("subscription-plan-lost", "repaired")])

    team.approve(fixed)
    team.wait_until_installed(fixed)
    assert cluster.api.admin.call("GET", f"{team.custom_objects('Alpha')}/one")["spec"] == {"size": 3}


def test_the_objects_that_both_bundles_bring_are_as_the_old_one_had_them(cluster, team):
    good, bad = (each.with_rights() for each in releases("alpha", 2, packed=True))
    for bundle, port, path in ((good, 8080, "/metrics"), (bad, 8443, "/other")):
        rules = [{"nonResourceURLs": [path], "verbs": ["get"]}]
        bundle.extras += [
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"of": bundle.name}},
            {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": {"name": "metrics"},
                "spec": {"ports": [{"port": port}]},
            },
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRole",
                "metadata": {"name": "reader"},
                "rules": rules,
            },
        ]
    team.install(good)
    upgrade(team, good, bad)
    assert [each["name"] for each in team.get("ConfigMap", "settings")["metadata"]["ownerReferences"]] == [bad.name]

    cluster.olm_repair(*ROLLBACK).assert_repaired("rollback")

    team.wait_for_plan("RequiresApproval", bad)
    consistently(lambda: team.phase(good) == "Succeeded", f"{good.name} has succeeded")
    assert team.get("ConfigMap", "settings")["data"] == {"of": good.name}
    assert [each["port"] for each in team.get("Service", "metrics")["spec"]["ports"]] == [8080]
    assert cluster.api.get("ClusterRole", None, "reader")["rules"][0]["nonResourceURLs"] == ["/metrics"]


def test_what_the_new_csv_and_its_deployments_own_stays_but_nothing_of_it_runs_or_gives_rights(cluster, team):
    good, bad = (each.with_rights() for each in releases("alpha", 2, packed=True))
    bad.strategy["deployments"].append({"name": "extra", "spec": bad.deployment})
    team.install(good)
    uid = team.get("Deployment", "alpha")["metadata"]["uid"]
    upgrade(team, good, bad)
    owners = [(CSV, bad.name), ("Deployment", "alpha"), ("Deployment", "extra")]
    data = [each for owner in owners for each in team.create_owned_by(*owner)]
    team.create_replica_set("extra")

    cluster.olm_repair(*ROLLBACK).assert_repaired("rollback")

    team.still_has(data)
    [deployment] = team.list("Deployment")
    assert (deployment["metadata"]["uid"], deployment["spec"]["template"]["spec"]["containers"][0]["image"]) == (
        uid,
        good.container["image"],
    )
    assert [each["name"] for each in deployment["metadata"]["ownerReferences"]] == [good.name]
    left = [each["metadata"] for kind in ("Role", "RoleBinding") for each in team.list(kind)]
    assert [each["name"] for each in left if each["labels"].get("olm.owner") == bad.name] == []
    assert team.list("ReplicaSet") == []


def set_approval(team, approval):
    team.patch("Subscription", "alpha", spec={"installPlanApproval": approval})


def test_under_gitops_it_waits_until_git_says_manual(cluster, team):
    good, bad = releases("alpha", 2)
    team.install(good)
    upgrade(team, good, bad)
    team.patch("Subscription", "alpha", metadata={"annotations": {"argocd.argoproj.io/tracking-id": "alpha"}})
    set_approval(team, "Automatic")

    cluster.olm_repair(*ROLLBACK, status=1).assert_only_reported("rollback")

    set_approval(team, "Manual")
    cluster.olm_repair(*ROLLBACK).assert_repaired("rollback")


def test_if_automatic_comes_back_after_the_delete_the_old_version_still_runs_again(cluster, team):
    good, bad = (each.with_rights() for each in releases("alpha", 2, packed=True))
    team.install(good)
    upgrade(team, good, bad)
    with ThreadPoolExecutor() as background:
        # A CSV goes only once OLM has removed its finalizer.
        with cluster.stopped(cluster.olm_operator):
            run = background.submit(cluster.olm_repair, *ROLLBACK, status=1)
            eventually(lambda: "deletionTimestamp" in team.get(CSV, bad.name)["metadata"], "the new CSV is deleted")
            set_approval(team, "Automatic")

        assert "has Succeeded. It is not bound" in wording(run.result().findings[0])

    assert (team.phase(good), team.get(CSV, bad.name)) == ("Succeeded", None)
    set_approval(team, "Manual")
    cluster.olm_repair(*ROLLBACK).assert_repaired("rollback")
    team.wait_for_plan("RequiresApproval", bad)


def test_a_release_whose_webhook_converts_for_the_old_one_stays(cluster):
    team = cluster.tenant(targets=[])
    good, bad = releases("alpha", 2, packed=True)
    crd, (version,) = bad.crd["metadata"]["name"], bad.crd["spec"]["versions"]
    bad.crd["spec"]["versions"] = [version | {"storage": False}, deepcopy(version) | {"name": "v2"}]
    bad.with_conversion_webhook()
    team.install(good)
    upgrade(team, good, bad)

    def strategy():
        return cluster.api.get("CustomResourceDefinition", None, crd)["spec"]["conversion"]["strategy"]

    eventually(lambda: strategy() == "Webhook", "OLM has turned the conversion on")

    run = cluster.olm_repair(*ROLLBACK, status=1)

    run.assert_only_reported("rollback")
    assert "needs a webhook to serve v1" in run.findings[0]["summary"]
    # This is the harm that the refusal prevents.
    team.delete(CSV, bad.name)
    eventually(lambda: strategy() == "None", "OLM has turned the conversion off")
