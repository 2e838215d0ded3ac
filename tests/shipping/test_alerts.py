"""The alert rules, under promtool."""

import re
import subprocess

import pytest
import yaml

from tests.controlplane.binaries import helm
from tests.support.manifests import CHART, MANIFESTS

RULES = yaml.safe_load((MANIFESTS / "components/alerts/rules.yaml").read_text())["spec"]
OPS = {"instance": "ops", "scope": "s"}
WHERE = {"code": "lock-abandoned", "namespace": "team-a", "kind": "Lease", "name": "leader", "operator": "alpha"}
PLAN = {"code": "crd-stored-version", "namespace": "team-a", "name": "install-2", "csv": "alpha.v2.0.0"}


def series(name, /, **labels):
    return "olm_repair_" + name + "{" + ",".join(f'{key}="{value}"' for key, value in (OPS | labels).items()) + "}"


def finding(outcome, where=WHERE):
    return series("open_finding", outcome=outcome, **where)


COMPLETE = series("last_complete_run_timestamp_seconds", run="complete")
RUNNING = {series("errors"): "0x200", COMPLETE: "0+60x200"}
CASES = {
    "healthy": (RUNNING, "2h", []),
    "one failure": (RUNNING | {finding("failed"): "1x10 stale"}, "30m", []),
    "keeps failing": (RUNNING | {finding("failed"): "1x200"}, "30m", ["OlmRepairKeepsFailing"]),
    "needs a person": (RUNNING | {finding("reported"): "1x200"}, "65m", ["OlmRepairNeedsAPerson"]),
    "only observed": (RUNNING | {finding("planned"): "1x200"}, "30m", ["OlmRepairNotRepaired"]),
    "held back": (RUNNING | {finding("skipped"): "1x200"}, "30m", ["OlmRepairNotRepaired"]),
    "observed, then gone": (RUNNING | {finding("planned"): "1x40 stale"}, "45m", []),
    "a run or two missed": (RUNNING | {COMPLETE: "0x200"}, "55m", []),
    "stopped running": (RUNNING | {COMPLETE: "0x200"}, "65m", ["OlmRepairHasNotRun"]),
    "never completed": ({series("errors"): "1x200"}, "35m", ["OlmRepairHasNotRun"]),
    "a plan would fail": (RUNNING | {series("failing_plan", **PLAN): "1x200"}, "30m", ["OlmRepairPlanWouldFail"]),
    "never pushed": ({"up": "1x200"}, "35m", ["OlmRepairHasNotRun"]),
}


def scraped_by_openshift(name):
    """User-workload monitoring renames the pushed labels that the target has too, and sets the target's."""
    renamed = re.sub(r"\b(instance|namespace)=", r"exported_\1=", name)
    return renamed.replace("{", '{instance="10.0.0.7:9091",namespace="monitoring",')


def confined(rules):
    """It also narrows each selector to the rule's namespace, and gives each alert that label."""

    def rule(each):
        expr = re.sub(r"(olm_repair_\w+)(?:\{(.*?)\})?", r'\1{namespace="monitoring",\2}', each["expr"])
        return each | {"expr": expr, "labels": each["labels"] | {"namespace": "monitoring"}}

    return {"groups": [group | {"rules": list(map(rule, group["rules"]))} for group in rules["groups"]]}


def promtool(folder, inputs, rules=RULES, openshift=False, **expectations):
    given = [
        {"series": scraped_by_openshift(name) if openshift else name, "values": values}
        for name, values in inputs.items()
    ]
    case = {"rule_files": ["rules.yaml"], "tests": [{"interval": "1m", "input_series": given} | expectations]}
    (folder / "rules.yaml").write_text(yaml.safe_dump(confined(rules) if openshift else rules))
    (folder / "test.yaml").write_text(yaml.safe_dump(case))
    done = subprocess.run(["promtool", "test", "rules", "test.yaml"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def fires(at, names):
    samples = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]
    return [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": at, "exp_samples": samples}]


@pytest.mark.parametrize("openshift", [False, True], ids=["honor_labels", "user-workload monitoring"])
@pytest.mark.parametrize(("inputs", "at", "firing"), CASES.values(), ids=CASES)
def test_the_alerts_fire_when_they_should(tmp_path, inputs, at, firing, openshift):
    promtool(tmp_path, inputs, openshift=openshift, promql_expr_test=fires(at, firing))


@pytest.mark.parametrize("openshift", [False, True], ids=["honor_labels", "user-workload monitoring"])
@pytest.mark.parametrize(("release", "firing"), [("ops", "OlmRepairKeepsFailing"), ("other", "OlmRepairHasNotRun")])
def test_a_release_of_the_chart_alerts_only_on_its_own_runs(tmp_path, release, firing, openshift):
    values = "--set=alerts.enabled=true,alerts.namespace=monitoring,pushgateway=http://gateway"
    command = [helm(), "template", CHART, "-n", release, values, "--show-only=templates/alerts.yaml"]
    rendered = yaml.safe_load(subprocess.run(command, capture_output=True, check=True).stdout)
    assert rendered["metadata"]["namespace"] == "monitoring"
    inputs = RUNNING | {finding("failed"): "1x200"}
    promtool(tmp_path, inputs, rendered["spec"], openshift, promql_expr_test=fires("35m", [firing]))


@pytest.mark.parametrize(
    ("where", "summary", "description"),
    [
        (
            WHERE,
            "lock-abandoned could be repaired, and was not, for alpha in team-a.",
            "It is on Lease leader. For the details, run: olm-repair --dry-run -n team-a",
        ),
        (
            {"code": "lock-abandoned"},
            "lock-abandoned could be repaired, and was not.",
            "There are 7 more than the metrics name. For the details, run: olm-repair --dry-run",
        ),
    ],
)
@pytest.mark.parametrize("openshift", [False, True], ids=["honor_labels", "user-workload monitoring"])
def test_an_alert_says_where_and_gives_its_runbook(tmp_path, where, summary, description, openshift):
    words = {"summary": summary, "description": description, "runbook": "olm-repair explain lock-abandoned"}
    labels = OPS | where | {"severity": "warning"}
    if openshift:
        labels = {f"exported_{key}" if key in ("instance", "namespace") else key: labels[key] for key in labels}
        labels["namespace"] = "monitoring"
    alert = {"exp_labels": labels, "exp_annotations": words}
    expectation = {"eval_time": "30m", "alertname": "OlmRepairNotRepaired", "exp_alerts": [alert]}
    promtool(
        tmp_path, RUNNING | {finding("planned", where): "7x200"}, openshift=openshift, alert_rule_test=[expectation]
    )


def test_every_alert_has_explain_as_its_runbook():
    assert all(rule["annotations"]["runbook"].startswith("olm-repair explain") for rule in RULES["groups"][0]["rules"])
