"""What the command does before it reaches a cluster."""

import re
from pathlib import Path

import pytest

from repair.cli import arguments, rollback
from repair.cli.main import COMMANDS, main
from repair.registry import CODES
from repair.settings import spelled
from tests.support.command import olm_repair
from tests.support.scenes import CAPTURES
from tools import generated_docs

ROOT = Path(__file__).parents[2]
HEALTHY = str(CAPTURES / "status-lost.healthy.json")


def refusal(capsys, *flags):
    assert main(flags) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    return err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--dryrun"], "did you mean --dry-run?"),
        (["--dry"], "unknown argument --dry"),
        (["--dry-run=sever"], "--dry-run: 'sever' is not one of"),
        (["--dry-run="], "--dry-run: '' is not one of"),
        (["--min-age", "5"], "--min-age: '5' is not a duration"),
        (["--min-age"], "expected one argument"),
        (["--max-changes", "many"], "--max-changes: input should be a valid integer"),
        (["--checks", "lock-x"], "--checks: 'lock-x' matches no code"),
        (["-n", ""], "--namespace: it is empty"),
        (["--context", ""], "--context: it is empty"),
        (["-o", "yaml"], "--output: input should be 'text', 'json', 'table' or 'markdown', not 'yaml'"),
        (["--pushgateway", "ftp://x"], "--pushgateway: it is not an http"),
        (["--now", "2026-01-01T00:00:00Z"], "--now goes with --from"),
        (["--from", HEALTHY, "--now", "noon"], "--now: 'noon' is not a time"),
        (["--from", HEALTHY, "--dry-run=server"], "opens no connection"),
        (["--fail-on=findings,stuck"], "--fail-on: input should be 'findings', 'waiting' or 'unchecked', not 'stuck'"),
        (["--fail-on="], "--fail-on: it is empty"),
        (["--contexts=*"], "--contexts needs --dry-run or status"),
        (["status", "--contexts=*", "--context=a"], "--contexts cannot go with --context"),
        (["status", "--contexts=*", "--from", HEALTHY], "--contexts cannot go with --from"),
        (["status", "--contexts=*"], "kubeconfig /nonexistent/kubeconfig: it cannot be read"),
        (["status", "team-a"], "status takes no argument"),
        (["status", "--dry-run=server"], "status takes --dry-run only with the value client"),
        (["rollback", "a", "-n", "b", "--min-age=1h"], "rollback takes --min-age only with the value 0s"),
        (["rollback", "a", "-n", "b", "--skip-checks=lock-*"], "rollback does not take --skip-checks"),
        (["rollback", "a", "--version", "1.0.0"], "--version only shows the version of olm-repair"),
        (["apply", "plan.json", "--pushgateway=x"], "apply does not take --pushgateway"),
        (["apply", "plan.json", "--from", HEALTHY], "apply does not take --from"),
        (["explain", "-o", "json"], "explain takes --output only with the value text"),
        (["wait", "a", "--version", "2.0.0"], "use --operator-version"),
        (["wait", "a", "-n", "b", "--version=2.0.0"], "use --operator-version"),
        (["--version", "2.0.0", "wait", "a"], "--version only shows"),
        (["wait", "a", "-n", "b", "--operator-version="], "'' is not a version"),
        (["wait", "a", "-n", "b", "--operator-version=2.0"], "'2.0' is not a version"),
        (["wait", "a", "-n", "b,c"], "an operator is in one namespace"),
        (["wait", "sub/a"], "a Subscription needs its namespace"),
        (["wait", "pod/a", "-n", "b"], "is not the name of a Subscription or a ClusterExtension"),
        (["wait", "-n", "b"], "wait takes one Subscription"),
        (["wait", "a", "-n", "b", "--from", HEALTHY], "wait does not take --from"),
        (["status", "--stable-for=1m"], "it goes with wait"),
        (["explian"], "did you mean explain?"),
        (["explain", "csv-stuk"], "did you mean csv-stuck?"),
        ([], "kubeconfig /nonexistent/kubeconfig: it cannot be read: No such file or directory"),
    ],
)
def test_a_wrong_flag_exits_2_with_one_line(capsys, flags, cause):
    assert cause in refusal(capsys, *flags)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("OLM_REPAIR_DRYRUN", "true", "did you mean OLM_REPAIR_DRY_RUN?"),
        ("OLM_REPAIR_DRY_RUN", "", "OLM_REPAIR_DRY_RUN: '' is not one of"),
        ("OLM_REPAIR_TIMEOUT", "soon", "OLM_REPAIR_TIMEOUT: 'soon' is not a duration"),
        ("OLM_REPAIR_YES", "perhaps", "OLM_REPAIR_YES: input should be a valid boolean"),
        ("POD_NAMESPACE", "$(POD_NAMESPACE)", "POD_NAMESPACE: '$(POD_NAMESPACE)' is not a namespace"),
    ],
)
def test_a_wrong_variable_exits_2_with_one_line(capsys, monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    assert cause in refusal(capsys)


CONFIG = """current-context: a
contexts: [{name: a, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]
"""


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("token: s3cr3t: [", [], "line 1: it is not valid YAML"),
        ("just text", [], "is not a kubeconfig"),
        ("", [], "has no current context"),
        ("clusters: 5", [], "is malformed"),
        (CONFIG, ["--context=b"], "context 'b' is not in kubeconfig"),
        (CONFIG, [], "names user 'u', who is not in"),
        (CONFIG + "users: [{name: u, user: {client-certificate: absent.pem}}]", [], "absent.pem"),
        (
            CONFIG + "users: [{name: u, user: {client-certificate-data: eA==, client-key-data: eA==}}]",
            [],
            "cannot be loaded",
        ),
        (CONFIG + "users: [{name: u, user: {as-groups: [ops]}}]", [], "only with a user"),
    ],
)
def test_an_unusable_kubeconfig_exits_2_with_one_line(capsys, tmp_path, content, flags, cause):
    (tmp_path / "config").write_text(content)
    said = refusal(capsys, f"--kubeconfig={tmp_path / 'config'}", *flags)
    assert (cause in said, "s3cr3t" in said) == (True, False)


