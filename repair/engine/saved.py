"""One run over saved files. It never writes."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from repair.engine.observer import Observer
from repair.engine.planning import Then, plan_snapshot, stop_error
from repair.engine.scanning.scan import as_report, nothing_checked
from repair.model.report import Report
from repair.model.resource import Namespace
from repair.model.snapshot import Snapshot
from repair.model.times import stamp
from repair.registry import CHECKS
from repair.saved.loader import SavedFiles
from repair.settings import Settings


def plan_saved_files(
    paths: Sequence[str],
    now: datetime | None,
    settings: Settings,
    observer: Observer,
    stopped: Callable[[], str] = str,
    then: Then | None = None,
) -> Report:
    """Raises `BadInput` for a file that cannot be used."""
    subjects = {Namespace.KIND, *(view.KIND for check in CHECKS for view in check.subjects)}
    with SavedFiles(now, observer.progress, subjects) as saved:
        saved.survey(paths)
        report = plan_snapshot(saved.snapshot, settings, saved.load, saved.errors, stopped, then)
    source = "from --now" if now else "the newest time in the files; --now sets another"
    observer.info(f"Saved files, reading only. Ages run to {stamp(saved.snapshot.now)}, {source}")
    for warning in sorted(saved.snapshot.warnings):
        observer.warn(warning)
    return report


def stopped_report(why: str, now: datetime | None, settings: Settings) -> Report:
    results = nothing_checked(settings, why)
    results.errors.append(stop_error(why))
    return as_report(results, None, Snapshot(now or datetime.now(UTC)), settings)
