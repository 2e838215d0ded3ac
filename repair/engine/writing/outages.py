"""Tells of an operator that a repair has stopped and not brought back."""

from functools import partial

from repair.engine.access import Access
from repair.engine.case import Case
from repair.model.olm.csv import CSV
from repair.model.report import Error, Outcome
from repair.repairs.repair import as_it_is_now


def report_outage(case: Case, access: Access) -> None:
    csv = case.steps.restarts
    # A change to the fault's own object, such as Manual approval, stops nothing.
    if csv is None or case.outcome is Outcome.REPAIRED or all(each.target == case.fault.on for each in case.applied):
        return
    scan = access.recheck()
    [now] = scan.evaluate([partial(as_it_is_now, csv, scan.snapshot)])
    if not (isinstance(now, CSV) and now.phase == "Succeeded"):
        command = case.tool_command(access.settings).line(access.settings.cluster_flags)
        access.errors.append(
            Error(
                "outage",
                csv.KIND.plural,
                csv.namespace,
                None,
                f"The operator is down or broken: the repair of {csv} stopped half-way. To go on, run `{command}`.",
            )
        )
