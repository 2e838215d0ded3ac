"""Against the real Pushgateway."""

import time
from dataclasses import replace

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from repair.cli.options import Options
from repair.model.report import State
from repair.output import metrics
from tests.controlplane.server import free_ports, process
from tests.support import approvals as a
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support import waiting as w
from tests.support.manifests import Job, build, pod_spec
from tests.support.planning import report

LAST_COMPLETE = "olm_repair_last_complete_run_timestamp_seconds"


@pytest.fixture
def gateway(tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    with process(
        ["prometheus-pushgateway", f"--web.listen-address={address}", "--persistence.file="], tmp_path / "log"
    ):
        urllib3.request("GET", f"http://{address}/-/ready", retries=urllib3.Retry(8, backoff_factor=0.05))
        yield f"http://{address}"


def series(gateway, name, *labels):
    families = text_string_to_metric_families(urllib3.request("GET", f"{gateway}/metrics").data.decode())
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return {tuple(each.labels[label] for label in labels): each.value for each in samples}


def test_a_finding_that_is_gone_leaves_no_series_and_instances_keep_their_own(world, gateway):
    world.load([*scenes.lost_status(), *scenes.dead_leader(), o.namespace("ops")])
    push = f"--pushgateway={gateway}"
    world.command(push, "--dry-run", env={"POD_NAMESPACE": "ops"})
    world.command(push, "--dry-run", "-n", "storage", env={"POD_NAMESPACE": "storage"})
    assert series(gateway, "olm_repair_findings", "instance", "code", "outcome") == {
        ("ops", "subscription-unbound", "planned"): 1,
        ("ops", "lock-owner-gone", "planned"): 1,
        ("storage", "lock-owner-gone", "planned"): 1,
    }
    world.run()
    world.command(push, env={"POD_NAMESPACE": "ops"})
    assert series(gateway, "olm_repair_findings", "instance") == {("storage",): 1}
    assert series(gateway, "olm_repair_duration_seconds", "instance")[("ops",)] > 0


def test_two_clusters_with_one_address_keep_their_own_series(world, gateway):
    """The second is the same server with a namespace that was made anew, as in another cluster."""
    for _ in range(2):
        world.admin.call("POST", "/api/v1/namespaces", {"metadata": {"name": "home"}})
        world.command(f"--pushgateway={gateway}", "--dry-run", env={"POD_NAMESPACE": "home"})
        terminating = world.admin.call("DELETE", "/api/v1/namespaces/home")
        world.admin.call("PUT", "/api/v1/namespaces/home/finalize", terminating | {"spec": {}})
    assert len(series(gateway, LAST_COMPLETE, "scope")) == 2


def test_a_run_that_could_not_tell_its_cluster_leaves_no_stale_group(world, gateway, proxy):
    proxy.rule = lambda seen: faults.status(403)
    assert world.command(f"--pushgateway={gateway}", via=proxy).status == 1
    assert len(series(gateway, "olm_repair_errors", "scope")) == 1
    proxy.rule = lambda seen: None
    world.command(f"--pushgateway={gateway}", via=proxy)
    assert list(series(gateway, "olm_repair_errors", "scope").values()) == [0]


def test_each_operator_has_a_series_with_its_versions(world, gateway):
    world.load(a.waiting(pin="1.x"))
    world.command("status", f"--pushgateway={gateway}")
    labels = ("namespace", "operator", "state", "running", "available", "approval", "pin")
    expected = (o.NS, "alpha", "healthy", "1.0.0", "2.0.0", "Manual", "1.x")
    assert series(gateway, "olm_repair_operator_info", *labels) == {expected: 1}


def test_a_waiting_plan_that_would_fail_is_named(world, gateway):
    world.load(w.waiting(new=w.csv(selector={"app": "another"})))
    world.command("status", f"--pushgateway={gateway}")
    assert series(gateway, "olm_repair_waiting_plans", "verdict") == {("fails",): 1, ("unknown",): 0, ("passes",): 0}
    named = series(gateway, "olm_repair_failing_plan", "code", "namespace", "name", "csv")
    assert named == {("selector-changed", o.NS, "install-2", "alpha.v2.0.0"): 1}


def test_a_run_with_errors_keeps_the_time_of_the_last_complete_one(world, gateway, proxy):
    world.command(f"--pushgateway={gateway}", via=proxy)
    complete = series(gateway, LAST_COMPLETE)
    assert abs(complete[()] - time.time()) < 600
    proxy.rule = lambda seen: faults.status(403) if seen.path.endswith("/deployments") else None
    assert world.command(f"--pushgateway={gateway}", via=proxy).status == 1
    assert series(gateway, LAST_COMPLETE) == complete
    assert series(gateway, "olm_repair_errors") == {(): 1}
    assert series(gateway, "olm_repair_unchecked", "code")[("operator-overlap",)] == 1


def test_a_dead_gateway_costs_a_warning_and_shows_no_password(world, proxy):
    proxy.rule = lambda seen: faults.hang
    for address in (f"127.0.0.1:{free_ports(1)[0]}", proxy.address):
        done = world.command(f"--pushgateway=http://user:s3cr3t@{address}")
        assert done.status == 0, done.err
        assert "warning: Metrics were not pushed" in done.err
        assert "s3cr3t" not in done.err
    assert proxy.seen[0].headers["Authorization"].startswith("Basic ")


OPEN = "olm_repair_open_finding"


def test_an_open_finding_is_named_until_it_has_gone_and_the_operators_are_counted(world, gateway):
    world.load(scenes.lost_status())
    done = world.command(f"--pushgateway={gateway}", "--dry-run", "-o", "json")
    named = series(gateway, OPEN, "code", "outcome", "namespace", "kind", "name", "operator")
    assert named == {("subscription-unbound", "planned", o.NS, "Subscription", "alpha", "alpha"): 1}
    states = [each["state"] for each in done.report["operators"]]
    assert series(gateway, "olm_repair_operators", "state") == {(each,): states.count(each) for each in State}
    assert "stuck" in states
    world.command(f"--pushgateway={gateway}")
    assert series(gateway, OPEN) == {}


def test_a_flood_of_findings_is_bounded_and_leaves_the_others_their_names(gateway):
    result = report(scenes.lost_status(), scenes.dead_leader())
    lock, unbound = result.findings
    flood = [replace(lock, name=f'lock "{number}"\n\ud800') for number in range(500)]
    metrics.push(gateway, replace(result, findings=[*flood, unbound]), 1, {"instance": "ops"})
    named = series(gateway, OPEN, "code", "name")
    assert len(named) == metrics.MOST_NAMED + 1
    assert sum(named.values()) == 501
    assert {("subscription-unbound", "alpha"), ("lock-owner-gone", "lock__0___")} <= set(named)


def test_each_cluster_of_a_fleet_is_pushed_under_its_context(world, gateway):
    world.command(f"--pushgateway={gateway}", "status", "--contexts=*")
    assert series(gateway, "olm_repair_errors", "context") == {("local",): 0}


def test_the_alerts_component_sets_a_pushgateway_and_a_flag_overrides_it(world, gateway):
    objects = build(world, "observe", "ops", "alerts")
    world.load([each for each in objects if each["kind"] != "PrometheusRule"])
    job = Job(world, "ops", pod_spec(objects))
    assert Options(pushgateway=job.env["OLM_REPAIR_PUSHGATEWAY"]).pushgateway
    job.env["OLM_REPAIR_PUSHGATEWAY"] = f"http://127.0.0.1:{free_ports(1)[0]}"
    job.run(f"--pushgateway={gateway}")
    assert series(gateway, "olm_repair_errors", "instance") == {("ops",): 0}
