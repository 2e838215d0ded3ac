"""The finding that OLM itself does not work."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.pods import why_not_running
from repair.checks.pods.reasons import READS
from repair.model import kubectl
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.csv import CSV
from repair.model.olm.installplan import InstallPlan
from repair.model.olm.subscription import Subscription
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot, unless_unknown
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller, deployments_running, down

STALLED = Code(
    "olm-stalled",
    "OLM itself is not working",
    symptom="A new Subscription or CSV never gets a status, or an InstallPlan stays Installing and gives no message.",
    cause="One of OLM's own controllers does not run, or hangs.",
    remedy="Get the controller's pod running, or read its log and restart it. OLM then catches up by itself.",
    reads=may("list", Subscription, CSV, InstallPlan, CatalogSource, Deployment) + READS,
)


V0 = (Controller.CATALOG_OPERATOR, Controller.OLM_OPERATOR)


def stalled(on: Resource, sign: str, controller: Controller, began: datetime | None) -> Fault:
    """It explains whatever has that controller in its `explained_by`."""
    olm, name = "OLM" if controller in V0 else "OLM v1", controller.value
    return Fault(
        STALLED,
        on,
        f"{olm} is not working: {sign}.",
        [f"The symptom is that {sign}"],
        f"Make sure that {olm}'s Deployment {name} runs. If it does, read its log and restart it.",
        gist=f"{olm} is not working",
        began=began,
        next_steps=[kubectl.listing(Deployment.KIND, "", "--all-namespaces", f"--field-selector=metadata.name={name}")],
        explains=[controller],
        cause=olm,
    )


def with_controllers(
    fault: Fault, controllers: Sequence[Controller], snapshot: Snapshot, settings: CheckSettings
) -> Fault:
    """Adds what OLM's own Deployments show. If one is down, the finding is on that one."""
    stopped = [found for each in controllers if (found := down(each, snapshot, settings.scope))]
    if not stopped:
        running = [found for each in controllers for found in deployments_running(each, snapshot, settings.scope)]
        own = [each for each in running if each.available]
        seen = [f"{each} is available, so it may hang" for each in own] or ["OLM's own Deployments were not found"]
        steps = [kubectl.logs(each.namespace, f"deployment/{each.name}", "--tail=100") for each in own]
        return replace(fault, evidence=[*fault.evidence, *seen], next_steps=[*fault.next_steps, *steps])
    first = stopped[0]
    reasons = [f"{each} is not available.{_because(each, snapshot)}" for each in stopped]
    return replace(
        fault,
        on=first if first.namespace in settings.scope else fault.on,
        summary=f"OLM is not working: {reasons[0]}",
        evidence=[*fault.evidence, *reasons],
        advice=f"Get the pod of {first} running. OLM then catches up by itself.",
        began=fault.since,
        blocks=[fault.on, *fault.blocks],
        next_steps=[kubectl.command("describe", first.KIND, first.namespace, first.name)],
        explained_by=(),
    )


def _because(deployment: Deployment, snapshot: Snapshot) -> str:
    why = unless_unknown(lambda: why_not_running(deployment, snapshot), None)
    return f" {why.summary}" if why else ""
