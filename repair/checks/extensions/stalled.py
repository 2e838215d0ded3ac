"""Extensions that the controller does not answer."""

from dataclasses import replace
from datetime import datetime, timedelta

from repair.checks.ages import is_young
from repair.checks.check import CheckSettings, Fault
from repair.checks.extensions import failures
from repair.checks.extensions.stuck import STUCK
from repair.checks.stalls import stalled, with_controllers
from repair.model import kubectl
from repair.model.olm_v1 import ClusterExtension
from repair.model.snapshot import Snapshot
from repair.model.times import LONG_AGO, stamp
from repair.olm.controllers import Controller, deployments_running, down
from repair.olm.indexes import memoized

#: The controller takes extensions in turn, so an answer this soon after a change may have been under way.
_QUEUE = timedelta(minutes=1)
_CONTROLLER = Controller.OPERATOR_CONTROLLER


def unanswered(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    began = failures.unanswered_since(extension)
    # The controller takes a moment to get to every change.
    if extension.is_current("Progressing") or extension.deleting or is_young(began, snapshot, settings):
        return None
    is_new = extension.progressing is None
    dated = is_new or extension.spec_written is not None
    if fault := _status_not_written(extension, began, dated, snapshot, settings):
        return fault
    lack = "never written a status for" if is_new else "not answered the last change to"
    fault = stalled(extension, f"it has {lack} {extension}", _CONTROLLER, began)
    return with_controllers(replace(fault, dated=dated), [_CONTROLLER], snapshot, settings)


def _status_not_written(
    extension: ClusterExtension, began: datetime | None, dated: bool, snapshot: Snapshot, settings: CheckSettings
) -> Fault | None:
    """The controller works, if it has answered another extension since. Then only this status fails to be written."""

    other = _last_answered(snapshot)
    # If the change has no time, only an answer of just now is surely later.
    after = began + _QUEUE if began and dated else snapshot.now - _QUEUE
    if not (other and other.answered and other.answered > after) or down(_CONTROLLER, snapshot, settings.scope):
        return None
    running = deployments_running(_CONTROLLER, snapshot, settings.scope)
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
    )


@memoized
def _last_answered(snapshot: Snapshot) -> ClusterExtension | None:
    answered = [each for each in snapshot.seen(ClusterExtension) if each.is_current("Progressing")]
    return max(answered, key=lambda each: each.answered or LONG_AGO, default=None)
