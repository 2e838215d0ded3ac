"""What every finding about an extension's failure shares."""

from collections.abc import Hashable
from datetime import datetime

from repair.checks.extensions.messages import Message
from repair.model.olm_v1 import ClusterExtension
from repair.model.times import newest

_LONGEST_EVIDENCE = 4000


def catalog_fails(name: str) -> Hashable:
    return ("clustercatalog", name)


def pods_fail(extension: ClusterExtension) -> Hashable:
    return ("extension's pods", extension.name)


def failing_since(extension: ClusterExtension, retryable: bool) -> tuple[datetime | None, bool]:
    """The earliest that the failure can have begun, and whether it is known to have begun just then.

    `Progressing` stays True from success to failure, so its time is that of the first install.
    """
    if retryable and extension.status_written:
        # A moment's outage on an old extension must not look old. A lasting cause is not dated so, since a message
        # that keeps changing would hide it for ever.
        return extension.status_written, False
    has_stopped = extension.progressing is not None and not extension.progressing.true
    return extension.changed, has_stopped or (not extension.is_installed and extension.generation == 1)


def unanswered_since(extension: ClusterExtension) -> datetime | None:
    """For an extension whose current spec the controller has not answered."""
    return newest(extension.changed, extension.spec_written)


def seen(extension: ClusterExtension) -> list[str]:
    """The controller's own words, and what still runs."""
    progressing = extension.progressing
    message = Message.of(extension) or (progressing.message if progressing else "")
    said = f"{message[:_LONGEST_EVIDENCE]}{'...' if len(message) > _LONGEST_EVIDENCE else ''}"
    return [
        *([f"Progressing is {progressing.status} ({progressing.reason}): {said}"] if progressing else []),
        *([f"{extension.bundle} is installed"] if extension.is_installed and extension.bundle else []),
    ]
