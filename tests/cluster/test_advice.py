"""The commands that advice holds do what it says."""

from tests.support import objects as o
from tests.support.operators import operator_object
from tests.support.upgrades import ALPHAS, crd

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
