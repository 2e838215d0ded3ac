import json
import os
import pty
import signal
from datetime import UTC, datetime

import pytest

from repair.cli.main import main
from tests.support import objects as o
from tests.support import proxy as faults
from tests.support import scenes
from tests.support.command import at_a_terminal, start


def test_it_says_where_it_is_then_repairs_without_asking_a_pipe(world):
    world.load(scenes.three_faults())
    done = world.command()
    time, _, said = done.err.splitlines()[0].partition(" ")
    assert datetime.fromisoformat(time).tzinfo == UTC
    assert said == f"Context local, server {world.plane.url}, all namespaces: repairing"
    findings, operators = done.out.splitlines()[-2:]
    assert done.status == 0, done.err
    assert findings.startswith("3 findings: 3 repaired.")
    assert "3 operators: " in operators
    assert "\x1b" not in done.out + done.err


def test_a_cluster_that_is_proved_healthy_says_so(world):
    world.load(scenes.capture("status-lost.healthy"))
    verdict, operators = world.command().out.splitlines()
    assert verdict.startswith("Nothing is stuck. Checked ")
    assert operators == "2 operators: 2 healthy."


def test_the_json_report_is_alone_on_stdout_and_the_log_can_be_json_too(world):
    world.load([*scenes.lost_status(), o.csv("broken.v1.0.0", package=None, annotations={o.PROPERTIES: "{"})])
    done = world.command("--dry-run", "-o", "json", env={"OLM_REPAIR_LOG_FORMAT": "json"})
    assert done.status == 0, done.err
    assert done.verdicts == [("subscription-unbound", "alpha", "planned")]
    assert done.report["cluster"] == world.plane.url
    assert done.report["dryRun"] == "client"
    assert done.report["errors"] == []
    log = [json.loads(line) for line in done.err.splitlines()]
    assert [each["level"] for each in log] == ["info", "warning"]
    assert "team-a/broken.v1.0.0 has broken JSON" in log[1]["message"]


def test_a_variable_is_a_flag_and_the_flag_wins(world):
    world.load(scenes.three_faults())
    env = {"OLM_REPAIR_DRY_RUN": "true", "OLM_REPAIR_NAMESPACE": "storage,team-a", "OLM_REPAIR_OUTPUT": "json"}
    assert len(world.command(env=env).verdicts) == 2
    assert world.command("-n", "storage", env=env).verdicts == [("lock-owner-gone", "backup-lock", "planned")]
    assert world.writes() == []


def test_fail_on_findings_is_3_unless_waiting_or_opted_out_and_1_beats_it(world):
    world.load(scenes.dead_leader())
    flags = ("--dry-run", "--fail-on=findings")
    assert world.command(*flags).status == 3
    assert world.command(*flags, "--min-age=1h").status == 0
    assert world.command(*flags, "-n", "storage,missing").status == 1
    world.admin.patch(o.namespace("storage"), {"metadata": {"annotations": o.IGNORE}})
    assert world.command(*flags).status == 0


def test_commands_name_the_context_that_was_asked_for(world):
    world.load(scenes.dead_leader())
    [line] = world.command("--dry-run", "--context=local", "-o", "json").report["findings"][0]["commands"]
    assert line.endswith(" --context=local")
    assert world.shell(line).returncode == 0


@pytest.mark.parametrize(
    ("keys", "word", "written"), [(b"y\n", "REPAIRED", True), (b"\n", "declined", False), (b"\x04", "declined", False)]
)
def test_at_a_terminal_it_shows_the_plan_and_asks(world, keys, word, written):
    world.load(scenes.dead_leader())
    status, shown = at_a_terminal(*world.flags(), at_the_question=lambda child, type_in: type_in(keys))
    plan, _, rest = shown.partition("[y/N]")
    assert status == 0
    assert "\x1b[36mPLANNED" in plan
    assert word in rest
    assert bool(world.writes()) == written


def test_ctrl_c_at_the_question_writes_nothing(world):
    world.load(scenes.dead_leader())
    status, shown = at_a_terminal(
        *world.flags(), at_the_question=lambda child, type_in: child.send_signal(signal.SIGINT)
    )
    assert status == 1
    assert "SKIPPED" in shown
    assert world.writes() == []


def test_yes_skips_the_question_and_no_color_the_colour(world):
    world.load(scenes.dead_leader())
    status, shown = at_a_terminal(*world.flags(), "-y", env={"NO_COLOR": "1"})
    assert status == 0
    assert "[y/N]" not in shown
    assert "\x1b[3" not in shown
    assert "REPAIRED" in shown


def test_it_is_a_kubectl_plugin(world):
    assert world.shell("kubectl olm-repair --dry-run").stdout.startswith("Nothing is stuck.")


def test_a_long_scan_shows_at_a_terminal_what_it_is_waiting_for(world, proxy):
    def slow_deployments(seen):
        if seen.path.endswith("/deployments"):
            proxy.closing.wait(3)

    proxy.rule = slow_deployments
    status, shown = at_a_terminal(*world.flags(proxy), "--dry-run")
    assert status == 0
    assert "Reading deployments" in shown


def test_a_terminal_that_goes_away_does_not_stop_the_wind_up(world, proxy):
    world.load(scenes.three_faults())
    screen, terminal = pty.openpty()

    def hang_up(seen):
        os.close(screen)
        child.send_signal(signal.SIGHUP)
        proxy.closing.wait(0.3)

    proxy.rule = faults.once(lambda seen: seen.is_repair, hang_up)
    child = start(*world.flags(proxy), "-y", "-o", "json", stdin=terminal, stderr=terminal, env={"POD_NAMESPACE": o.NS})
    os.close(terminal)
    report = json.loads(child.communicate(timeout=60)[0])
    assert child.returncode == 1
    assert [each["message"] for each in report["errors"]] == ["the run was stopped by SIGHUP"]
    assert world.admin.get(o.lease("olm-repair"))["spec"]["holderIdentity"] == ""


def test_status_only_reads_whatever_the_variables_say(world, monkeypatch, capsys):
    world.load(scenes.three_faults())
    monkeypatch.setenv("OLM_REPAIR_DRY_RUN", "none")
    monkeypatch.setenv("POD_NAMESPACE", o.NS)
    status = main(["status", "-o", "json", *world.flags()])
    assert status == 0
    assert json.loads(capsys.readouterr().out)["context"] == "local"
    assert world.writes() == []


def test_status_with_few_checks_still_gives_each_operator_its_state(world):
    world.load(scenes.lost_status())
    assert world.command("status", "--checks=lock-*").out.endswith("\n2 operators: 2 stuck.\n")


def test_someone_with_rights_in_one_namespace_is_told_in_one_line_to_name_it(world):
    world.load([*o.ground(), *o.installed()])
    world.grant([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}], o.NS)
    done = world.command("status", token=world.plane.tokens["limited"])
    assert (done.status, done.out.count("pass -n NAMESPACE"), done.out.count("RBAC")) == (1, 1, 0)
    assert len(done.out.splitlines()) <= 5
