"""`olm-repair` by itself: a scan of a cluster or of saved files."""

from repair.cli import flags, reporting
from repair.cli.command import Command
from repair.cli.console import Console
from repair.cli.options import Options
from repair.model.report import Report


def main(words: list[str], options: Options) -> int:
    return reporting.run(options, lambda console: look(options, console))


def look(options: Options, console: Console) -> Report | list[Report]:
    # Each source imports its own reader. The Kubernetes client takes longer than all else that `--from` does.
    if options.sources:
        from repair.cli import saved

        return saved.scan(options, console)
    from repair.cli import fleet, online

    return (fleet.scan if options.contexts else online.scan)(options, console)


COMMAND = Command("", "finds OLM operators that are stuck, says why, and repairs them in place", main, flags.EVERY)
