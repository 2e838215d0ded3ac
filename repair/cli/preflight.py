"""`olm-repair preflight [SUBSCRIPTION]`: whether a waiting plan, or another catalog, would fail. It only reads."""

from functools import partial

from repair.bad_input import BadInput
from repair.cli import catalogs, reporting, sources
from repair.cli.console import Console
from repair.cli.subcommand import FILES, SCOPE, Subcommand
from repair.engine.scanning.plans import preflight
from repair.output import views


def main(words: list[str], options: catalogs.CatalogOptions, console: Console) -> int:
    if len(words) > 1 or "" in words:
        raise BadInput("preflight takes the name of one Subscription, or none: preflight [SUBSCRIPTION] [-n NS]")
    if options.catalog:
        return reporting.finish(catalogs.judge("".join(words), options, console), views.PATHS, options, console)
    if options.openshift_version:
        console.warn("--openshift-version is not used, since preflight needs --catalog for it")
    report = sources.read(partial(preflight, subscription="".join(words)), options, console)
    return reporting.finish(report, views.PLANS, options, console)


COMMAND = Subcommand(
    "preflight [NAME]",
    "whether a waiting plan, or a new catalog, would fail",
    main,
    SCOPE | FILES | {"fail_on", "contexts", "openshift_version"},
    options=catalogs.CatalogOptions,
    fixed={"dry_run": "client"},
)
