"""`olm-repair rollback SUBSCRIPTION -n NAMESPACE`: goes back from an upgrade that never became ready."""

from repair.cli import flags, question, reporting
from repair.cli.command import Command
from repair.cli.options import Options, UsageError
from repair.repairs.rollback import CHECK


def main(words: list[str], options: Options) -> int:
    if len(words) != 1 or len(options.namespace) != 1:
        raise UsageError("rollback takes one Subscription and its namespace: rollback SUBSCRIPTION -n NAMESPACE")
    if "default" not in options.repair:
        raise UsageError(f"rollback is a repair of its own, so it cannot go with --repair {','.join(options.repair)}")
    if options.dry_run == "none" and not (options.yes or question.has_terminal()):
        raise UsageError("rollback deletes a CSV, and there is no terminal to ask at; pass --yes, or --dry-run")
    from repair.cli import online
    from repair.engine.commanded import CommandedRun

    def build(to: online.Connection) -> CommandedRun:
        return CommandedRun(CHECK, words[0], to.transport, options, to.budget, to.console, to.pod_namespace)

    return reporting.run(options, lambda console: online.execute(options, console, build))


COMMAND = Command(
    "rollback NAME -n NS",
    "take a Subscription back from a failed upgrade",
    main,
    flags.SCOPE | flags.LIMITS | flags.GATES,
    fixed={"min_age": "0s"},
)
