"""Streams that cannot be written, and text that cannot be encoded."""

import json
import os
import pty
import sys
import threading
from typing import get_args

import pytest

from repair.cli import prompt
from repair.cli.console import Console
from repair.cli.options import Options
from tests.support import objects as o
from tests.support import scenes
from tests.support.command import olm_repair
from tests.support.planning import report

STUCK = ["--from", scenes.CAPTURES / "status-lost.stuck.json"]


@pytest.mark.parametrize("flags", [["--help"], ["explain"], STUCK, [*STUCK, "-o", "json"]])
def test_a_closed_stdout_is_one_line(flags):
    done = olm_repair(*flags, preexec_fn=lambda: os.close(1))
    assert (done.status, done.err.splitlines()[-1]) == (1, "olm-repair: cannot write the report: Bad file descriptor")


@pytest.mark.parametrize("break_it", [lambda: os.close(2), lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 2)])
def test_a_log_that_cannot_be_written_changes_neither_the_report_nor_the_exit_status(break_it):
    done = olm_repair(*STUCK, "-o", "json", preexec_fn=break_it)
    assert (done.status, done.report["findings"][0]["code"]) == (0, "subscription-unbound")
    refused = olm_repair("--no-such-flag", preexec_fn=break_it)
    assert (refused.status, refused.out) == (2, "")


@pytest.mark.parametrize("command", [[], ["status"]])
@pytest.mark.parametrize("output", get_args(Options.model_fields["output"].annotation))
def test_half_a_surrogate_pair_in_a_name_is_shown_escaped(tmp_path, output, command):
    saved = json.dumps({"kind": "List", "apiVersion": "v1", "items": scenes.three_faults()})
    (tmp_path / "saved.json").write_text(saved.replace("alpha", "al\\ud800pha").replace("backup", "back\\ud800up"))
    done = olm_repair(*command, "--from", tmp_path / "saved.json", "-o", output, f"--now={o.ago(seconds=0)}")
    assert (done.status, "ud800pha" in done.out) == (0, True)


def test_a_closed_stdin_is_not_an_empty_file():
    done = olm_repair("--from", "-", preexec_fn=lambda: os.close(0))
    assert (done.status, done.err) == (2, "olm-repair: stdin: nothing is piped in\n")


def test_the_json_log_carries_fields_and_they_cannot_replace_its_own(capsys):
    Console("json", asks=False).info("Sending {it}", before={"a": None}, level="none")
    line = json.loads(capsys.readouterr().err)
    assert (line["level"], line["message"], line["before"]) == ("info", "Sending {it}", {"a": None})


@pytest.mark.parametrize("delay", [0, 0.2])
def test_a_stop_ends_the_question_though_no_signal_interrupts_the_read(monkeypatch, delay):
    screen, terminal = pty.openpty()
    stop = threading.Event()
    threading.Timer(delay, stop.set).start()
    with os.fdopen(screen), os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert prompt.ask(report(), lambda: "stopped" if stop.is_set() else "") is False
