"""Signs that OLM v1's controllers do not work."""

from dataclasses import replace
from datetime import datetime

from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.stalls import STALLED, controllers, stalled, with_controllers
from repair.model.olm_v1 import ClusterExtension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.workloads import Deployment

_CONTROLLER, _CATALOGD = "operator-controller-controller-manager", "catalogd-controller-manager"


def _is_controller(deployment: Deployment) -> bool:
    return deployment.name == _CONTROLLER


def _is_catalogd(deployment: Deployment) -> bool:
    return deployment.name == _CATALOGD


def _stalled(on: Resource, sign: str, controller: str, began: datetime | None, dated: bool) -> Fault:
    fault = stalled("OLM v1", on, sign, controller, began, f"--field-selector=metadata.name={controller}")
    down = failures.CONTROLLER_DOWN if controller == _CONTROLLER else failures.CATALOGD_DOWN
    return replace(fault, dated=dated, explains=[down])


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
    fault = _stalled(extension, sign, _CONTROLLER, began, dated=is_new or extension.spec_written is not None)
    fault = replace(fault, home=extension.install_namespace)
    fault = with_controllers(fault, controllers(_is_controller, snapshot, settings), snapshot, settings)
    return fault if fault.on == extension else replace(fault, home="")


def stopped(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if not (_is_controller(deployment) or _is_catalogd(deployment)) or deployment.available:
        return None
    since = deployment.unavailable_since
    if is_young(since or deployment.created, snapshot, settings):
        return None
    fault = _stalled(
        deployment, f"{deployment} is not available", deployment.name, since or deployment.created, bool(since)
    )
    return with_controllers(replace(fault, evidence=[]), [deployment], snapshot, settings)


CHECKS = (Check((STALLED,), (ClusterExtension,), unanswered), Check((STALLED,), (Deployment,), stopped, extra=True))
