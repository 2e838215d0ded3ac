"""The commands that advice holds do what it says."""

from tests.support import objects as o
from tests.support.operators import held_namespace, operator_object
from tests.support.upgrades import ALPHAS, crd, never_ready

STAYS, GOES = "operators.coreos.com/alpha.team-a", "operators.coreos.com/alpha.team-b"


def test_the_command_for_a_leftover_takes_off_one_label_and_deletes_only_the_entry(world):
    left = [crd(labels={STAYS: "", GOES: ""}), o.service(ns="team-b", labels={GOES: ""})]
    world.load([o.namespace("team-b"), *left, operator_object("alpha.team-b", *left)])
    [finding] = world.run(checks="operator-leftover").findings
    done = world.shell(finding.advice.split("`")[1])
    assert done.returncode == 0, done.stderr
    kept = world.admin.call("GET", f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{ALPHAS}")
    assert list(kept["metadata"]["labels"]) == [STAYS]
    assert "labels" not in world.admin.call("GET", "/api/v1/namespaces/team-b/services/metrics")["metadata"]
    assert world.run(checks="operator-leftover").findings == []


def test_every_command_is_aimed_at_the_cluster_that_was_read(world):
    held = held_namespace(ns="leaving")
    world.load([*never_ready(), o.namespace("leaving")])
    world.admin.delete(held)
    world.admin.patch(held, {"status": held["status"]}, "status")
    findings = world.command("--dry-run", "--context=local", "-o", "json").report["findings"]
    lines = [line for each in findings for line in (*each["commands"], *each["advice"].split("`")[1::2])]
    assert any(line.startswith("olm-repair rollback") for line in lines)
    assert any(" -- " in line for line in lines)
    assert [line for line in lines if "--context=local" not in line.partition(" -- ")[0]] == []
