"""Asks a repair what it makes of the cluster as a controller has left it."""

from repair import Settings, Snapshot
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Source
from repair.model.olm.subscription import Subscription
from repair.repairs import rollback
from tests.support.objects import NOW, NS
from tests.support.planning import merged


def scan_of(scene, **settings):
    return Scan(Source(Snapshot.from_objects(scene, now=NOW)), Settings(**settings))


def steps_of(code, scene):
    """Those of the one fault of that code that has a repair."""
    [steps] = [case.steps for case in scan_of(scene, repair=code, checks=code).everything().cases if case.steps.changes]
    return steps


def rollback_of(scene, *wrote):
    """The case of rolling alpha back, after these views and names were written. None if there is nothing to do."""
    scan = scan_of(scene)
    written = frozenset(scan.snapshot.get(view, NS, name) for view, name in wrote)
    [case] = scan.examine([(rollback.CHECK, scan.snapshot.get(Subscription, NS, "alpha"))], written)
    return case


def written(scene, steps):
    """The scene just after the repair's writes."""
    objects = {each["metadata"]["uid"]: each for each in scene}
    for change in steps.changes:
        objects[change.uid] = None if change.after is None else merged(objects[change.uid], change.after)
    return list(filter(None, objects.values()))


def sign(steps, scene):
    return steps.acceptance(Snapshot.from_objects(scene, now=NOW)).sign.name
