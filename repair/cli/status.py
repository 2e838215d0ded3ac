"""`olm-repair status`: the state of every operator. It only reads."""

from repair.bad_input import BadInput
from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.subcommand import EVERY, Subcommand
from repair.engine.scanning.plans import diagnose
from repair.health.states import UNEXPLAINED
from repair.output import views
from repair.settings import selected_codes


def main(words: list[str], options: Options, console: Console) -> int:
    if words:
        raise BadInput(f"status takes no argument, but got {words[0]!r}; choose namespaces with -n")
    # A scan with only the checks of locks, say, does not read the operators at all.
    if UNEXPLAINED not in selected_codes(options):
        options = options.model_copy(update={"checks": (*options.checks, UNEXPLAINED.name)})
    return reporting.finish(sources.read(diagnose, options, console), views.OPERATORS, options, console)


COMMAND = Subcommand("status", "the state of every operator; only reads", main, EVERY, fixed={"dry_run": "client"})
