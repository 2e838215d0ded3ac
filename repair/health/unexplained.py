"""The finding for an operator that is stuck, and that no check has anything on."""

from repair.checks.check import Code, Fault, may
from repair.health.source import Health
from repair.model import kubectl
from repair.model.apiserver import APIService
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.workloads import Deployment, Job
from repair.olm.installations import Installation

UNEXPLAINED = Code(
    "operator-unexplained",
    "An operator is not healthy, and no other check knows why",
    symptom="The operator does not install, upgrade or run, and nothing else is reported for it.",
    cause="Unknown. An operator counts as healthy only when that is proved, and the finding says which proof failed.",
    remedy="Start from what the finding saw. Then read the objects' Events, and OLM's logs.",
    reads=may("list", Subscription, CSV, InstallPlan, CatalogSource, Deployment, APIService, Job),
    terminating=True,
)


def unexplained(installation: Installation, health: Health) -> Fault:
    on = installation.subject
    return Fault(
        UNEXPLAINED,
        on,
        f"It is not healthy, and no check knows why: {health.cause}.",
        health.evidence or [health.cause],
        UNEXPLAINED.remedy,
        began=health.began,
        dated=health.dated,
        next_steps=[
            kubectl.command("describe", each.KIND, each.namespace, each.name) for each in (on, *installation.parts)
        ],
        home=installation.namespace,
    )
