"""Deletes a Deployment whose selector an upgrade changes, so that OLM creates it again."""

from collections.abc import Sequence
from functools import partial

from repair.checks.upgrades.deployments import IMMUTABLE, OldSelectors, in_the_way, is_refusal
from repair.model.olm import CSV_KIND, OWNER, OWNER_NAMESPACE
from repair.model.olm.csv import CSV
from repair.model.snapshot import Snapshot
from repair.model.workloads import WholeDeployment
from repair.olm.controllers import Controller
from repair.olm.neighbours import neighbours_in
from repair.olm.replacement_chains import chains_in
from repair.repairs import removal
from repair.repairs.repair import Context, Reaction, Refused, Repair, Sign, Steps, Why


class DeploymentKept(Why):
    ANOTHERS = "{deployment} does not belong to this operator's CSVs", "Find out what runs it before you delete it."


def remove(facts: OldSelectors, context: Context) -> Steps:
    (csv, deployments), snapshot = facts, context.snapshot
    chains = chains_in(snapshot, csv.namespace)
    chain = {csv.replaces, *(each.name for each in chains.chain_of(csv))} - {""}
    for each in deployments:
        if not _belongs_to(each, chain):
            raise Refused(DeploymentKept.ANOTHERS, deployment=each)
    is_enabled = IMMUTABLE.name in context.settings.repairs
    listed = ", ".join(each.name for each in deployments)
    return Steps(
        [change for each in deployments for change in removal.remove_deployment(each, snapshot, is_enabled)],
        f"Delete Deployment {listed}, and OLM creates it again. The operator restarts. What it owns is kept.",
        acceptance=partial(_reaction, csv, deployments),
        restarts=csv,
        affects=[*neighbours_in(snapshot, csv.namespace).recording[csv.name], *filter(None, [chains.predecessor(csv)])],
    )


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
    is_back = any(each not in deleted for each in in_the_way(csv, snapshot))
    if failure and (is_back or not is_refusal(failure)):
        return Reaction(Sign.REJECTED, f"OLM says again: {failure}")
    return Reaction(Sign.NONE if csv.version == before.version else Sign.WORKING, f"The CSV is still {csv.phase}")


REPAIRS = (
    Repair(
        IMMUTABLE,
        remove,
        remedy="Scales the Deployment to zero and deletes it, unless the old operator says Upgradeable=False. OLM "
        "creates it again. What it owns is orphaned and stays.",
        risk="The operator, its webhooks and its APIs are down until the new pod is ready.",
        writes=removal.WRITES,
        needs=(Controller.OLM_OPERATOR,),
    ),
)
