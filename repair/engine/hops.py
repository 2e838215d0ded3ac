"""Lets one run make a whole hop of `approve-up-to`: end a stall, approve the plan, and end the stall after it."""

import time
from functools import partial

from repair.checks.check import Fault
from repair.engine import policy
from repair.engine.access import Access
from repair.engine.executor import execute
from repair.engine.scanning.scan import Results
from repair.health.states import after_repairs
from repair.repairs.pinned_version import PINNED, Hop, Stalled, is_upgrading


def follow_hops(results: Results, access: Access) -> None:
    """Each write that OLM took is followed by the next one that it makes due. They are added to the results."""
    latest = results.cases
    for _ in range(2):
        names = tuple(sorted({each.fault.namespace for each in latest if each.fault.code is PINNED and each.confirmed}))
        if access.settings.only or not (names and _wait_for_olm(names, access)):
            return
        # One hop for each namespace in a run, so that a release that soon crashes is not upgraded further.
        hopped = {each.fault.namespace for each in results.cases if each.applied and isinstance(each.fault.facts, Hop)}
        room = access.settings.max_changes - sum(bool(each.applied) for each in results.cases)
        settings = access.settings.model_copy(update={"namespace": names, "max_changes": room})
        fresh = access.new_scan(settings).everything()
        latest = fresh.cases = [each for each in fresh.cases if _is_due(each.fault, hopped)]
        policy.choose(latest, settings)
        execute(fresh, access)
        results.cases += latest
        results.operators = after_repairs(results.operators, results.cases, names, fresh.operators)


def _is_due(fault: Fault, hopped: set[str]) -> bool:
    return isinstance(fault.facts, Stalled) or (isinstance(fault.facts, Hop) and fault.namespace not in hopped)


def _wait_for_olm(namespaces: tuple[str, ...], access: Access) -> bool:
    """For at most half of the time that is left. False if the run has to end."""
    deadline = time.monotonic() + access.budget.left() / 2
    while access.may_write() and time.monotonic() < deadline:
        scan = access.new_scan(access.settings)
        if True not in scan.evaluate([partial(is_upgrading, each, scan.snapshot) for each in namespaces]):
            break
        access.observer.progress("Waiting for OLM to finish the upgrade")
        access.budget.pause(4 * access.pace.poll)
    return access.may_write()
