"""`olm-repair preflight [SUBSCRIPTION]`: whether each plan that awaits approval would fail. It only reads."""

from functools import partial

from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import Options, UsageError
from repair.cli.subcommand import FILES, SCOPE, Subcommand
from repair.engine.scanning.plans import preflight
from repair.model.gates import Gate
from repair.output import views


def main(words: list[str], options: Options, console: Console) -> int:
    if len(words) > 1 or "" in words:
        raise UsageError("preflight takes the name of one Subscription, or none: preflight [SUBSCRIPTION] [-n NS]")
    report = sources.read(partial(preflight, subscription="".join(words)), options, console)
    return reporting.finish(report, views.PLANS, options, console, Gate.stops_approval)


COMMAND = Subcommand(
    "preflight [NAME]",
    "whether a plan that awaits approval would fail",
    main,
    SCOPE | FILES | {"fail_on", "contexts"},
    fixed={"dry_run": "client"},
)
