"""The one executor: it asks, writes, waits for the controllers, and records. Every command that writes ends here."""

import time

from repair.engine import policy
from repair.engine.access import Access
from repair.engine.scanning.scan import Results
from repair.engine.writing import events
from repair.engine.writing.confirmation import Confirmation
from repair.engine.writing.outages import report_outage
from repair.engine.writing.steps import make_all
from repair.health.states import after_repairs
from repair.model.report import Operator, Outcome, Reason, run_error


def execute(results: Results, access: Access) -> None:
    """Makes the planned repairs, unless it is a dry run. Each case gets its outcome."""
    for choice, cases in policy.chosen(results.cases, access.settings).items():
        if len(cases) > 1:
            access.errors.append(run_error(f"--only {choice} {policy.AMBIGUOUS}"))
        elif not cases:
            access.observer.warn(f"--only {choice} matches no finding that has a repair")
    if access.settings.dry_run != "client":
        _write(results, access)
    if access.halted and not access.budget.ended:
        access.errors.append(run_error(access.halted))


def _write(results: Results, access: Access) -> None:
    dry, in_order = access.dry, policy.in_order_of_need(results.cases)
    planned = [case for case in in_order if case.outcome is Outcome.PLANNED]
    if planned and not dry and access.may_write() and not _is_confirmed(results, access):
        for case in planned:
            case.end(Outcome.SKIPPED, Reason.STOPPED if access.budget.stopped else Reason.DECLINED)
        return
    # A person who was asked has agreed only to what was shown.
    made = make_all(planned if access.observer.asks and not dry else in_order, len(planned), access)
    if not dry:
        Confirmation(access).await_all(made)
    for case in in_order:
        if case.applied:
            report_outage(case, access)
            events.record_repair(case, access)
    for case in results.cases:
        if case.outcome is Outcome.REPAIRED:
            hops = ", ".join(f"{each.from_ or '(not installed)'} -> {each.to}" for each in case.steps.starts)
            what = f"Approved {hops}" if hops else f"Repaired {case.fault.code.name}"
            access.observer.info(f"{what} on {case.fault.on}")
        if not (access.commanded or dry or access.settings.only):
            events.warn_once(case, access)
    results.operators = _operators_after(results, access)
    # A read that failed during a wait does not matter once the repair is known to have held.
    if any(case.outcome is not Outcome.REPAIRED for case in planned):
        access.errors += [error for errors in access.later_errors for error in errors]


def _is_confirmed(results: Results, access: Access) -> bool:
    plan, asked = access.scan.report(results), time.monotonic()
    try:
        return access.observer.confirm(plan)
    finally:
        access.budget.extend(time.monotonic() - asked)


def _operators_after(results: Results, access: Access) -> list[Operator]:
    """A repair proves nothing about an operator's state, so the namespaces that had one are read again."""
    repaired = [case.fault for case in results.cases if case.outcome is Outcome.REPAIRED]
    touched = {name for fault in repaired for name in (fault.namespace, *(each.namespace for each in fault.blocks))}
    names = tuple(sorted(touched & {each.namespace for each in results.operators}))
    if not names:
        return results.operators
    scan = access.new_scan(access.settings.model_copy(update={"namespace": names, "repair": ("none",)}))
    return after_repairs(results.operators, results.cases, names, scan.everything().operators)
