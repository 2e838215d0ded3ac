"""`preflight --catalog`: finds the Subscriptions that another catalog concerns, and judges their upgrade paths."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from repair.catalogs.cluster import source_of
from repair.catalogs.given import by_source
from repair.catalogs.graph import Catalog
from repair.catalogs.paths import Forecast, unknown_path
from repair.checks.check import CheckSettings
from repair.engine.scanning.plans import preflight_results, the_one_named
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.subjects import list_subjects
from repair.model.grouping import grouped
from repair.model.olm.subscription import Subscription
from repair.model.report import Report, UpgradePath
from repair.model.snapshot import Snapshot, Unknown


def upgrade_paths(scan: Scan, catalogs: Mapping[str, Catalog], subscription: str | None = None) -> Report:
    """Raises `BadInput` for a name that stands for no CatalogSource."""
    subjects = list_subjects([Subscription], scan.evaluator)
    subs = [each for each in subjects.by_view[Subscription] if isinstance(each, Subscription)]
    results = preflight_results(subjects, "paths")
    # Where nothing could be read, no CatalogSource would be found, and that is not the name's fault.
    if results.not_judged:
        return scan.report(results)
    [given] = scan.evaluate([partial(by_source, catalogs, subs, scan.evaluator.settings.scope, scan.snapshot)])
    if isinstance(given, Unknown):
        return scan.report(replace(results, not_judged=given.reason))
    if subscription:
        subs = the_one_named(subscription, subjects, scan)
        results.not_judged = "" if subs else f"no single Subscription {subscription} was found"
    else:
        using = {each.namespace for each in subs if source_of(each) in given}
        subs = [each for each in subs if each.namespace in using and each.installed_csv]

    def judge(neighbours: list[Subscription], snapshot: Snapshot, settings: CheckSettings) -> list[UpgradePath]:
        forecast = Forecast(neighbours[0].namespace, given, snapshot)
        return [forecast.path(each, settings.openshift_version) for each in neighbours]

    groups, paths = list(grouped((each.namespace, each) for each in subs).values()), list[UpgradePath]()
    tasks = [partial(scan.evaluator.guarded, judge, group, group[0]) for group in groups]
    for group, judged in zip(groups, scan.evaluate(tasks), strict=True):
        if isinstance(judged, Unknown):
            results.missing.update(filter(None, [judged.kind]))
            judged = [unknown_path(each, judged.reason) for each in group]
        paths += judged
    return replace(scan.report(results), paths=paths)
