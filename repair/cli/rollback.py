"""`olm-repair rollback SUBSCRIPTION -n NAMESPACE`: goes back from an upgrade that never became ready."""

from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import Options, subscription_of
from repair.cli.subcommand import LIMITS, SCOPE, Subcommand
from repair.output import views
from repair.repairs.rollback import CHECK


def main(words: list[str], options: Options, console: Console) -> int:
    name = subscription_of("rollback", "deletes a CSV", words, options)
    from repair.engine.runs import run_on_subscription

    with sources.cluster(options, console) as to:
        report = run_on_subscription(CHECK, name, to, options)
    if not (report.findings or report.errors):
        console.info(f"Nothing to do: {name} has been rolled back already, and has Manual approval")
    return reporting.finish(report, views.FINDINGS, options, console)


COMMAND = Subcommand(
    "rollback NAME -n NS",
    "take a Subscription back from a failed upgrade",
    main,
    SCOPE | LIMITS | {"fail_on"},
    fixed={"min_age": "0s"},
)
