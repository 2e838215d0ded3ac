"""`olm-repair approve SUBSCRIPTION -n NAMESPACE --to VERSION`: upgrades to a named version, hop by hop."""

from typing import Annotated

from pydantic import PlainValidator

from repair.bad_input import BadInput
from repair.cli import catalogs, reporting, sources
from repair.cli.console import Console
from repair.cli.options import OWN, subscription_of
from repair.cli.subcommand import Subcommand
from repair.olm.pins import Limit
from repair.output import views
from repair.repairs.pinned_version import Pin
from repair.settings import Flag, Flags, Words


class ApproveOptions(catalogs.CatalogOptions):
    to: Annotated[
        Annotated[Limit, PlainValidator(Limit.parse)] | None,
        Flag(OWN, "VERSION", "how far to upgrade: a spec.version, or 2.4.x, 2.x or latest"),
    ] = None
    also: Annotated[Words, Flags(OWN, "NAME", "another Subscription that a plan may upgrade too")] = ()


def main(words: list[str], options: ApproveOptions, console: Console) -> int:
    if options.to is None:
        raise BadInput("approve needs the version to upgrade to: approve SUBSCRIPTION -n NAMESPACE --to VERSION")
    name = subscription_of("approve", "starts upgrades", words, options)
    if options.catalog and (refused := catalogs.refusal(options.to, name, options, console)):
        return reporting.finish(refused, views.PATHS, options, console)
    from repair.engine.approving import approve

    with sources.cluster(options, console) as to:
        report = approve(name, Pin(options.to, frozenset(options.also)), to, options)
    return reporting.finish(report, views.FINDINGS, options, console)


COMMAND = Subcommand(
    "approve NAME -n NS --to V",
    "upgrade to a version, hop by hop, while preflight passes",
    main,
    {"namespace", "repair", "only", "max_changes", "min_age", "accept"},
    options=ApproveOptions,
    defaults={"timeout": "30m", "max_changes": "100"},
)
