"""Runs the checks on saved files, in this process."""

from repair import Settings
from repair.engine.observer import Observer
from repair.engine.saved import plan_dump
from repair.model.times import parse_time
from tests.support.trees import write_files


def from_path(path, now=None, **settings):
    return plan_dump([str(path)], parse_time(now), Settings(**settings), Observer())


def from_files(root, files, **settings):
    return from_path(write_files(root, files), **settings)
