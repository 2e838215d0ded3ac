"""`preflight`, and what the other commands say of a plan that would fail."""

import json

import pytest

from repair import Snapshot, run_preflight
from tests.support import objects as o
from tests.support import upgrades as u
from tests.support import waiting as w
from tests.support.command import olm_repair

PASSES = w.waiting()
FAILS = w.waiting(new=w.csv(selector={"app": "another"}))
UNKNOWN = PASSES[:-1]


def test_each_command_tells_of_a_plan_that_would_fail_and_only_preflight_gates_on_it(world):
    world.load(FAILS)
    kubeconfig = f"--kubeconfig={world.kubeconfig}"
    gated = olm_repair(kubeconfig, "preflight", "alpha", "-n", o.NS, "--fail-on=findings")
    assert gated.status == 3
    assert gated.out.splitlines()[0] == f"FAILS  InstallPlan team-a/install-2, for {u.NEW}"
    status = world.command("status", "--fail-on=findings")
    assert status.status == 0
    assert "waits, and would fail: " in status.out
    assert "BROKEN    InstallPlan install-2" in world.command("describe", "alpha", "-n", o.NS).out
    assert [
        each
        for each in world.requests()
        if each["verb"] not in ("get", "list") and "dryRun=All" not in each["requestURI"]
    ] == []


def test_a_fleet_has_a_row_for_each_cluster(world):
    world.load(PASSES)
    done = olm_repair(f"--kubeconfig={world.kubeconfig}", "preflight", "--contexts=*")
    assert done.out.splitlines()[1].split()[1:4] == ["ok", "1", "passes"]
    assert [each.verdict for each in run_preflight(world.client(), "alpha", namespace=o.NS).plans] == ["passes"]


@pytest.mark.parametrize(
    ("objects", "gate", "status"),
    [
        (PASSES, "findings,unchecked", 0),
        (PASSES, "waiting", 3),
        (FAILS, "findings", 3),
        (FAILS, "unchecked", 0),
        (UNKNOWN, "findings", 3),
        (UNKNOWN, "unchecked", 3),
    ],
)
def test_fails_counts_as_a_finding_and_unknown_as_unchecked(tmp_path, objects, gate, status):
    # In files, a kind that has no object is unknown.
    objects = [*objects, o.make("operators.coreos.com/v2", "OperatorCondition", u.OLD, o.NS, {})]
    (tmp_path / "saved.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    assert olm_repair("preflight", f"--fail-on={gate}", "-o", "table", "--from", tmp_path).status == status


def test_the_library_judges_plain_objects():
    [plan] = run_preflight(Snapshot.from_objects(FAILS)).plans
    assert plan.verdict == "fails"
    assert [each.code for each in plan.blockers] == ["selector-changed"]
