"""A repair is one module and one line, and gets every guard without naming one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import repair
from tests.support import command
from tests.support import objects as o
from tests.support.manifests import ROOT


def test_the_example_in_the_docs_obeys_every_guard(world):
    package = Path(shutil.copytree(Path(repair.__file__).parent, world.folder / "repair"))
    example = (ROOT / "docs/architecture.md").read_text().partition("```python\n")[2].partition("```")[0]
    (package / "repairs/channel.py").write_text(example)
    registry = package / "registry.py"
    registry.write_text(registry.read_text().replace('    "rollback",\n', '    "rollback",\n    "channel",\n'))
    world.load([o.subscription(), o.subscription("beta", annotations=o.IGNORE)])

    def run(*flags):
        line = [sys.executable, "-m", "repair", *world.flags(), "--checks=channel-unset", "-o", "json", *flags]
        done = subprocess.run(line, cwd=world.folder, env=command.environment(), capture_output=True, timeout=120)
        return [each["reason"] or each["outcome"] for each in json.loads(done.stdout)["findings"]]

    assert run() == ["not-enabled", "opted-out"]
    assert run("--repair=channel-unset", "--max-changes=0") == ["cap", "opted-out"]
    assert world.writes() == []
    assert run("--repair=channel-unset") == ["repaired", "opted-out"]
    assert [each[1] for each in world.writes()] == ["subscriptions", "events"]
