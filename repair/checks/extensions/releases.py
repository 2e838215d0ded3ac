"""Helm releases that stay pending because the controller died while it applied them."""

from repair.checks.check import CheckSettings, Code, Fault, may
from repair.checks.extensions import failures
from repair.model import kubectl
from repair.model.olm_v1 import ClusterExtension, ReleaseRecord
from repair.model.snapshot import Snapshot

PENDING = Code(
    "extension-release-pending",
    "A pending Helm release blocks a ClusterExtension",
    symptom='Its Progressing condition says "another operation (install/upgrade/rollback) is in progress" forever.',
    cause="operator-controller died while it applied a release. Helm's record of it stays pending.",
    reads=may("list", ClusterExtension),
)


def examine(extension: ClusterExtension, snapshot: Snapshot, settings: CheckSettings) -> Fault | None:
    # A pending record alone may be a release that is being applied right now.
    if not failures.release_is_pending(extension):
        return None
    began, dated = failures.failing_since(extension, retryable=True)
    return Fault(
        PENDING,
        extension,
        "The controller was interrupted while it applied a release, and Helm's pending record now blocks it.",
        list(failures.seen(extension)),
        f"Delete the newest release record if its status is pending, or run with --repair={PENDING.name}.",
        gist="a release was interrupted",
        began=began,
        dated=dated,
        next_steps=[
            kubectl.listing(
                ReleaseRecord.KIND,
                each,
                f"--selector={ReleaseRecord.SELECTOR},name={extension.name}",
                "--label-columns=status,version",
            )
            for each in settings.olm_v1_namespaces
        ],
        facts=extension,
    )
