import json
import re
import subprocess
import sys
from copy import deepcopy
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import repair
from repair import Settings, Snapshot, plan, repair_subscriptions, run
from tests.support import objects as o
from tests.support import scenes
from tests.support.planning import report

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dryrun": True}, "dryrun"),
        ({"dry_run": "maybe"}, "not one of client, server or none"),
        ({"dry_run": None}, "not one of client, server or none"),
        ({"min_age": "5"}, "not a duration"),
        ({"min_age": "-1m"}, "not a duration"),
        ({"timeout": "0s"}, "longer than 0s"),
        ({"lease_ttl": "0s"}, "longer than 0s"),
        ({"max_changes": -1}, "greater than or equal to 0"),
        ({"namespace": ""}, "it is empty"),
        ({"namespace": "../x"}, "not a namespace's name"),
        ({"checks": "lock-abandonned"}, "did you mean lock-abandoned"),
        ({"skip_checks": "*"}, "nothing to check"),
        ({"repair": "lock-*"}, "not an exact code"),
        ({"repair": "csv-stuck"}, "has no repair"),
        ({"repair": "none,default"}, "cannot be combined"),
        ({"protect_lock": "my-lock"}, "not namespace/name"),
    ],
)
def test_bad_settings_raise_and_name_the_cause(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Settings(**fields)


def test_settings_take_what_the_command_takes_and_are_frozen():
    settings = Settings(dry_run=True, min_age="1h30m", lease_ttl=timedelta(days=7), namespace=["b", "a,b"])
    assert (settings.dry_run, settings.min_age, settings.namespace) == ("client", timedelta(minutes=90), ("a", "b"))
    with pytest.raises(ValueError, match="frozen"):
        settings.dry_run = "none"


def test_the_library_reads_no_environment(monkeypatch):
    monkeypatch.setenv("OLM_REPAIR_MIN_AGE", "1s")
    assert Settings().min_age == timedelta(minutes=5)


@pytest.mark.parametrize(
    "call",
    [
        lambda: run(None),
        lambda: repair_subscriptions("https://127.0.0.1"),
        lambda: plan([]),
        lambda: Snapshot.from_objects(["x"]),
        lambda: plan(Snapshot.from_objects([]), {}),
    ],
)
def test_bad_arguments_raise(call):
    with pytest.raises(TypeError):
        call()


def test_a_client_models_to_dict_is_refused_and_not_taken_for_a_healthy_cluster():
    with pytest.raises(ValueError, match="sanitize_for_serialization"):
        Snapshot.from_objects([{"api_version": None, "kind": None, "metadata": {"name": "x"}}])


def test_planning_leaves_its_input_alone_and_can_be_repeated():
    objects = scenes.every_repair()
    before, snapshot = deepcopy(objects), Snapshot.from_objects(objects)
    assert plan(snapshot).to_dict() == plan(snapshot).to_dict()
    assert objects == before


def test_an_object_without_a_creation_time_is_old():
    objects = [o.subscription(created=None), o.csv(created=None, changed=None)]
    [finding] = plan(Snapshot.from_objects(objects), Settings(checks="subscription-*")).findings
    assert (finding.outcome, finding.since) == ("planned", None)


def test_times_that_a_yaml_loader_has_parsed_are_fine():
    lock = o.config_map(owners=[o.pod()], created=datetime(2020, 1, 2, tzinfo=UTC))
    [finding] = json.loads(report(lock).to_json())["findings"]
    assert (
        finding["since"] == finding["changes"][0]["before"]["metadata"]["creationTimestamp"] == "2020-01-02T00:00:00Z"
    )


def test_another_groups_subscription_is_not_ours():
    assert report(o.subscription() | {"apiVersion": "messaging.knative.dev/v1"}, o.csv()).findings == []


def contains(new, old):
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_the_report_keeps_every_field_of_schema_version_1():
    """The stored file never changes. Words for people are left out of it, since they may."""
    stored = json.loads((ROOT / "tests/data/report-v1.json").read_text())
    snapshot = Snapshot.from_objects(scenes.capture("status-lost.stuck"), now="2027-01-01T00:00:00Z")
    current = json.loads(plan(snapshot).to_json())
    # A corrected result: with the present time there, OLM before 0.20 did not resolve.
    stored["findings"][0]["changes"][0]["after"]["status"]["lastUpdated"] = "2026-12-25T05:14:26Z"
    assert contains(current, stored)
    assert current["toolVersion"] == repair.__version__
    assert all(current["findings"][0][key] for key in ("summary", "evidence", "commands", "advice"))


def test_importing_and_planning_load_no_client_and_print_nothing():
    program = "import repair, sys; repair.plan(repair.Snapshot.from_objects([]));"
    program += "assert not {'kubernetes', 'yaml'} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_command_connects_without_loading_the_client():
    program = "import repair.cli.online, sys; assert 'kubernetes' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_pytest_example_in_the_docs_passes(tmp_path):
    [example] = [
        each
        for each in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
        if "def test_" in each
    ]
    (tmp_path / "test_example.py").write_text(example)
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_an_operator_is_plain_data():
    [operator, *_] = report(scenes.three_faults()).operators
    assert json.loads(json.dumps(asdict(operator)))["namespace"] == operator.namespace
