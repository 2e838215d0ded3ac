"""The tool writes nothing here. A person follows its advice, and OLM then gets on with its work."""

import os
import subprocess
from pathlib import Path

from tests.controlplane.binaries import binary
from tests.olm.harness.bundles import releases
from tests.olm.harness.tenant import CSV
from tests.olm.harness.waiting import consistently, eventually


def only_finding(cluster, code):
    run = cluster.olm_repair()
    run.assert_only_reported(code)
    return run.findings[0]


def test_an_old_csv_whose_version_another_copy_stopped_serving(cluster, team):
    old, new = (each.with_rights() for each in releases("alpha", 2))
    [version] = new.crd["spec"]["versions"]
    new.crd["spec"]["versions"] = [version | {"served": False, "storage": False}, version | {"name": "v2"}]
    new.spec["customresourcedefinitions"]["owned"][0]["version"] = "v2"
    team.install(old)
    other = cluster.tenant("team-b")
    other.publish(old, new)
    other.subscribe("alpha")
    other.wait_until_installed(new)
    team.resync_until(old, "Pending")
    assert f"team-b/{new.name}" in only_finding(cluster, "csv-stuck")["summary"]

    team.publish(old, new)
    team.wait_for_plan("Complete", new)
    team.resync_until(new, "Pending")
    team.stays_without(new)
    assert only_finding(cluster, "csv-stuck")["advice"].startswith(f"Delete CSV {old.name}")

    team.delete(CSV, old.name)
    team.wait_until_installed(new)


def test_old_csvs_that_stay_replacing(cluster, team):
    *old, newest = releases("alpha", 3, owns="")
    with cluster.stopped(cluster.olm_operator):
        for bundle in (*old, newest):
            team.apply_csv(bundle)
        for bundle in old:
            team.api.set_status(CSV, team.name, bundle.name, phase="Replacing")
    team.wait_for_phase(newest, "Succeeded")
    consistently(lambda: all(team.phase(each) == "Replacing" for each in old), "OLM removes neither")
    running = team.get("Deployment", "alpha")["metadata"]["uid"]
    assert only_finding(cluster, "csv-stuck")["advice"].startswith(f"Delete {old[0].name}, {old[1].name}")

    for bundle in old:
        team.delete(CSV, bundle.name)
    team.wait_until_gone(old[1])
    team.settle()
    assert team.get("Deployment", "alpha")["metadata"]["uid"] == running


def test_a_removed_operator_that_is_still_listed(cluster, team, tmp_path):
    [bundle] = releases("alpha", 1)
    team.install(bundle)

    def listed():
        return cluster.api.get("Operator", None, f"alpha.{team.name}")

    eventually(lambda: "CustomResourceDefinition" in str(listed()), "the Operator lists the CRD")
    team.delete("Subscription", "alpha")
    team.delete(CSV, bundle.name)
    eventually(lambda: len(listed()["status"]["components"]["refs"]) == 1, "only the CRD is left")
    command = only_finding(cluster, "operator-leftover")["advice"].split("`")[1]

    plane = cluster.api.plane
    kubeconfig = plane.kubeconfig(tmp_path / "admin.kubeconfig", plane.tokens["admin"])
    env = {
        "KUBECONFIG": str(kubeconfig),
        "HOME": str(tmp_path),
        "PATH": f"{Path(binary('kubectl')).parent}:{os.defpath}",
    }
    subprocess.run(["sh", "-c", command], env=env, check=True, timeout=60)
    consistently(lambda: not listed(), "the Operator does not come back")
