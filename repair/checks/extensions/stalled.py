"""Signs that OLM v1's controllers do not work."""

from dataclasses import replace
from datetime import datetime, timedelta

from repair.checks.ages import is_young
from repair.checks.check import Check, CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.extensions.stuck import STUCK
from repair.checks.stalls import STALLED, stalled, with_controllers
from repair.model import kubectl
from repair.model.olm_v1 import ClusterExtension
from repair.model.resource import Resource
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO, stamp
from repair.model.workloads import Deployment
from repair.olm.controllers import Controller, deployments_running, down

#: The controller takes extensions in turn, so an answer this soon after a change may have been under way.
_QUEUE = timedelta(minutes=1)
_EXPLAINS = {Controller.OPERATOR_CONTROLLER: failures.CONTROLLER_DOWN, Controller.CATALOGD: failures.CATALOGD_DOWN}


def _stalled(on: Resource, sign: str, controller: Controller, began: datetime | None, dated: bool) -> Fault:
    fault = stalled("OLM v1", on, sign, controller.value, began, f"--field-selector=metadata.name={controller.value}")
    return replace(fault, dated=dated, explains=[_EXPLAINS[controller]])


def unanswered(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    if extension.is_current("Progressing") or extension.deleting or extension.install_namespace not in settings.scope:
        return None
    began = failures.unanswered_since(extension)
    # The controller takes a moment to get to every change.
    if is_young(began, snapshot, settings):
        return None
    is_new = extension.progressing is None
    dated = is_new or extension.spec_written is not None
    if fault := _passed_over(extension, began, dated, snapshot, settings):
        return fault
    sign = f"it has not answered the last change to {extension}"
    sign = f"it has never written a status for {extension}" if is_new else sign
    fault = _stalled(extension, sign, Controller.OPERATOR_CONTROLLER, began, dated)
    fault = replace(fault, home=extension.install_namespace)
    fault = with_controllers(fault, [Controller.OPERATOR_CONTROLLER], snapshot, settings)
    return fault if fault.on == extension else replace(fault, home="")


def _passed_over(
    extension: ClusterExtension, began: datetime | None, dated: bool, snapshot: Snapshot, settings: CheckSettings
) -> Fault | None:
    """The controller works, if it has answered another extension since. Then only this status fails to be written."""

    def last_answered() -> ClusterExtension | None:
        answered = [each for each in snapshot.seen(ClusterExtension) if each.is_current("Progressing")]
        return max(answered, key=lambda each: each.answered or LONG_AGO, default=None)

    other = snapshot.derived(last_answered)
    # If the change has no time, only an answer of just now is surely later.
    after = began + _QUEUE if began and dated else snapshot.now - _QUEUE
    if other is None or other.answered is None or other.answered <= after:
        return None
    if down(Controller.OPERATOR_CONTROLLER, snapshot, settings.scope):
        return None
    running = deployments_running(Controller.OPERATOR_CONTROLLER, snapshot, settings.scope)
    return Fault(
        STUCK,
        extension,
        "The controller works, but writes no status for the current spec of this extension.",
        [f"It wrote the status of {other} later, at {stamp(other.answered)}", *failures.seen(extension)],
        f"Search the log of operator-controller for {extension.name}, where the real error is. Often the API server "
        "refuses the status because its message is too long, as with a long list of refused CRD changes.",
        gist="its status is not written",
        began=began,
        dated=dated,
        next_steps=[kubectl.logs(each.namespace, f"deployment/{each.name}", "--tail=1000") for each in running],
        home=extension.install_namespace,
    )


def stopped(deployment: Deployment, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    controller = next((each for each in _EXPLAINS if each.value == deployment.name), None)
    if controller is None or deployment.available or deployment != down(controller, snapshot, settings.scope):
        return None
    since = deployment.unavailable_since
    if is_young(since or deployment.created, snapshot, settings):
        return None
    fault = _stalled(deployment, f"{deployment} is not available", controller, since or deployment.created, bool(since))
    return with_controllers(replace(fault, evidence=[]), [controller], snapshot, settings)


CHECKS = (
    Check((STALLED, STUCK), (ClusterExtension,), unanswered),
    Check((STALLED,), (Deployment,), stopped, extra=True),
)
