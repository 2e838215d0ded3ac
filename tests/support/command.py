"""Runs the installed command as a user would."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

COMMAND = str(Path(sys.executable).parent / "olm-repair")


# Under nohup SIGHUP is ignored, and a child inherits that. A handler ignores it too, and is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda number, frame: None)


def environment(**variables):
    """Nothing of the developer's own: above all, no kubeconfig. `make mutations` needs PYTHONPATH."""
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return kept | {"HOME": "/nonexistent", "LANG": "C.UTF-8"} | variables


def start(*arguments, env=None, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([COMMAND, *map(str, arguments)], env=environment(**env or {}), text=True, **options)


class Finished:
    def __init__(self, child):
        try:
            self.out, self.err = child.communicate(timeout=120)
        finally:
            child.kill()
        self.status = child.returncode
        assert "Traceback" not in self.err, self.err
        assert "a bug in olm-repair" not in f"{self.out}{self.err}", (self.out, self.err)

    @property
    def report(self):
        return json.loads(self.out)

    @property
    def verdicts(self):
        return [(each["code"], each["name"], each["outcome"]) for each in self.report["findings"]]


def olm_repair(*arguments, **options):
    return Finished(start(*arguments, **options))


def at_a_terminal(*arguments, env=None, at_the_question=None):
    """Returns the exit status and all that the terminal showed."""
    screen, terminal = pty.openpty()
    child = start(*arguments, env=env, stdin=terminal, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    try:
        with suppress(OSError):
            while select.select([screen], [], [], 60)[0] and (chunk := os.read(screen, 65536)):
                shown += chunk
                if at_the_question and shown.endswith(b"[y/N] "):
                    at_the_question(child, lambda keys: os.write(screen, keys))
        return child.wait(10), shown.decode()
    finally:
        child.kill()
        os.close(screen)
