"""Upgrades that change a Deployment's selector, which Kubernetes does not allow."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from repair.checks import symptoms
from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.model import kubectl
from repair.model.acceptance import Reaction, Sign
from repair.model.change import delete
from repair.model.fields import Json
from repair.model.olm import CSV_KIND, OWNER, OWNER_NAMESPACE
from repair.model.olm.csv import CSV, CSVSummary
from repair.model.olm.subscription import Subscription
from repair.model.snapshot import Snapshot, Unknown
from repair.model.workloads import WholeDeployment
from repair.olm.neighbours import neighbours_in
from repair.olm.replacement_chains import chains_in
from repair.olm.victims import blocked_by

#: Several errors come in brackets. Then the new Deployment is invalid by itself, and could not be created either.
_SELECTOR_REFUSED = re.compile(r'Deployment\.apps "([^"]{1,253})" is invalid: spec\.selector: Invalid value')

IMMUTABLE = Code(
    "deployment-immutable",
    "An upgrade changes the selector of the operator's Deployment",
    symptom='The new CSV goes round Pending, InstallReady and Failed, with InstallComponentFailed: "Deployment.apps '
    '... is invalid: spec.selector" and "field is immutable".',
    cause="A Deployment's selector cannot be changed, and OLM only ever updates the Deployment that is there.",
    remedy="Deletes that Deployment, if it belongs to this CSV or one that it replaces. OLM creates it again. "
    "Not while the old operator says Upgradeable=False.",
    risk="The operator restarts, and is down until the new version's pod is ready. So are its webhooks and APIs.",
    reads=may("list", CSV, Subscription, WholeDeployment),
    writes=may("delete", WholeDeployment),
)


def examine(summary: CSVSummary, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    namespace = summary.namespace
    if summary.phase not in ("Pending", "InstallReady", "Failed"):
        return None
    chains = chains_in(snapshot, CSV, namespace)
    csv = snapshot.get(CSV, namespace, summary.name)
    if csv is None or csv.unmet or chains.successors(csv) or not (csv.failures and _is_refusal(csv.failures[-1])):
        return None
    # While the old operator holds the upgrade back, OLM installs nothing, and would not create the Deployment again.
    if csv.is_held:
        return None
    older = chains.predecessor(csv)
    subs = neighbours_in(snapshot, namespace)
    fault = Fault(
        IMMUTABLE,
        csv,
        "It changes the selector of the operator's Deployment, which Kubernetes does not allow.",
        [f"OLM says: {csv.failures[-1]}"],
        "Delete the Deployment that the message names, and OLM creates it again. The operator restarts.",
        began=csv.unsettled_since,
        dated=csv.dated,
        gist="the upgrade changes its Deployment's selector",
        blocks=blocked_by(csv, snapshot),
        next_steps=[kubectl.listing(WholeDeployment.KIND, namespace, "-o", "wide")],
        explains=[symptoms.csv(namespace, csv.name), *([symptoms.mid_upgrade(namespace)] if older else [])],
    )
    try:
        in_the_way = _in_the_way(csv, snapshot)
    except Unknown as gap:
        return replace(fault, unknown=gap)
    if not in_the_way:
        return None
    chain = {csv.replaces, *(each.name for each in chains.chain_of(csv))} - {""}
    for each in in_the_way:
        if not _belongs_to(each, chain):
            advice = f"{each} does not belong to this operator's CSVs. Find out what runs it before you delete it."
            return replace(fault, advice=advice)
    listed = ", ".join(each.name for each in in_the_way)
    return replace(
        fault,
        advice=f"Delete Deployment {listed}, and OLM creates it again. The operator restarts.",
        changes=[delete(each.whole) for each in in_the_way if each.whole],
        acceptance=partial(_reaction, csv, in_the_way),
        affects=[*subs.recording(csv.name), *([older] if older else [])],
    )


def _is_refusal(message: str) -> bool:
    return bool(_SELECTOR_REFUSED.search(message)) and message.rstrip().endswith("field is immutable")


def _in_the_way(csv: CSV, snapshot: Snapshot) -> list[WholeDeployment]:
    """The message names only the first, and may be older than the Deployment that is there now."""
    found = [snapshot.get(WholeDeployment, csv.namespace, name) for name in csv.deployments]
    return [
        each
        for each in found
        if each and not each.deleting and _set_parts(csv.deployments[each.name]) not in ({}, _set_parts(each.selector))
    ]


def _set_parts(selector: Json) -> Json:
    return {key: value for key, value in selector.items() if value}


def _belongs_to(deployment: WholeDeployment, csv_names: set[str]) -> bool:
    labels = deployment.labels
    labelled = (
        labels.get(OWNER) in csv_names and labels.get(OWNER_NAMESPACE, deployment.namespace) == deployment.namespace
    )
    return labelled and all(ref.kind == CSV_KIND and ref.name in csv_names for ref in deployment.owners)


def _reaction(before: CSV, deleted: Sequence[WholeDeployment], snapshot: Snapshot) -> Reaction:
    csv = snapshot.get(CSV, before.namespace, before.name)
    if csv is None:
        return Reaction(Sign.NONE, "The CSV is gone")
    if csv.phase == "Succeeded":
        return Reaction(Sign.ACCEPTED, "The CSV has Succeeded")
    failure = csv.failures[-1] if csv.failures and csv.phase != "Installing" else ""
    # The refusal from before the delete stays in the CSV's history for a moment.
    is_back = any(each not in deleted for each in _in_the_way(csv, snapshot))
    if failure and (is_back or not _is_refusal(failure)):
        return Reaction(Sign.REJECTED, f"OLM says again: {failure}")
    return Reaction(Sign.NONE if csv.version == before.version else Sign.WORKING, f"The CSV is still {csv.phase}")


CHECKS = (Check((IMMUTABLE,), (CSVSummary,), examine),)
