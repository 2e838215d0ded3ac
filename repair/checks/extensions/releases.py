"""Helm releases that stay pending because the controller died while it applied them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from repair.checks.check import Check, CheckSettings, Code, Fault, may
from repair.checks.extensions import failures
from repair.checks.extensions.messages import Message
from repair.model import kubectl
from repair.model.acceptance import Reaction, Sign
from repair.model.change import delete
from repair.model.olm_v1 import ClusterExtension, ReleaseRecord
from repair.model.snapshot import Snapshot, Unknown

#: Longer than the controller takes to apply a release.
_APPLY_TIME = timedelta(minutes=1)
_PAUSE = (
    "After many failures it pauses for up to 17 minutes. Any change to the extension, such as a new annotation, "
    "makes it try at once"
)

PENDING = Code(
    "extension-release-pending",
    "A ClusterExtension is held by a Helm release that was cut off",
    symptom='Its Progressing condition says "another operation (install/upgrade/rollback) is in progress" for ever.',
    cause="operator-controller died while it applied a release. Helm's record of that release stays pending, and "
    "works as a lock that nobody holds.",
    remedy="Deletes that one record, a Secret in the controller's namespace, if it is the extension's newest and is "
    "pending. The controller then applies the release again, and keeps the operator's Deployment.",
    risk="The install or upgrade that was cut off goes ahead. The record cannot be made again from the report, which "
    "holds only its metadata.",
    reads=may("list", ClusterExtension),
    writes=may("list", ReleaseRecord) + may("delete", ReleaseRecord),
)


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    # A pending record alone may be a release that is being applied right now.
    if not Message.of(extension).release_is_pending or extension.install_namespace not in settings.scope:
        return None
    began, dated = failures.failing_since(extension, retryable=True)
    selector = f"--selector={ReleaseRecord.SELECTOR},name={extension.name}"
    fault = Fault(
        PENDING,
        extension,
        "The controller was cut off while it applied a release, and Helm's pending record now blocks it.",
        failures.seen(extension),
        f"Delete the newest release record if its status is pending, or run with --repair={PENDING.name}.",
        gist="a release was cut off",
        began=began,
        dated=dated,
        next_steps=[
            kubectl.listing(ReleaseRecord.KIND, each, selector, "--label-columns=status,version")
            for each in settings.olm_v1_namespaces
        ],
        home=extension.install_namespace,
    )
    # The diagnosis needs no Secret, so none is read unless a person has asked for this repair.
    if PENDING.name not in settings.repairs:
        return replace(fault, not_enabled=True)
    try:
        records = _records(extension, snapshot, settings)
    except Unknown as gap:
        # Without the kind, so that no report asks a person to save Secrets.
        return replace(fault, unknown=Unknown(gap.reason))
    return _with_repair(fault, extension, records, settings)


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
        raise gap
    return ()


def _with_repair(
    fault: Fault, extension: ClusterExtension, records: Sequence[ReleaseRecord], settings: CheckSettings
) -> Fault:
    def left_alone(fact: str, advice: str) -> Fault:
        return replace(fault, evidence=[*fault.evidence, fact], advice=advice)

    wait = f"If the record has just been deleted, wait for the controller. {_PAUSE}."
    if not records:
        where = " or ".join(settings.olm_v1_namespaces)
        advice = f"Name the controller's namespace with --olm-v1-namespace. {wait}"
        return left_alone(f"It has no release record in {where}", advice)
    # Without every number the newest cannot be told, nor without a time whether it is old.
    if odd := next((each for each in records if each.revision is None or each.damaged or not each.created), None):
        return left_alone(f"{odd} is not as Helm writes a record", "Find out who wrote that Secret.")
    record = max(records, key=lambda each: each.revision or 0)
    # A deployed record is all that says what is installed, and an older pending one blocks nothing.
    if not record.pending or record.deleting:
        return left_alone(
            f"Its newest record, {record}, is {'being deleted' if record.deleting else record.status}", wait
        )
    # An earlier extension of the same name may have left it, and then nothing is known of what it stands for.
    if not extension.uid or extension.uid not in [each.uid for each in record.owners]:
        advice = "Find out whose release that is. If its extension is gone, delete the record by hand."
        return left_alone(f"{record} is {record.status}, but this extension does not own it", advice)
    assert record.whole
    written = extension.status_written
    # The message may be about a record that has gone since, while the controller is applying this one.
    is_newer = bool(written and record.created and record.created - written > _APPLY_TIME)
    return replace(
        fault,
        evidence=[*fault.evidence, f"Its newest record, {record}, is {record.status}, and the extension owns it"],
        advice=f"Delete the pending record {record.name}, so that the controller applies the release again.",
        involves=[record],
        began=record.created,
        dated=True,
        patience=_APPLY_TIME if is_newer else timedelta(0),
        changes=[delete(record.whole)],
        acceptance=partial(_moved_on, extension),
    )


def _moved_on(before: ClusterExtension, snapshot: Snapshot) -> Reaction:
    extension = snapshot.get(ClusterExtension, None, before.name)
    if extension is None or extension.uid != before.uid:
        return Reaction(Sign.NONE, "The record is deleted, and so is the extension")
    message = Message.of(extension)
    if message.release_is_pending or not extension.is_current("Progressing"):
        return Reaction(Sign.WORKING, f"The record is deleted, but the controller has not tried again yet. {_PAUSE}")
    if message:
        return Reaction(Sign.ACCEPTED, f"The controller has got past the pending release, and now says: {message}")
    return Reaction(Sign.ACCEPTED, f"The controller has installed {extension.bundle}")


CHECKS = (Check((PENDING,), (ClusterExtension,), examine),)
