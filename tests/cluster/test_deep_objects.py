"""An object that is nested too deep is unknown, and costs no other object anything."""

import json

import pytest

from tests.support import objects as o
from tests.support import scenes
from tests.support.command import olm_repair


def deepen(world, path, levels):
    """As anyone who may edit the object can. Python could not encode this."""
    fields = '{"f:a]}\\"":' * levels + "{}" + "}" * levels
    entry = {"manager": "deep", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": "*"}
    entry["apiVersion"] = o.OLM if "subscriptions" in path else "v1"
    patch = json.dumps({"metadata": {"managedFields": [entry]}}).replace('"*"', fields)
    (world.folder / "patch").write_text(patch)
    done = world.shell(f"kubectl patch {path} --type=merge --patch-file=patch")
    assert done.returncode == 0, done.stderr


def scene(world, levels):
    """The live leader would look gone if its deep pod were taken for absent."""
    leader = o.pod(ns="team-c")
    live_lock = o.config_map("alpha-lock", "team-c", owners=[leader])
    world.load([*scenes.lost_status(), *scenes.lost_status("team-b"), *scenes.dead_leader(), leader, live_lock])
    for path in ("subscriptions alpha -n team-b", "cm backup-lock -n storage", "pod alpha-7d9f8c6b5-aaaaa -n team-c"):
        deepen(world, path, levels)


def assert_only_the_rest_is_judged(done, outcome):
    assert done.status == 0, done.err
    assert [(each["namespace"], each["outcome"]) for each in done.report["findings"]] == [("team-a", outcome)]
    deep = {each["namespace"] for each in done.report["unchecked"] if "200 levels deep" in each["reason"]}
    assert deep == {"team-b", "storage"}
    states = {(each["namespace"], each["subscription"]): each["state"] for each in done.report["operators"]}
    assert states["team-b", "alpha"] == "unknown"


@pytest.mark.parametrize("levels", [1200, 300])
def test_in_a_cluster(world, levels):
    scene(world, levels)
    assert_only_the_rest_is_judged(world.command("-o", "json"), "repaired")


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_in_saved_files(world, form):
    scene(world, 1200)
    kinds = "ns,subscriptions,csv,installplans,catalogsources,operatorgroups,pods,cm"
    assert world.shell(f"kubectl get {kinds} -A --show-managed-fields -o {form} > saved").returncode == 0
    done = olm_repair("--from", world.folder / "saved", "--min-age=0s", "-o", "json")
    assert_only_the_rest_is_judged(done, "planned")
