"""`olm-repair describe NAME -n NAMESPACE`: one operator, from its Subscription to its pods. It only reads."""

from functools import partial

from repair.cli import reporting, sources
from repair.cli.console import Console
from repair.cli.options import Options, target_of
from repair.cli.subcommand import FILES, Subcommand
from repair.engine.scanning.plans import diagnose
from repair.engine.scanning.scan import Scan
from repair.health.description import describe
from repair.health.target import Target
from repair.model.report import Report
from repair.model.snapshot import Unknown
from repair.output import views


def main(words: list[str], options: Options, console: Console) -> int:
    report = sources.read(partial(_describe, target_of("describe", words, options)), options, console)
    return reporting.finish(report, views.DESCRIPTION, options, console)


def _describe(target: Target, scan: Scan) -> Report:
    report = diagnose(scan)
    [told] = scan.evaluate([lambda: describe(target, report, scan.snapshot, scan.evaluator.settings)])
    return report if isinstance(told, Unknown) else told


COMMAND = Subcommand(
    "describe NAME -n NS",
    "one operator's objects, Events and findings",
    main,
    {"namespace", "min_age", "lease_ttl", "openshift_version", "repair"} | FILES | {"fail_on"},
    fixed={"dry_run": "client"},
)
