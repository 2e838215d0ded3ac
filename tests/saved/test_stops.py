import json
import os
import signal
import threading
import time

import pytest

from repair import Settings
from repair.engine.scanning.plans import diagnose
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Aborted, Source
from repair.saved.loader import SavedFiles
from tests.support import scenes
from tests.support.command import Finished, start
from tests.support.saved import from_path
from tests.support.trees import as_list, write_files


def test_the_timeout_stops_a_read_that_never_ends():
    reading, writing = os.pipe()
    done = Finished(start("--from", "-", "--timeout=1s", "-o", "json", stdin=reading))
    os.close(reading)
    os.close(writing)
    assert done.status == 1, done.err
    assert [each["message"] for each in done.report["errors"]] == ["the run reached its --timeout"]


def test_sigterm_stops_a_read_that_never_ends(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    child = start("--from", tmp_path / "pipe", "-o", "json")
    # Opening it returns once the command has opened it too.
    with (tmp_path / "pipe").open("w"):
        child.send_signal(signal.SIGTERM)
        done = Finished(child)
    assert done.status == 1, done.err
    assert done.report["errors"][0]["message"] == "the run was stopped by SIGTERM"


def test_a_signal_that_does_not_interrupt_the_read_still_stops_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    stopped = threading.Event()

    def signal_this_thread():
        with (tmp_path / "pipe").open("w"):
            time.sleep(0.5)
            signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
            stopped.wait(60)

    threading.Thread(target=signal_this_thread, daemon=True).start()
    with pytest.raises(Aborted) as aborted:
        from_path(tmp_path / "pipe")
    stopped.set()
    assert aborted.value.report.not_judged == "the run was stopped by SIGTERM"


def test_a_run_that_is_stopped_while_it_checks_leaves_the_rest_unchecked(tmp_path):
    write_files(tmp_path, {"all.json": json.dumps(as_list(scenes.three_faults()))})
    with SavedFiles(None, print, set()) as files:
        files.survey([str(tmp_path)])
        report = diagnose(Scan(Source(files.snapshot, files.load, files.errors, lambda: "stopped"), Settings()))
    assert report.findings == []
    assert [each.message for each in report.errors] == ["stopped"]
    assert {each.reason for each in report.unchecked} == {"stopped"}
