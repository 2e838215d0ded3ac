"""Asks a fault's repair for its steps, and applies the rules that hold for every repair. Pure."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.check import Fault
from repair.engine.case import Case
from repair.model.snapshot import Unknown
from repair.olm.controllers import down
from repair.olm.freed_upgrades import freed_upgrades, needs_approval
from repair.repairs.repair import Context, Refused, Repair, Steps, Why

CSV_CLEANUP = "operators.coreos.com/csv-cleanup"


class Unsafe(Why):
    FINALIZERS = "{object} has finalizers, so a delete would hang", "Find out who needs it."
    CONTROLLER_DOWN = "{controller} is down, and the repair needs it", "Bring that back first, and run this again."


def propose(case: Case, repair: Repair, context: Context) -> None:
    """Gives the case its steps, or the reason why it has none."""
    fault = case.fault
    if fault.facts is None:
        return
    if not (repair.shown_while_off or fault.code.name in context.settings.repairs):
        case.not_enabled = True
        return
    try:
        steps = repair.steps(fault.facts, context)
        if fault.unknown:
            return
        _require_safe(fault, steps, repair, context)
    except Refused as refusal:
        case.fault, case.refusal = _refused(fault, refusal, repair), refusal.with_traceback(None)
    except Unknown as gap:
        if repair.commanded:
            raise
        case.fault = replace(fault, unknown=gap.with_traceback(None))
    else:
        case.steps = steps
        case.fault = replace(
            fault,
            summary=steps.summary or fault.summary,
            advice=steps.advice or fault.advice,
            evidence=[*fault.evidence, *steps.evidence],
            cause=steps.one_for or fault.cause,
            began=steps.began or fault.began,
            dated=fault.dated or steps.began is not None,
        )
        _note_upgrades(case, context)


def _require_safe(fault: Fault, steps: Steps, repair: Repair, context: Context) -> None:
    targets = [change.target for change in steps.changes]
    if damaged := next((each for each in (fault.on, *fault.involves, *targets) if each.damaged), None):
        raise Unknown(f"{damaged} is malformed")
    for change in steps.changes:
        # OLM removes its own finalizer from a CSV.
        if change.verb == "delete" and set(change.target.finalizers) - {CSV_CLEANUP}:
            raise Refused(Unsafe.FINALIZERS, object=change.target)
    for controller in repair.needs if steps.changes else ():
        if deployment := down(controller, context.snapshot, context.settings.scope):
            raise Refused(Unsafe.CONTROLLER_DOWN, controller=deployment)


def _refused(fault: Fault, refusal: Refused, repair: Repair) -> Fault:
    advice = refusal.why.advice.format(advice=fault.advice, **refusal.facts).strip()
    fault = replace(fault, evidence=[*fault.evidence, *refusal.evidence])
    if repair.commanded:
        return replace(fault, summary=f"{fault.summary} {repair.refused}: {refusal}.".lstrip(), advice=advice)
    return replace(fault, advice=f"{repair.refused}, because {refusal}. {advice}".rstrip())


def _note_upgrades(case: Case, context: Context) -> None:
    namespace, snapshot = case.fault.on.namespace, context.snapshot
    held = {*symptoms.nothing_installs(namespace), symptoms.mid_upgrade(namespace)}
    if starts := case.steps.starts:
        case.approval, case.upgrades = starts[0].approval, starts
    elif case.steps.frees_upgrades or not held.isdisjoint(case.fault.explains):
        case.approval = "Manual" if needs_approval(namespace, snapshot) else "Automatic"
        if context.settings.hold_upgrades or not snapshot.is_recheck:
            case.upgrades = freed_upgrades(namespace, snapshot)