def test_service_links_are_not_the_users_variables():
    links = ["SERVICE_HOST", "SERVICE_PORT_HTTP", "PORT", "PORT_80_TCP_ADDR", "METRICS_PORT_9091_TCP"]
    assert olm_repair(env={f"OLM_REPAIR_{name}": "x" for name in links} | {"OLM_REPAIR_FROM": HEALTHY}).status == 0


@pytest.mark.parametrize("flags", [["--help"], ["--version"], ["explain"], ["--from", HEALTHY]])
def test_this_does_not_import_the_kubernetes_client(flags):
    done = olm_repair(*flags, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.status, "repair.cli" in done.err, "kubernetes" in done.err) == (0, True, False)


@pytest.mark.parametrize("code", [*CODES, "rollback"])
def test_explain_gives_the_symptom_cause_risk_and_rights(capsys, code):
    assert main(["explain", code]) == 0
    assert {"Symptom", "Cause", "Risk", "Rights to check"} <= set(capsys.readouterr().out.splitlines())


def test_the_page_of_checks_is_current():
    assert generated_docs.PAGE.read_text() == generated_docs.expected(), "run `make docs`"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda each: each.name)
def test_every_flag_is_a_setting_and_is_documented(command):
    assert command.accepted <= {field.alias or name for name, field in command.options.model_fields.items()}
    page = (ROOT / "docs/settings.md").read_text()
    assert [flag for flag in map(spelled, command.accepted) if f"`{flag}" not in page] == []


@pytest.mark.parametrize("command", COMMANDS, ids=lambda each: each.name)
def test_help_lists_the_flags_that_the_command_takes(capsys, command):
    assert main([*command.usage.split()[:1], "--help"]) == 0
    listed = set(re.findall(r"^  (?:-\w, )?(--[a-z0-9-]+)", capsys.readouterr().out, re.M))
    assert listed == {*map(spelled, command.accepted - command.fixed.keys()), "--help", "--version"}


@pytest.mark.parametrize(("command", "changes", "timeout"), [([], "20", "4m"), (["approve"], "100", "30m")])
def test_help_gives_the_defaults_of_that_command(capsys, command, changes, timeout):
    main([*command, "--help"])
    shown = " ".join(capsys.readouterr().out.split())
    assert f"one run (default: {changes})" in shown
    assert f"whole run (default: {timeout})" in shown


def test_a_variable_that_a_command_has_no_use_for_is_left_out(monkeypatch):
    monkeypatch.setenv("OLM_REPAIR_PUSHGATEWAY", "gateway")
    monkeypatch.setenv("OLM_REPAIR_MIN_AGE", "10m")
    monkeypatch.setenv("OLM_REPAIR_MAX_CHANGES", "0")
    options = arguments.options_for(rollback.COMMAND, {}, COMMANDS)
    assert (options.pushgateway, options.min_age.total_seconds(), options.max_changes) == (None, 0, 0)


@pytest.mark.parametrize("name", ["OLM_REPAIR_FROM", "OLM_REPAIR_CONTEXTS"])
def test_a_command_that_writes_refuses_a_variable_that_points_elsewhere(capsys, monkeypatch, name):
    monkeypatch.setenv(name, "elsewhere")
    assert f"cannot go with {name}" in refusal(capsys, "rollback", "alpha", "-n", "team-a", "--yes")


def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("w") as full:
        done = olm_repair("explain", stdout=full)
    assert (done.status, done.err) == (1, "olm-repair: cannot write the report: No space left on device\n")


@pytest.mark.parametrize(
    ("argv", "words", "flags"),
    [
        ("-n a apply plan.json", "apply plan.json", {"namespace": ["a"]}),
        ("apply -n a plan.json -y", "apply plan.json", {"namespace": ["a"], "yes": True}),
        ("--dry-run apply plan.json", "apply plan.json", {"dry_run": "client"}),
        ("apply --dry-run plan.json", "apply plan.json", {"dry_run": "client"}),
        ("apply --dry-run server plan.json", "apply plan.json", {"dry_run": "server"}),
        ("--from a b status", "status", {"from": ["a", "b"]}),
        ("--from status", "", {"from": ["status"]}),
        ("-n status --dry-run", "", {"namespace": ["status"], "dry_run": "client"}),
    ],
)
def test_flags_may_come_before_or_after_the_command(argv, words, flags):
    command, rest, given = arguments.parse(argv.split(), COMMANDS)
    assert (" ".join([command.name, *rest]), given) == (words, flags)


@pytest.mark.parametrize("flag", ["--ye", "--yess", "--es", "--ass", "--keys", "-yes"])
def test_no_hint_leads_to_yes(capsys, flag):
    assert "mean --yes" not in refusal(capsys, flag)
