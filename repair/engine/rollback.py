"""`rollback`: one check on one Subscription, through the same writer as a scan."""

from typing import Any

from repair.checks.upgrades.rollback import CHECK
from repair.engine.case import Case
from repair.engine.live import Run
from repair.engine.scanning.scan import Results, Scan
from repair.model.olm.subscription import Subscription
from repair.model.report import Error, Outcome, Reason, Report
from repair.model.snapshot import Snapshot, Unknown


class RollbackRun(Run):
    warns = False
    reads_from_cache = False

    def __init__(self, name: str, *arguments: Any) -> None:
        super().__init__(*arguments)
        [namespace] = self._settings.namespace
        self._subject = Subscription({"metadata": {"name": name, "namespace": namespace}})

    def _find(self, scan: Scan) -> Results:
        subject = self._subject
        [found] = scan.examine([(CHECK, subject)])
        if isinstance(found, Case):
            return Results(cases=[found])
        if isinstance(found, Unknown):
            return Results(
                errors=[self._error(f"{subject} cannot be rolled back without knowing more: {found.reason}")]
            )
        sub = scan.snapshot.get(Subscription, subject.namespace, subject.name)
        if sub is None or sub.deleting:
            return Results(errors=[self._error(f"{subject} does not exist, or is being deleted", 404)])
        self._observer.info(f"Nothing to do: {sub} is back at {sub.installed_csv}, with Manual approval")
        return Results()

    def _report(self, results: Results, snapshot: Snapshot) -> Report:
        """A script has to learn from the exit status that it was not rolled back."""
        for case in results.cases:
            if case.outcome in (Outcome.REPORTED, Outcome.SKIPPED) and case.reason is not Reason.DECLINED:
                refused = case.reason is Reason.NO_SAFE_REPAIR
                why = case.fault.summary if refused else f"It was not rolled back to the end ({case.reason})."
                self._errors.append(self._error(f"{self._subject}: {why}"))
        return super()._report(results, snapshot)

    def _error(self, message: str, status: int | None = None) -> Error:
        return Error("run", "rollback", self._subject.namespace, status, message)
