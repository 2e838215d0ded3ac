"""What every fault that keeps a CSV from succeeding has in common."""

from repair.checks import symptoms
from repair.checks.check import Code, Fault
from repair.model import kubectl
from repair.model.cause import Cause
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.olm.victims import blocked_by, is_upgrade


def on_csv(code: Code, csv: CSV, cause: Cause, snapshot: Snapshot) -> Fault:
    half_done = [symptoms.mid_upgrade(csv.namespace)] if is_upgrade(csv, snapshot) else []
    return Fault(
        code,
        csv,
        cause.summary,
        cause.evidence,
        cause.advice,
        gist=cause.brief,
        hints=cause.hints,
        began=csv.unsettled_since,
        dated=csv.dated,
        blocks=blocked_by(csv, snapshot),
        next_steps=[kubectl.command("describe", csv.KIND, csv.namespace, csv.name)],
        explains=[symptoms.csv(csv.namespace, csv.name), *half_done],
    )
