"""`olm-repair describe NAME -n NAMESPACE`: one operator's whole story. It only reads."""

from repair.cli import flags, reporting
from repair.cli.command import Command
from repair.cli.console import Console
from repair.cli.options import Options, target_of
from repair.engine.scanning.scan import Scan
from repair.health.story import story
from repair.model.report import Report
from repair.model.snapshot import Unknown
from repair.output import views


def main(words: list[str], options: Options) -> int:
    target = target_of("describe", words, options)

    def tell(report: Report, scan: Scan) -> Report:
        [told] = scan.evaluate([lambda: story(target, report, scan.snapshot)])
        return report if isinstance(told, Unknown) else told

    def look(console: Console) -> Report:
        if options.sources:
            from repair.cli import saved

            return saved.scan(options, console, tell)
        from repair.cli import online
        from repair.engine.access import Connection
        from repair.engine.live import Run

        def work(to: Connection) -> Report:
            run = Run(Connection(to.transport, to.budget, console), options)
            return tell(run.execute(), run.scan)

        return online.session(options, console, work)

    return reporting.run(options, look, views.STORY)


COMMAND = Command(
    "describe NAME -n NS",
    "one operator's objects, Events and findings",
    main,
    {"namespace", "min_age", "lease_ttl", "openshift_version", "repair"} | flags.FILES | flags.GATES,
    fixed={"dry_run": "client"},
)
