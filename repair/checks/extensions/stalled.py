"""Signs that OLM v1's controllers do not work."""

from dataclasses import replace
from datetime import datetime

from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.stalls import STALLED, stalled, with_controllers
from repair.model.olm_v1 import ClusterExtension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller, down

_EXPLAINS = {Controller.OPERATOR_CONTROLLER: failures.CONTROLLER_DOWN, Controller.CATALOGD: failures.CATALOGD_DOWN}


def _stalled(on: Resource, sign: str, controller: Controller, began: datetime | None, dated: bool) -> Fault:
    fault = stalled("OLM v1", on, sign, controller.value, began, f"--field-selector=metadata.name={controller.value}")
    return replace(fault, dated=dated, explains=[_EXPLAINS[controller]])


def unanswered(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if extension.is_current("Progressing") or extension.install_namespace not in settings.scope:
        return None
    began = failures.unanswered_since(extension)
    # The controller takes a moment to get to every change.
    if is_young(began, snapshot, settings):
        return None
    is_new = extension.progressing is None
    sign = f"it has not answered the last change to {extension}"
    sign = f"it has never written a status for {extension}" if is_new else sign
    fault = _stalled(
        extension, sign, Controller.OPERATOR_CONTROLLER, began, dated=is_new or extension.spec_written is not None
    )
    fault = replace(fault, home=extension.install_namespace)
    fault = with_controllers(fault, [Controller.OPERATOR_CONTROLLER], snapshot, settings)
    return fault if fault.on == extension else replace(fault, home="")


def stopped(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    controller = next((each for each in _EXPLAINS if each.value == deployment.name), None)
    if controller is None or deployment.available or deployment != down(controller, snapshot, settings.scope):
        return None
    since = deployment.unavailable_since
    if is_young(since or deployment.created, snapshot, settings):
        return None
    fault = _stalled(deployment, f"{deployment} is not available", controller, since or deployment.created, bool(since))
    return with_controllers(replace(fault, evidence=[]), [controller], snapshot, settings)


CHECKS = (Check((STALLED,), (ClusterExtension,), unanswered), Check((STALLED,), (Deployment,), stopped, extra=True))
