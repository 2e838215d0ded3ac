"""Runs the checks on saved files, in this process."""

from repair.cli import sources
from repair.cli.console import Console
from repair.cli.options import Options
from repair.engine.scanning.plans import diagnose
from tests.support.trees import write_files


def from_path(*paths, now=None, **settings):
    options = Options(**{"from": [*map(str, paths)]}, **({"now": now} if now else {}), **settings)
    report = sources.read(diagnose, options, Console("none", asks=False))
    assert [each for each in report.errors if each.verb == "check"] == []
    return report


def from_files(root, files, **settings):
    return from_path(write_files(root, files), **settings)
