"""Asks a repair what it makes of the cluster as a controller has left it."""

from repair import Settings, Snapshot
from repair.registry import CHECKS, CODES
from repair.settings import check_settings
from tests.support.objects import NOW
from tests.support.planning import merged


def fault_of(code, scene):
    """The one fault of that code that has a repair."""
    snapshot, settings = Snapshot.from_objects(scene, now=NOW), check_settings(Settings(repair=code))
    checks = [check for check in CHECKS if CODES[code] in check.codes]
    subjects = [(check, each) for check in checks for view in check.subjects for each in snapshot.list(view)]
    faults = [check.examine(each, snapshot, settings) for check, each in subjects]
    [fault] = [each for each in faults if each and each.code.name == code and each.changes]
    return fault


def written(scene, fault):
    """The scene just after the repair's writes."""
    objects = {each["metadata"]["uid"]: each for each in scene}
    for change in fault.changes:
        objects[change.uid] = None if change.after is None else merged(objects[change.uid], change.after)
    return list(filter(None, objects.values()))


def sign(fault, scene):
    return fault.acceptance(Snapshot.from_objects(scene, now=NOW)).sign.name
