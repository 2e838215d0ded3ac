"""One run over objects that are already at hand: those given to `plan`, or saved files. It never writes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from repair.checks.evaluator import Load
from repair.engine.instance import Instance
from repair.engine.scanning.scan import Scan, as_report
from repair.model.collect import collect
from repair.model.report import Error, Reason, Report
from repair.model.snapshot import Query, Snapshot
from repair.settings import Settings, check_settings

#: Gets the report while the scan can still answer lookups, and gives the one to return.
Then = Callable[[Report, Scan], Report]


def plan_snapshot(
    snapshot: Snapshot,
    settings: Settings,
    load: Load | None = None,
    errors: Sequence[Error] = (),
    stopped: Callable[[], str] = str,
    then: Then | None = None,
) -> Report:
    """`load` answers what the snapshot does not hold yet, and may add to `errors`."""

    def nothing_more(queries: Collection[Query]) -> None:
        for query in queries:
            snapshot.give_up(query, f"the snapshot has no {query.view.KIND.plural}")

    instance = Instance(check_settings(settings).scope)
    scan = Scan(snapshot, load or nothing_more, settings, instance, stopped)
    results = scan.everything()
    scan.judge_plans(results)
    results.errors += errors
    if why := stopped():
        results.errors.append(stop_error(why))
    report = as_report(results, None, snapshot, settings)
    report = then(report, scan) if then else report
    line = collect(results.missing)
    if not (load and line):
        return report
    findings = [
        replace(each, commands=[line]) if each.reason == Reason.UNKNOWN and not each.changes else each
        for each in report.findings
    ]
    return replace(report, findings=findings, collect=line)


def stop_error(why: str) -> Error:
    return Error("read", "file", None, None, why)
