"""Against the real Pushgateway, and the alert rules under promtool."""

import subprocess
import time

import pytest
import urllib3
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.controlplane.server import free_ports, process
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.manifests import MANIFESTS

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


def test_a_run_with_errors_keeps_the_time_of_the_last_complete_one(world, gateway, proxy):
    world.command(f"--pushgateway={gateway}", via=proxy)
    complete = series(gateway, LAST_COMPLETE)
    assert abs(complete[()] - time.time()) < 600
    proxy.rule = lambda seen: faults.status(403) if seen.path.endswith("/deployments") else None
    assert world.command(f"--pushgateway={gateway}", via=proxy).status == 1
    assert (series(gateway, LAST_COMPLETE), series(gateway, "olm_repair_errors")) == (complete, {(): 1})
    assert series(gateway, "olm_repair_unchecked", "code") == {("operator-overlap",): 1}


def test_a_dead_gateway_costs_a_warning_and_shows_no_password(world, proxy):
    proxy.rule = lambda seen: faults.hang
    for address in (f"127.0.0.1:{free_ports(1)[0]}", proxy.url.removeprefix("http://")):
        done = world.command(f"--pushgateway=http://user:s3cr3t@{address}")
        assert (done.status, "warning: Metrics were not pushed" in done.err, "s3cr3t" in done.err) == (0, True, False)
    assert proxy.seen[0].headers["Authorization"].startswith("Basic ")


OPS = 'instance="ops",scope="s"'
RUNNING = {f"olm_repair_errors{{{OPS}}}": "0x200", f'{LAST_COMPLETE}{{{OPS},run="complete"}}': "0+60x200"}
FAILED = f'olm_repair_findings{{{OPS},code="lock-abandoned",outcome="failed"}}'
PERSON = f"olm_repair_needs_a_person{{{OPS}}}"
ALERTS = {
    "healthy": (RUNNING | {PERSON: "0x200"}, "2h", []),
    "one failure": (RUNNING | {FAILED: "1x10 stale"}, "30m", []),
    "keeps failing": (RUNNING | {FAILED: "1x200"}, "30m", ["OlmRepairKeepsFailing"]),
    "needs a person": (RUNNING | {PERSON: "2x200"}, "65m", ["OlmRepairNeedsAPerson"]),
    "a run or two missed": (RUNNING | {f'{LAST_COMPLETE}{{{OPS},run="complete"}}': "0x200"}, "55m", []),
    "stopped running": (RUNNING | {f'{LAST_COMPLETE}{{{OPS},run="complete"}}': "0x200"}, "65m", ["OlmRepairHasNotRun"]),
    "never completed": ({f"olm_repair_errors{{{OPS}}}": "1x200"}, "35m", ["OlmRepairHasNotRun"]),
    "never pushed": ({"up": "1x200"}, "35m", ["OlmRepairHasNotRun"]),
}


@pytest.mark.parametrize(("inputs", "at", "firing"), ALERTS.values(), ids=ALERTS)
def test_the_alerts_fire_when_they_should(tmp_path, inputs, at, firing):
    rules = yaml.safe_load((MANIFESTS / "components/alerts/rules.yaml").read_text())["spec"]
    expectation = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": at,
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
    }
    series = [{"series": name, "values": values} for name, values in inputs.items()]
    case = {
        "rule_files": ["rules.yaml"],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": [expectation]}],
    }
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "test.yaml").write_text(yaml.safe_dump(case))
    done = subprocess.run(["promtool", "test", "rules", "test.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
