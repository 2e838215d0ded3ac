"""CSVs that do not reach Succeeded, for no reason that another check knows."""

import re
from collections import defaultdict

from repair.checks import symptoms
from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.operatorgroup import OperatorGroup
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot
from repair.model.words import some
from repair.olm.victims import blocked_by, is_replaced, is_upgrade

_STUCK = ("Pending", "InstallReady", "Installing", "Replacing", "Failed")
_BAD_BUNDLE = ("install strategy invalid", "webhook rules cannot include", "CSV contains repeated WebhookDescription")
_TOO_OLD = re.compile(r"minKubeVersion \(([^()]{1,80})\) > server version \(([^()]{1,80})\)")

STUCK = Code(
    "csv-stuck",
    "A CSV does not reach Succeeded",
    symptom='The CSV stays Pending, Installing, Replacing or Failed, with RequirementsNotMet, "one or more '
    'requirements couldn\'t be found", InstallCheckFailed or "install timeout".',
    cause="A CRD, an API or a permission that it requires is missing, or its Deployment does not become ready.",
    remedy="Supply the requirement that the finding names, or look at the operator's pods.",
    reads=may("list", CSV, Subscription, OperatorGroup),
)


def examine(summary: CSVSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = summary.namespace
    if summary.phase not in _STUCK or is_replaced(summary, snapshot):
        return None
    if summary.phase == "Replacing":
        # Its successor may be among the CSVs that were not saved.
        snapshot.require(CSVSummary, namespace)
    csv = snapshot.get(CSV, namespace, summary.name)
    # Every healthy install passes through these phases.
    if csv is None or csv.phase not in _STUCK or is_young(csv.unsettled_since, snapshot, settings):
        return None
    why, advice = _diagnosis(csv, snapshot)
    upgrade = is_upgrade(csv, snapshot)
    unready = [symptoms.not_ready(namespace, csv.name), *(symptoms.workload(namespace, n) for n in csv.deployments)]
    return Fault(
        STUCK,
        csv,
        f"It is stuck in {csv.phase}: {why.rstrip('.')}.",
        [
            *([f"{csv.reason}: {csv.message}"] if csv.reason else []),
            *(f"Unmet requirement: {each}" for each in csv.unmet),
            *([f"CSV {csv.replaces}, which it replaces, is still there"] if upgrade else []),
            *([] if csv.dated else ["It goes round its phases, and OLM's history of it shows no success"]),
        ],
        advice,
        gist=f"CSV is {csv.phase}: {why}",
        began=csv.unsettled_since,
        dated=csv.dated,
        blocks=blocked_by(csv, snapshot),
        next_steps=[kubectl.command("describe", csv.KIND, namespace, csv.name)],
        explains=[symptoms.mid_upgrade(namespace)] if upgrade or csv.phase == "Replacing" else [],
        explained_by=[
            symptoms.csv(namespace, csv.name),
            symptoms.stuck(namespace, csv.name),
            symptoms.every_csv(namespace),
            *(() if csv.unmet else unready),
        ],
    )


def _diagnosis(csv: CSV, snapshot: Snapshot) -> tuple[str, str]:
    for each in csv.unmet:
        if too_old := _TOO_OLD.search(each.message):
            return (
                f"it needs Kubernetes {too_old[1]} or later (minKubeVersion), and the cluster runs {too_old[2]}",
                "Upgrade the cluster, or install a version of the operator that supports this one.",
            )
    if csv.unmet:
        return f"it lacks {csv.unmet[0]}", "Supply what it lacks. OLM then carries on."
    # Between two failures, its message says only that OLM tries again.
    failure = next((each for each in reversed(csv.failures) if each and each != "install timeout"), "")
    why = (failure if not csv.dated else "") or csv.message or csv.reason or "OLM gives no reason"
    if why.startswith("install strategy failed"):
        return why, "The API server refuses one of the operator's objects. Fix what the message names."
    if "conflicting CRD owner" in why:
        rivals = some(_other_owners(csv, snapshot)) or "another CSV"
        return f"{rivals} in this namespace owns one of its CRDs too", "Uninstall one of the two operators."
    if why.startswith(_BAD_BUNDLE):
        return why, "Only a corrected bundle helps. Report it to the operator's publisher."
    return why, "Look at the operator's pods and their logs."


def _other_owners(csv: CSV, snapshot: Snapshot) -> list[str]:
    def index() -> dict[str, list[str]]:
        found = defaultdict(list)
        for each in snapshot.seen(CSV, csv.namespace):
            for name in each.owned_crds:
                found[name].append(each.name)
        return found

    owners = snapshot.derived(index, csv.namespace)
    return sorted({name for crd in csv.owned_crds for name in owners[crd]} - {csv.name, csv.replaces})


CHECKS = (Check((STUCK,), (CSVSummary,), examine),)
