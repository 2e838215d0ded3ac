"""`olm-repair approve SUBSCRIPTION -n NAMESPACE --to VERSION`: upgrades to a named version, hop by hop."""

from typing import Annotated

from pydantic import AfterValidator

from repair.cli import reporting
from repair.cli.command import Command
from repair.cli.flags import Flag
from repair.cli.one_repair import subscription_of
from repair.cli.options import Options, UsageError
from repair.model.report import Report
from repair.olm.pins import Limit
from repair.olm.semantic_versions import checked_version
from repair.repairs.pinned_version import Pin
from repair.settings import Words


class ApproveOptions(Options):
    to: Annotated[
        Annotated[str, AfterValidator(checked_version)] | None, Flag("VERSION", "the spec.version to upgrade to")
    ] = None
    also: Annotated[Words, Flag("NAME", "another Subscription that a plan may upgrade too", action="append")] = ()


def main(words: list[str], options: ApproveOptions) -> int:
    if options.to is None:
        raise UsageError("approve needs the version to upgrade to: approve SUBSCRIPTION -n NAMESPACE --to VERSION")
    name, pin = (
        subscription_of("approve", "starts upgrades", words, options),
        Pin(Limit(options.to), frozenset(options.also)),
    )
    from repair.cli import online
    from repair.engine.access import Connection
    from repair.engine.approving import approve

    def work(to: Connection) -> Report:
        report = approve(name, pin, to, options)
        if options.dry_run == "none" and not report.errors:
            to.observer.info(f"{name} is healthy at version {pin.limit.text}")
        return report

    return reporting.run(options, lambda console: online.session(options, console, work))


COMMAND = Command(
    "approve NAME -n NS --to V",
    "upgrade to a version, hop by hop, while preflight passes",
    main,
    {"namespace", "repair", "only", "max_changes", "min_age", "accept"},
    options=ApproveOptions,
    defaults={"timeout": "30m", "max_changes": "100"},
)
