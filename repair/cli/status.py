"""`olm-repair status`: the state of every operator. It only reads."""

from repair.cli import flags, reporting, scan
from repair.cli.command import Command
from repair.cli.options import Options, UsageError
from repair.output import views


def main(words: list[str], options: Options) -> int:
    if words:
        raise UsageError(f"status takes no argument, but got {words[0]!r}; choose namespaces with -n")
    # A scan with only the checks of locks, say, does not read the operators at all.
    options = options.model_copy(update={"checks": (*options.checks, "operator-unexplained")})
    return reporting.run(options, lambda console: scan.look(options, console), views.OPERATORS)


COMMAND = Command("status", "the state of every operator; only reads", main, flags.EVERY, fixed={"dry_run": "client"})
