import subprocess
import sys

import pytest

from repair.version import __version__
from tests.support.manifests import ROOT
from tests.support.scenes import CAPTURES


def run(*arguments, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda folder: f"git+file://{ROOT}"], ids=["a wheel", "git"])
def test_an_install_gives_a_working_command_outside_the_checkout(tmp_path, world, source):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    run(programs / "pip", "install", "--quiet", "--no-compile", source(tmp_path))
    assert run(programs / "kubectl-olm_repair", "--version", cwd=tmp_path) == f"olm-repair {__version__}\n"
    assert "Nothing is stuck" in run(programs / "olm-repair", "--dry-run", *world.flags(), cwd=tmp_path)
    saved = CAPTURES / "status-lost.stuck.json"
    assert "subscription-unbound" in run(programs / "python", "-m", "repair", "--from", saved, cwd=tmp_path)
    assert list((tmp_path / "venv").rglob("repair/py.typed"))
