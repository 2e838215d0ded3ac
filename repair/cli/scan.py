"""`olm-repair` by itself: a scan, and its repairs."""

from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import Options
from repair.cli.subcommand import EVERY, Subcommand
from repair.engine.scanning.plans import diagnose
from repair.output import views


def main(words: list[str], options: Options, console: Console) -> int:
    if options.sources or options.contexts:
        return reporting.finish(sources.read(diagnose, options, console), views.FINDINGS, options, console)
    from repair.cli import online
    from repair.engine.runs import run

    with sources.cluster(options, console) as to:
        report = run(to, options)
    online.push(report, to, options)
    return reporting.finish(online.with_namespace_hint(report, options), views.FINDINGS, options, console)


COMMAND = Subcommand("", "finds OLM operators that are stuck, says why, and repairs them in place", main, EVERY)
