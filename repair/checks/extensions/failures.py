"""What every finding about an extension's failure shares."""

import re
from collections.abc import Iterator
from datetime import datetime

from repair.model.olm_v1 import ClusterExtension
from repair.model.times import newest
from repair.model.words import shortened

_LONGEST_EVIDENCE = 4000
_CATALOG = re.compile(r'error getting package "[^"]{1,253}" from catalog "([^"]{1,253})": ')
#: OpenShift 4.18 and 4.19 name the bundle after the error, and later releases before it.
_PENDING = re.compile(
    r"another operation \(install/upgrade/rollback\) is in progress"
    r'(?: for resolved bundle "[^"]{1,253}" with version "[^"]{1,253}")?$'
)


def release_is_pending(extension: ClusterExtension) -> bool:
    return _PENDING.search(extension.error.rstrip()) is not None


def unreadable_catalog(extension: ClusterExtension) -> str:
    match = _CATALOG.search(extension.error)
    return match[1] if match else ""


def failing_since(extension: ClusterExtension, retryable: bool) -> tuple[datetime | None, bool]:
    """The earliest that the failure can have begun, and whether it is known to have begun just then.

    `Progressing` stays True from success to failure, so its time is that of the first install.
    """
    if retryable and extension.status_written:
        # A moment's outage on an old extension must not look old. A lasting cause is not dated so, since a message
        # that keeps changing would hide it forever.
        return extension.status_written, False
    has_stopped = extension.progressing is not None and not extension.progressing.true
    return extension.changed, has_stopped or (not extension.is_installed and extension.generation == 1)


def unanswered_since(extension: ClusterExtension) -> datetime | None:
    """For an extension whose current spec the controller has not answered."""
    return newest(extension.changed, extension.spec_written)


def seen(extension: ClusterExtension) -> Iterator[str]:
    """The controller's own words, and what still runs."""
    if progressing := extension.progressing:
        said = shortened(extension.error or progressing.message, _LONGEST_EVIDENCE)
        yield f"Progressing is {progressing.status} ({progressing.reason}): {said}"
    if extension.is_installed and extension.bundle:
        yield f"{extension.bundle} is installed"
