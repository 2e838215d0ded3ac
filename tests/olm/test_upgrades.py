"""Upgrades that fail half-way, and operators that lose what their plan installed."""

from copy import deepcopy

from tests.olm.harness.bundles import crd, releases
from tests.olm.harness.tenant import CSV
from tests.olm.harness.waiting import consistently, eventually

CRD = ("CustomResourceDefinition", None, "alphas.example.test")


def alpha(count):
    return releases("alpha", count, packed=True)


def fail_to_upgrade(team, *bundles):
    team.publish(*bundles)
    team.wait_for_plan("Failed", bundles[-1])
    team.wait_for_condition("alpha", "InstallPlanFailed")


def assert_finishes(team, bundle):
    team.wait_for_plan("Complete", bundle)
    team.wait_until_installed(bundle)
    eventually(lambda: not team.has_condition("alpha", "InstallPlanFailed"), "InstallPlanFailed has gone")


def test_a_plan_is_resumed_only_once_the_api_that_it_lacked_has_come(cluster, team):
    old, new = alpha(2)
    new.extras.append({"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": {"name": "a"}})
    team.install(old)
    fail_to_upgrade(team, old, new)
    cluster.olm_repair("--repair=installplan-failed").assert_only_reported("installplan-failed")
    monitors = crd("ServiceMonitor", "monitoring.coreos.com")
    cluster.api.create("CustomResourceDefinition", None, monitors["metadata"]["name"], spec=monitors["spec"])
    consistently(lambda: team.plans("Failed"), "OLM does not run the plan again")

    cluster.olm_repair("--repair=installplan-failed").assert_repaired("installplan-failed")

    assert_finishes(team, new)
    cluster.api.admin.call("GET", f"/apis/monitoring.coreos.com/v1/namespaces/{team.name}/servicemonitors/a")


def test_a_plan_is_resumed_once_the_object_that_did_not_fit_has_been_corrected(cluster, team):
    old, new = alpha(2)
    for bundle, limit in ((old, {}), (new, {"maximum": 2})):
        spec = {"type": "object", "properties": {"size": {"type": "integer"} | limit}}
        bundle.crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = {"spec": spec}
    team.install(old)
    team.create_custom_object("Alpha", "one", {"size": 3})
    fail_to_upgrade(team, old, new)
    cluster.api.admin.call("PATCH", f"{team.custom_objects('Alpha')}/one", {"spec": {"size": 2}})
    team.stays_without(new)

    cluster.olm_repair("--repair=installplan-failed").assert_repaired("installplan-failed")

    assert_finishes(team, new)


def test_objects_stay_readable_after_their_stored_version_is_dropped(cluster, team):
    first, second, third = alpha(3)
    for bundle, stored in ((first, "v1alpha1"), (second, "v1")):
        (version,) = bundle.crd["spec"]["versions"]
        bundle.crd["spec"]["versions"] = [
            deepcopy(version) | {"name": name, "storage": name == stored} for name in ("v1alpha1", "v1")
        ]
    team.install(first)
    team.create_custom_object("Alpha", "one", {"size": 3}, "v1alpha1")
    # One hop at a time. After a hop that takes a few seconds, OLM plans no next one until the catalog changes.
    team.publish(first, second)
    team.wait_until_installed(second)
    team.wait_until_gone(first)
    fail_to_upgrade(team, first, second, third)

    cluster.olm_repair("--repair=crd-stored-version").assert_repaired("crd-stored-version")

    assert_finishes(team, third)
    assert cluster.api.get(*CRD)["status"]["storedVersions"] == ["v1"]
    assert cluster.api.admin.call("GET", f"{team.custom_objects('Alpha')}/one")["spec"] == {"size": 3}


def upgrade_to_another_selector(team):
    old, new = alpha(2)
    new.deployment["selector"]["matchLabels"] = new.deployment["template"]["metadata"]["labels"] = {"name": "alpha"}
    team.install(old)
    team.publish(old, new)
    eventually(lambda: "field is immutable" in str(team.get(CSV, new.name)), "the Deployment has been refused")
    return old, new


def test_a_deployment_whose_selector_changes_is_made_again_and_what_it_owned_stays(cluster, team):
    _, new = upgrade_to_another_selector(team)
    data = team.create_owned_by("Deployment", "alpha")
    team.create_replica_set("alpha")
    team.stays_without(new)

    cluster.olm_repair("--repair=deployment-immutable").assert_repaired("deployment-immutable")

    assert_finishes(team, new)
    team.still_has(data)
    assert team.list("ReplicaSet") == []


def install_and_delete_its_binding(cluster, team):
    bundle = alpha(1)[0].with_rights()
    team.install(bundle)
    team.wait_for_plan("Complete", bundle)
    # A pass over the plan that is still queued could make the binding again.
    with cluster.stopped(cluster.catalog_operator):
        for binding in cluster.api.list("ClusterRoleBinding"):
            if binding["metadata"].get("labels", {}).get("olm.owner") == bundle.name:
                cluster.api.delete("ClusterRoleBinding", None, binding["metadata"]["name"])
    team.resync_until(bundle, "Pending")
    team.stays_without(bundle)
    return bundle


def test_a_deleted_role_binding_is_made_again(cluster, team):
    bundle = install_and_delete_its_binding(cluster, team)

    cluster.olm_repair("--repair=requirement-deleted").assert_repaired("requirement-deleted")

    assert_finishes(team, bundle)


def test_a_plan_whose_unpacked_bundle_is_gone_is_not_run_again(cluster, team):
    bundle = install_and_delete_its_binding(cluster, team)
    for job in team.list("Job"):
        team.delete("ConfigMap", job["metadata"]["name"])

    cluster.olm_repair("--repair=requirement-deleted").assert_only_reported("requirement-deleted")

    assert team.plans("Complete", bundle)


def test_a_deleted_crd_is_made_again(cluster, team):
    (bundle,) = alpha(1)
    team.install(bundle)
    cluster.api.delete(*CRD)
    team.resync_until(bundle, "Pending")
    team.stays_without(bundle)

    cluster.olm_repair("--repair=requirement-deleted").assert_repaired("requirement-deleted")

    assert_finishes(team, bundle)
    assert cluster.api.get(*CRD)


def test_a_deployment_is_not_deleted_while_the_old_operator_holds_the_upgrade_back(cluster, team):
    old, new = upgrade_to_another_selector(team)
    hold = {"type": "Upgradeable", "status": "False", "reason": "Busy", "message": "migrating"}
    team.patch("OperatorCondition", old.name, spec={"overrides": [hold]})
    eventually(lambda: team.get(CSV, new.name)["status"]["reason"] == "OperatorConditionNotUpgradeable", "it is held")

    cluster.olm_repair("--repair=deployment-immutable").assert_only_reported("upgrade-held")
