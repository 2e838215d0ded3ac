"""CSVs whose pods do not run, whatever phase they show."""

from dataclasses import replace

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Fault
from repair.checks.pods import pod_failing
from repair.model.olm.csv import CSV
from repair.model.report import State
from repair.model.snapshot import Snapshot
from repair.olm.deployments import deployments_of
from repair.olm.victims import blocked_by, csv_names, is_replaced, is_upgrade

_CONFIG = "Set that in the Subscription's spec.config, since OLM undoes changes to the Deployment."


def examine(csv: CSV, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if csv.terminating:
        return None
    namespace = csv.namespace
    # The two CSVs of an upgrade name the same Deployment. Its pods are those of the one that OLM has labelled.
    found = deployments_of(csv, snapshot)
    own = [each for each in found if each.owner == csv.name or each.owner not in csv_names(snapshot, namespace)]
    fault = pod_failing(own, snapshot, settings, _CONFIG, csv)
    if fault is None or (fault.state is None and csv.phase == "Succeeded"):
        return fault
    unsettled = csv.unsettled_since if csv.phase not in ("Succeeded", "Replacing") else None
    if unsettled and is_young(fault.began, snapshot, settings) and not is_young(unsettled, snapshot, settings):
        # Each of OLM's attempts can make a new pod, and a young cause would hide the old symptom forever.
        fault = replace(fault, began=unsettled, dated=False)
    holds_upgrade = is_upgrade(csv, snapshot) and not is_replaced(csv, snapshot)
    return replace(
        fault,
        evidence=[*fault.evidence, f"CSV {csv.name} is {csv.phase or 'new'}"],
        involves=[csv],
        state=State.STUCK,
        blocks=blocked_by(csv, snapshot),
        explains=[
            symptoms.not_ready(namespace, csv.name),
            *([symptoms.mid_upgrade(namespace)] if holds_upgrade else []),
        ],
        explained_by=[*fault.explained_by, symptoms.every_csv(namespace)],
    )
