"""One repair of one Subscription that a person has asked for by a command, such as `rollback`."""

from repair.checks.check import Check
from repair.engine import policy
from repair.engine.access import Connection
from repair.engine.case import Case
from repair.engine.live import Run
from repair.engine.scanning.scan import Results, Scan
from repair.model.olm.subscription import Subscription
from repair.model.report import Error, Outcome, Reason, Report
from repair.model.snapshot import Snapshot, Unknown
from repair.settings import Settings


class CommandedRun(Run):
    is_commanded = is_by_name = True

    def __init__(self, check: Check, name: str, to: Connection, settings: Settings) -> None:
        self._check, self._command = check, check.codes[0].name
        super().__init__(to, settings.model_copy(update={"repair": (self._command,)}))
        [namespace] = settings.namespace
        self._subject = Subscription({"metadata": {"name": name, "namespace": namespace}})

    def _find(self, scan: Scan) -> Results:
        subject = self._subject
        [found] = scan.examine([(self._check, subject)])
        if isinstance(found, Case):
            policy.choose([found], self._settings)
            return Results(cases=[found])
        if isinstance(found, Unknown):
            return Results(errors=[self._error(f"{subject}: {self._command} has to know more: {found.reason}")])
        sub = scan.snapshot.get(Subscription, subject.namespace, subject.name)
        if sub is None or sub.deleting:
            return Results(errors=[self._error(f"{subject} does not exist, or is being deleted", 404)])
        return Results()

    def _report(self, results: Results, snapshot: Snapshot) -> Report:
        """A script has to learn from the exit status that it was not done."""
        for case in results.cases:
            if case.outcome in (Outcome.REPORTED, Outcome.SKIPPED) and case.reason is not Reason.DECLINED:
                why = case.fault.summary if case.refusal else f"{self._command} was not finished ({case.reason})."
                self._access.errors.append(self._error(f"{self._subject}: {why}"))
        return super()._report(results, snapshot)

    def _error(self, message: str, status: int | None = None) -> Error:
        return Error("run", self._command, self._subject.namespace, status, message)
