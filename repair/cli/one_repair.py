"""What the commands that repair one Subscription have in common."""

from repair.cli import question
from repair.cli.options import Options, UsageError


def subscription_of(command: str, effect: str, words: list[str], options: Options) -> str:
    """The name that was given, if the command may go ahead with these options."""
    if len(words) != 1 or len(options.namespace) != 1:
        raise UsageError(f"{command} takes one Subscription and its namespace: {command} SUBSCRIPTION -n NAMESPACE")
    if "default" not in options.repair:
        raise UsageError(f"{command} is a repair of its own, so it cannot go with --repair {','.join(options.repair)}")
    if options.dry_run == "none" and not (options.yes or question.has_terminal()):
        raise UsageError(f"{command} {effect}, and there is no terminal to ask at; pass --yes, or --dry-run")
    return words[0]
