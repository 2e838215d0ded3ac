"""One run against a cluster."""

import time

from repair.engine import policy
from repair.engine.case import Case
from repair.engine.instance import Instance
from repair.engine.observer import Observer
from repair.engine.own_lease import HeldByAnother, OwnLease
from repair.engine.scanning.loader import Loader
from repair.engine.scanning.scan import Results, Scan, as_report, nothing_checked
from repair.engine.writing.context import WriteContext
from repair.engine.writing.writer import Writer
from repair.gateway.budget import TIMED_OUT, Budget, Pace
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure
from repair.gateway.transport import Transport
from repair.health.findings import after_repairs
from repair.model.locks import Lease
from repair.model.report import Error, Operator, Outcome, Reason, Report
from repair.model.resource import Namespace, Resource
from repair.model.snapshot import Query, Snapshot, Unknown
from repair.registry import REPAIRS
from repair.settings import Settings, check_settings, may_repair


class Run:
    """The one executor. A command that writes is a subclass that only says what to find, and so has every guard."""

    #: A person has asked for just these repairs. So it is an error to do nothing, and no Warning Event is made.
    is_commanded = False
    reads_from_cache = True
    judges_plans = True
    #: Whether it leaves a namespace to a tenant's own instance.
    defers = True

    def __init__(
        self,
        transport: Transport,
        settings: Settings,
        budget: Budget | None = None,
        observer: Observer | None = None,
        pod_namespace: str = "",
        pace: Pace | None = None,
    ) -> None:
        self._settings = settings
        self._budget = budget or Budget(settings.timeout.total_seconds())
        self._observer = observer or Observer()
        self._cluster = Cluster(transport, self._budget, pace or Pace())
        self._instance = Instance(check_settings(settings).scope, pod_namespace, self.defers)
        takes_lease = pod_namespace and settings.dry_run == "none"
        self._lease = OwnLease(self._cluster, self._instance) if takes_lease else None
        self._errors: list[Error] = []
        self._later_looks: list[list[Error]] = []
        #: Why writing was given up, if it was.
        self._halted = ""
        #: Another run held the Lease, so this one did nothing.
        self.stood_down = False

    def execute(self) -> Report:
        try:
            self._acquire()
            return self._scan_and_repair()
        except HeldByAnother as held:
            self.stood_down = True
            if self.is_commanded:
                self._errors.append(Error("run", "olm-repair", None, None, f"nothing was done: {held}. Run it again"))
            else:
                self._observer.info(f"Nothing to do: {held}")
            return self._report(nothing_checked(self._settings, str(held)), Snapshot(self._cluster.transport.now()))
        finally:
            if self._lease:
                self._lease.release()

    def _acquire(self) -> None:
        if self._lease:
            try:
                self._lease.acquire(self._observer)
            except ApiFailure as failure:
                self._without_the_lease(failure)

    def _without_the_lease(self, failure: ApiFailure) -> None:
        """The scan is still worth having, but nothing will be written."""
        assert self._lease
        self._errors.append(failure.as_error(self._lease.verb, Lease.KIND, self._instance.namespace))

    def _look(self, observer: Observer, *, consistent: bool) -> tuple[Loader, Scan]:
        """A new look at the cluster, from an empty snapshot."""
        loader = Loader(
            self._cluster.closing() if consistent else self._cluster,
            self._instance.scope,
            observer,
            consistent=consistent,
        )
        # The reads that say what became of a write go on after a stop.
        stopped = str if consistent else lambda: self._budget.ended
        settings = self._settings_before_a_write() if consistent else self._settings
        return loader, Scan(loader.snapshot, loader.load, settings, self._instance, stopped)

    def _settings_before_a_write(self) -> Settings:
        return self._settings

    def _find(self, scan: Scan) -> Results:
        return scan.everything()

    def _scan_and_repair(self) -> Report:
        loader, scan = self._look(self._observer, consistent=not self.reads_from_cache)
        results = self._find(scan)
        policy.choose(results.cases, self._settings)
        self._errors += results.errors + loader.errors + self._misspelt_namespaces()
        for choice, cases in policy.chosen(results.cases, self._settings).items():
            if len(cases) > 1:
                self._errors.append(Error("run", "olm-repair", None, None, f"--only {choice} {policy.AMBIGUOUS}"))
            elif not cases:
                self._observer.warn(f"--only {choice} matches no finding that has a repair")
        for warning in sorted(loader.snapshot.warnings):
            self._observer.warn(warning)
        if self._settings.dry_run != "client":
            self._write(results, loader.snapshot)
        self._halted = self._budget.ended or self._halted
        self._errors += (scan.judge_plans(results) if self.judges_plans else results.errors) + loader.errors
        if self._halted:
            self._errors.append(Error("run", "olm-repair", None, None, self._halted))
        return self._report(results, loader.snapshot)

    def _misspelt_namespaces(self) -> list[Error]:
        """Lists in a namespace that does not exist are empty, and would read as healthy."""
        names = self._instance.scope.namespaces
        loader, _ = self._look(self._observer, consistent=True)
        loader.load([Query(Namespace, None, name) for name in names])
        errors = []
        for name in names:
            try:
                if loader.snapshot.get(Namespace, None, name) is None:
                    errors.append(Error("get", "namespaces", name, 404, f"namespace {name} does not exist"))
            except Unknown:
                continue  # It is an error only where a repair needs it, and the scan has said so then.
        return errors

    def _write(self, results: Results, snapshot: Snapshot) -> None:
        dry = self._settings.dry_run == "server"
        in_order = policy.in_order_of_need(results.cases)
        planned = [case for case in in_order if case.outcome is Outcome.PLANNED]
        if planned and not dry and self._may_write() and not self._confirmed(self._report(results, snapshot)):
            for case in planned:
                case.end(Outcome.SKIPPED, Reason.STOPPED if self._budget.stopped else Reason.DECLINED)
            return
        scope = self._instance.scope
        context = WriteContext(self._cluster, self._look_again, self._may_write, self._observer, scope, dry)
        writer = Writer(context)
        # A person who was asked has agreed only to what was shown.
        writer.repair(planned, reserve=[] if self._observer.asks and not dry else in_order[len(planned) :])
        for case in results.cases:
            if case.outcome is Outcome.REPAIRED:
                self._observer.info(f"Repaired {case.fault.code.name} on {case.fault.on}")
            for on in self._to_warn(case) if not (self.is_commanded or dry or self._settings.only) else ():
                writer.warn(case, on)
        self._errors += context.errors
        results.operators = self._operators_after(results)
        # A read that failed during a wait does not matter once the repair is known to have held.
        if any(case.outcome is not Outcome.REPAIRED for case in planned):
            self._errors += [error for errors in self._later_looks for error in errors]

    def _operators_after(self, results: Results) -> list[Operator]:
        """A repair proves nothing about an operator's state, so the namespaces that had one are read again."""
        repaired = [case for case in results.cases if case.outcome is Outcome.REPAIRED]
        if not repaired:
            return results.operators
        touched = {case.fault.namespace for case in repaired}
        touched |= {each.namespace for case in repaired for each in case.fault.blocks}
        names = tuple(sorted(touched & {each.namespace for each in results.operators}))
        fresh: list[Operator] = []
        if names and not self._budget.ended:
            settings = self._settings.model_copy(update={"namespace": names, "repair": ("none",)})
            instance = Instance(check_settings(settings).scope, self._instance.namespace)
            loader = Loader(self._cluster, instance.scope, self._observer, consistent=True)
            scan = Scan(loader.snapshot, loader.load, settings, instance, lambda: self._budget.ended)
            fresh = scan.everything().operators
        return after_repairs(results.states, fresh)

    def _confirmed(self, plan: Report) -> bool:
        asked = time.monotonic()
        try:
            return self._observer.confirm(plan)
        finally:
            self._budget.extend(time.monotonic() - asked)

    def _to_warn(self, case: Case) -> list[Resource]:
        code = case.fault.code
        # A code that has a repair warns only of a refusal, and only where that repair is enabled.
        is_due = (case.refusal and may_repair(self._settings, code)) if code in REPAIRS else True
        if not (code.warns and is_due) or case.outcome is Outcome.WAITING:
            return []
        _, scan = self._look(self._observer, consistent=True)
        objects = [each for each in (case.fault.on, *case.fault.involves) if each.namespace in self._instance.scope]
        return scan.open_to_writes(case, objects)

    def _look_again(self) -> Scan:
        loader, scan = self._look(Observer(), consistent=True)
        loader.snapshot.is_recheck = True
        self._later_looks.append(loader.errors)
        return scan

    def _may_write(self) -> bool:
        budget = self._budget
        # A write that there is no time left to read back is not begun.
        if not budget.stopped and budget.left() < min(1.0, budget.total / 10):
            self._halted = TIMED_OUT
        elif self._lease and not self._lease.held:
            self._halted = self._halted or "the run does not hold its Lease, so it may not write"
        return not (self._halted or budget.stopped)

    def _report(self, results: Results, snapshot: Snapshot) -> Report:
        results.errors = self._errors
        return as_report(results, self._cluster.transport.server, snapshot, self._settings.dry_run)
