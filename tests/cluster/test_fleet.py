"""`--contexts`, with several contexts that lead to the one control plane, or to nothing."""

import json
import signal
import threading

import pytest

from tests.controlplane.server import free_ports
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.command import Finished, at_a_terminal, olm_repair, start
from tests.support.operators import running


def fleet(world, **servers):
    """The flags for a kubeconfig with these contexts. One whose server is None names no cluster."""
    names = {name.replace("_", "-"): server for name, server in servers.items()}
    authority = {"certificate-authority": str(world.plane.ca)}
    document = {
        "users": [{"name": "me", "user": {"token": world.plane.tokens["repair"]}}],
        "clusters": [{"name": name, "cluster": {"server": url} | authority} for name, url in names.items() if url],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in names],
    }
    (world.folder / "fleet").write_text(json.dumps(document))
    return [f"--kubeconfig={world.folder / 'fleet'}", "--min-age=0s", "--contexts=prod-*"]


def test_each_matching_context_gets_its_report_and_its_own_commands(world):
    world.load(scenes.dead_leader())
    flags = fleet(world, prod_b=world.plane.url, test=None, prod_a=world.plane.url)
    done = olm_repair(*flags, "--dry-run", "-o", "json")
    assert done.status == 0, done.err
    assert list(done.report) == ["schemaVersion", "clusters"]
    assert done.report["schemaVersion"] == 1
    assert [each["context"] for each in done.report["clusters"]] == ["prod-a", "prod-b"]
    for each in done.report["clusters"]:
        assert each["findings"][0]["commands"][0].endswith(f" --context={each['context']}")
    assert olm_repair(*flags, "status", "--fail-on=findings").status == 3
    assert world.writes() == []


def test_a_cluster_that_is_down_or_wrongly_configured_hides_no_other(world):
    world.load(scenes.dead_leader())
    down = f"https://127.0.0.1:{free_ports(1)[0]}"
    flags = [*fleet(world, prod_a=down, prod_b=None, prod_c=world.plane.url), "--dry-run", "--timeout=5s"]
    done = olm_repair(*flags)
    rows = [line.split()[:2] for line in done.out.splitlines()[:4]]
    assert rows == [["CONTEXT", "RESULT"], ["prod-a", "error"], ["prod-b", "error"], ["prod-c", "findings"]]
    assert done.status == 1, done.err
    assert "PLANNED  lock-owner-gone" in done.out
    assert "has no server" in done.out
    assert "[3/3] " in done.err


@pytest.mark.parametrize(
    ("output", "row"), [("table", "prod-a   planned  -       lock-owner-gone"), ("markdown", "| prod-a | findings |")]
)
def test_the_other_formats_name_the_context(world, output, row):
    world.load(scenes.dead_leader())
    assert row in olm_repair(*fleet(world, prod_a=world.plane.url), "--dry-run", "-o", output).out


def test_many_clusters_that_hang_do_not_hold_up_the_last_and_a_signal_stops_them_all(world, proxy):
    proxy.rule = lambda seen: faults.hang
    hanging = {f"prod_{number}": proxy.url for number in range(9)}
    child = start(*fleet(world, **hanging, prod_z=world.plane.url), "status", "-o", "json")
    watchdog = threading.Timer(60, child.kill)
    watchdog.start()
    first = next(line for line in child.stderr if "[1/10]" in line)
    watchdog.cancel()
    child.send_signal(signal.SIGTERM)
    done = Finished(child)
    assert done.status == 1, done.err
    assert first.split()[2] == "prod-z:"
    errors = [[error["message"] for error in each["errors"]] for each in done.report["clusters"]]
    assert errors == [["the run was stopped by SIGTERM"]] * 9 + [[]]


def test_a_glob_that_matches_nothing_exits_2(world):
    done = olm_repair(*fleet(world, prod_a=world.plane.url), "--contexts=stage-*", "status")
    assert done.status == 2, done.err
    assert world.requests() == []
    assert done.err == "olm-repair: --contexts: 'stage-*' matches no context (there are: prod-a)\n"


def test_at_a_terminal_no_credential_plugin_waits_for_another(world):
    """Each plugin answers only once the other has started too."""
    flags = fleet(world, prod_a=world.plane.url, prod_b=world.plane.url)
    (world.folder / "started").mkdir()
    answer = json.dumps({"status": {"token": world.plane.tokens["repair"]}})
    script = f"cd {world.folder}/started; touch $$; until [ $(ls | wc -l) -ge 2 ]; do sleep 0.1; done; echo '{answer}'"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "sh", "args": ["-c", script]}
    document = json.loads((world.folder / "fleet").read_text())
    (world.folder / "fleet").write_text(json.dumps(document | {"users": [{"name": "me", "user": {"exec": plugin}}]}))
    status, shown = at_a_terminal(*flags, "status", "--timeout=30s")
    assert status == 0, shown
    assert "2 clusters: 2 ok." in shown, shown


def test_status_is_one_table_with_a_column_for_the_cluster(world):
    world.load([*o.ground(), *running()])
    lines = olm_repair(*fleet(world, prod_a=world.plane.url, prod_b=world.plane.url), "status").out.splitlines()
    assert [line.split()[:3] for line in lines[:3]] == [
        ["CONTEXT", "NAMESPACE", "OPERATOR"],
        ["prod-a", o.NS, "alpha"],
        ["prod-b", o.NS, "alpha"],
    ]
    assert sum("NAMESPACE" in line for line in lines) == 1
