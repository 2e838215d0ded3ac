"""Takes out each safety guard in turn, in a copy of the project, and checks that a test then fails."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.mutations.guards import GUARDS

ROOT = Path(__file__).parents[2]


def mutations():
    return [(*where, *edit) for where, edits in GUARDS.items() for edit in edits]


def pytest(copy, tests):
    command = [sys.executable, "-B", "-m", "pytest", "-xq"]
    # Without it, a test that starts the installed command would run the checkout.
    env = os.environ | {"PYTHONPATH": str(copy)}
    return subprocess.run([*command, *f"tests/{tests}".split()], cwd=copy, env=env, capture_output=True, text=True)


def is_noticed(copy, file, tests, guard, replacement):
    path = copy / "repair" / file
    original = path.read_text()
    path.write_text(original.replace(guard, replacement, 1))
    try:
        done = pytest(copy, tests)
    finally:
        path.write_text(original)
    # Anything but a failed test, such as a syntax error, proves nothing.
    return done.returncode == 1 and " failed" in done.stdout.splitlines()[-1]


def main():
    chosen = [each for each in mutations() if len(sys.argv) < 2 or any(word in each[0] for word in sys.argv[1:])]
    if stale := [
        f"{file}: {guard}" for file, _, guard, _ in chosen if guard not in (ROOT / "repair" / file).read_text()
    ]:
        sys.exit("\n".join(["These are no longer in the source. Correct them in tools/mutations/guards.py:", *stale]))
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(ROOT, Path(folder) / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__")))
        for tests in dict.fromkeys(each[1] for each in chosen):
            if pytest(copy, tests).returncode:
                sys.exit(f"tests/{tests} fails with every guard in place, so it can show nothing")
        for each in chosen:
            noticed = is_noticed(copy, *each)
            missed += not noticed
            print(f"{'noticed' if noticed else 'MISSED '} {each[0]}: {each[2].strip()!r} -> {each[3]!r}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} were noticed.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
