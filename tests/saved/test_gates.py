"""A gate must not pass on files that show nothing."""

import json

import pytest

from tests.support import objects as o
from tests.support import waiting as w
from tests.support.command import olm_repair
from tests.support.operators import running
from tests.support.trees import as_list

HEALTHY = [*o.ground(), *running()]


@pytest.fixture
def gate(tmp_path):
    def run(objects, *flags):
        (tmp_path / "saved.json").write_text(json.dumps(as_list(objects)))
        return olm_repair(*flags, "--fail-on=findings", "--from", tmp_path / "saved.json")

    return run


@pytest.mark.parametrize("command", [[], ["status"], ["preflight"]])
def test_a_misspelt_namespace_stops_it(gate, command):
    assert gate(HEALTHY, *command, "-n", o.NS).status == 0
    done = gate(HEALTHY, *command, "-n", f"{o.NS},taem-b")
    assert (done.status, "taem-b" in done.err, "Nothing is stuck" in done.out) == (3, True, False)


@pytest.mark.parametrize("command", [[], ["status"], ["preflight"]])
def test_files_without_operators_stop_it(gate, command):
    assert gate([o.namespace(), o.pod("web")], *command).status == 3


def test_a_gap_alone_does_not_stop_it(gate):
    done = gate(running()[:2], "-o", "json")
    assert (done.status, bool(done.report["unchecked"]), done.report["notJudged"]) == (0, True, None)


def test_a_run_that_looks_only_for_locks_needs_no_operators(gate):
    assert gate([o.namespace(), o.lease(renewed=o.ago(seconds=1))], "--checks=lock-*").status == 0


def test_a_plan_that_cannot_be_judged_stops_it(gate):
    done = gate([each for each in w.waiting() if each["kind"] != "ConfigMap"], "preflight", "-o", "json")
    assert (done.status, [each["verdict"] for each in done.report["plans"]]) == (3, ["unknown"])


@pytest.mark.parametrize("name", ["waiting", "unchecked"])
def test_no_gate_passes_when_nothing_was_judged(tmp_path, name):
    (tmp_path / "saved.json").write_text(json.dumps(as_list(HEALTHY)))
    assert olm_repair(f"--fail-on={name}", "-n", "taem-b", "--from", tmp_path / "saved.json").status == 3
