import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from repair.settings import Settings, selected_codes
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.world import QUICK, outcomes

REPAIRED = {"subscription-unbound": "repaired"}


def own_lease(ns, **fields):
    return o.lease("olm-repair", ns, **{"written": None} | fields)


def test_a_healthy_run_writes_only_its_own_lease_in_its_own_namespace(world):
    world.load([*o.ground(), *o.installed(), o.namespace("ops")])
    assert world.run(pod_namespace="ops").findings == []
    assert {
        (each["objectRef"]["resource"], each["objectRef"]["namespace"])
        for each in world.requests()
        if each["verb"] in ("create", "patch")
    } == {("leases", "ops")}
    assert world.admin.get(own_lease("ops"))["spec"]["holderIdentity"] == ""


def test_a_dry_run_and_a_run_outside_a_pod_take_no_lease(world):
    world.run(pod_namespace="default", dry_run=True)
    world.run()
    assert world.writes() == []


def test_a_run_that_finds_the_lease_renewed_stands_down(world):
    world.load([*scenes.lost_status(), o.namespace("ops")])
    second = []
    first = world.run(
        pod_namespace="ops",
        before_writing=lambda: second.append(world.command("-o", "json", env={"POD_NAMESPACE": "ops"})),
    )
    assert outcomes(first) == REPAIRED
    assert second[0].status == 0
    assert second[0].report["findings"] == []
    assert len(second[0].report["unchecked"]) == len(selected_codes(Settings()))
    assert "holds the Lease ops/olm-repair" in second[0].report["unchecked"][0]["reason"]


def test_runs_that_start_together_write_the_repair_once(world):
    world.load([*scenes.lost_status(), o.namespace("ops")])
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: world.run(pod_namespace="ops"), range(3)))
    assert [each.errors for each in reports] == [[], [], []]
    assert [each[1] for each in world.writes()].count("subscriptions/status") == 1


def test_a_killed_holder_blocks_nobody_whatever_its_clock_said(world):
    world.load([*scenes.lost_status(), own_lease("ops", holder="killed", duration=1, renewed=o.ago(days=-1))])
    assert outcomes(world.run(pod_namespace="ops")) == REPAIRED


def test_a_run_that_loses_its_lease_stops_writing(world, proxy):
    world.load([*scenes.lost_status(), o.namespace("ops")])

    def usurp():
        world.admin.patch(own_lease("ops"), {"spec": {"holderIdentity": "another"}})
        proxy.closing.wait(QUICK.lease)

    report = world.run(pod_namespace="ops", before_writing=usurp)
    assert outcomes(report) == {"subscription-unbound": "skipped: stopped"}
    assert len(report.errors) == 1
    assert world.admin.get(own_lease("ops"))["spec"]["holderIdentity"] == "another"


def test_a_run_that_may_not_take_its_lease_reports_and_does_not_write(world, proxy):
    world.load([*scenes.lost_status(), o.namespace("ops")])
    proxy.rule = lambda seen: faults.status(403) if seen.method == "POST" else None
    report = world.run(via=proxy, pod_namespace="ops")
    assert outcomes(report) == {"subscription-unbound": "skipped: stopped"}
    assert world.writes() == []
    assert 'resources: ["leases"], verbs: ["create"]' in report.errors[0].message


def test_a_tenants_own_instance_takes_precedence_for_an_hour(world):
    world.load([*scenes.lost_status(), *scenes.lost_status("team-b"), o.namespace("ops")])
    world.run(pod_namespace=o.NS, namespace=o.NS, repair="none")
    report = world.run(pod_namespace="ops")
    assert [(each.namespace, each.outcome, each.reason) for each in report.findings] == [
        ("team-a", "skipped", "local-instance"),
        ("team-b", "repaired", None),
    ]
    world.admin.patch(own_lease(o.NS), {"spec": {"renewTime": o.micro(o.ago(minutes=61))}})
    assert outcomes(world.run(pod_namespace="ops")) == REPAIRED


def test_the_lease_of_format_1_is_still_honoured_and_taken(world):
    stored = json.loads((Path(__file__).parents[1] / "data" / "lease-v1.json").read_text())
    stored["spec"]["renewTime"] = o.micro(o.ago(seconds=1))
    world.load([*scenes.lost_status(), stored])
    assert outcomes(world.run()) == {"subscription-unbound": "skipped: local-instance"}
    assert outcomes(world.run(pod_namespace=o.NS, namespace=o.NS)) == REPAIRED
    written = world.admin.get(stored)
    assert written["metadata"]["annotations"] == stored["metadata"]["annotations"]
    assert set(written["spec"]) == set(stored["spec"])


def test_a_gate_does_not_pass_while_another_run_holds_the_lease(world):
    world.load([*scenes.lost_status(), o.namespace("ops")])
    second = []
    gate = partial(world.command, "--fail-on=findings", env={"POD_NAMESPACE": "ops"})
    world.run(pod_namespace="ops", before_writing=lambda: second.append(gate()))
    assert (second[0].status, "nothing was judged" in second[0].err) == (3, True)
