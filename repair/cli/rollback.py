"""`olm-repair rollback SUBSCRIPTION -n NAMESPACE`: goes back from an upgrade that never became ready."""

from repair.cli import flags, reporting
from repair.cli.command import Command
from repair.cli.console import Console
from repair.cli.one_repair import subscription_of
from repair.cli.options import Options
from repair.model.report import Report
from repair.repairs.rollback import CHECK


def main(words: list[str], options: Options) -> int:
    name = subscription_of("rollback", "deletes a CSV", words, options)
    from repair.cli import online
    from repair.engine.commanded import CommandedRun

    def work(console: Console) -> Report:
        report = online.session(options, console, lambda to: CommandedRun(CHECK, name, to, options).execute())
        if not (report.findings or report.errors):
            console.info(f"Nothing to do: {name} has been rolled back already, and has Manual approval")
        return report

    return reporting.run(options, work)


COMMAND = Command(
    "rollback NAME -n NS",
    "take a Subscription back from a failed upgrade",
    main,
    flags.SCOPE | flags.LIMITS | flags.GATES,
    fixed={"min_age": "0s"},
)
