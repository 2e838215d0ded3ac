"""Deletes the pending Helm record that blocks a ClusterExtension."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from repair.checks.check import CheckSettings, may
from repair.checks.extensions.failures import release_is_pending
from repair.checks.extensions.releases import PENDING
from repair.model.change import delete
from repair.model.olm_v1 import ClusterExtension, ReleaseRecord
from repair.model.snapshot import Snapshot, Unknown
from repair.olm.controllers import Controller
from repair.repairs.repair import Context, Reaction, Refused, Repair, Sign, Steps, Why, as_it_is_now

#: Longer than the controller takes to apply a release.
_APPLY_TIME = timedelta(minutes=1)
_PAUSE = (
    "After many failures it pauses for up to 17 minutes. Any change to the extension, such as a new annotation, "
    "makes it try at once"
)
_WAIT = f"If the record has just been deleted, wait for the controller. {_PAUSE}."


class RecordKept(Why):
    NO_RECORD = (
        "it has no release record in {where}",
        f"Name the controller's namespace with --olm-v1-namespace. {_WAIT}",
    )
    ODD_RECORD = "{record} is not as Helm writes a record", "Find out who wrote that Secret."
    NOT_PENDING = "its newest record, {record}, is {status}", _WAIT
    NOT_OWNED = (
        "{record} is {status}, but this extension does not own it",
        "Find out whose release that is. If its extension is gone, delete the record by hand.",
    )


def remove(extension: ClusterExtension, context: Context) -> Steps:
    records = _records(extension, context.snapshot, context.settings)
    if not records:
        raise Refused(RecordKept.NO_RECORD, where=" or ".join(context.settings.olm_v1_namespaces))
    # Without every number the newest cannot be told, nor without a time whether it is old.
    if odd := next((each for each in records if each.revision is None or each.damaged or not each.created), None):
        raise Refused(RecordKept.ODD_RECORD, record=odd)
    record = max(records, key=lambda each: each.revision or 0)
    # A deployed record is all that says what is installed, and an older pending one blocks nothing.
    if not record.pending or record.deleting:
        raise Refused(
            RecordKept.NOT_PENDING, record=record, status="being deleted" if record.deleting else record.status
        )
    # An earlier extension of the same name may have left it, and then nothing is known of what it stands for.
    if not extension.uid or extension.uid not in [each.uid for each in record.owners]:
        raise Refused(RecordKept.NOT_OWNED, record=record, status=record.status)
    written = extension.status_written
    # The message may be about a record that has gone since, while the controller is applying this one.
    is_newer = bool(written and record.created and record.created - written > _APPLY_TIME)
    return Steps(
        [delete(record)],
        f"Delete the pending record {record.name}, so that the controller applies the release again.",
        [f"Its newest record, {record}, is {record.status}, and the extension owns it"],
        began=record.created,
        patience=_APPLY_TIME if is_newer else timedelta(0),
        acceptance=partial(_moved_on, extension),
    )


def _records(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Sequence[ReleaseRecord]:
    """A cluster has one controller, so the namespaces that it is not in need not be readable."""
    gap = None
    for namespace in settings.olm_v1_namespaces:
        try:
            if namespace not in settings.scope:
                raise Unknown(f"the release records are in {namespace}, which this run leaves out")
            if found := [each for each in snapshot.list(ReleaseRecord, namespace) if each.release == extension.name]:
                return found
        except Unknown as unreadable:
            gap = gap or unreadable
    if gap:
        # Without the kind, so that no report asks a person to save Secrets.
        raise Unknown(gap.reason)
    return ()


def _moved_on(before: ClusterExtension, snapshot: Snapshot) -> Reaction:
    extension = as_it_is_now(before, snapshot)
    if extension is None:
        return Reaction(Sign.NONE, "The record is deleted, and so is the extension")
    if release_is_pending(extension) or not extension.is_current("Progressing"):
        return Reaction(Sign.WORKING, f"The record is deleted, but the controller has not tried again yet. {_PAUSE}")
    if extension.error:
        return Reaction(Sign.ACCEPTED, f"The controller got past the pending release, and now says: {extension.error}")
    return Reaction(Sign.ACCEPTED, f"The controller has installed {extension.bundle}")


REPAIRS = (
    Repair(
        PENDING,
        remove,
        remedy="Deletes that one record, a Secret in the controller's namespace, if it is the extension's newest and "
        "is pending. The controller then applies the release again, and keeps the operator's Deployment.",
        risk="The interrupted install or upgrade goes ahead. The record cannot be restored from the report.",
        writes=may("list", ReleaseRecord) + may("delete", ReleaseRecord),
        needs=(Controller.OPERATOR_CONTROLLER,),
        # The diagnosis needs no Secret.
        shown_while_off=False,
    ),
)
