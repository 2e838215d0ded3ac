"""One run against a cluster: take the Lease, scan, ask, write, wait for the controllers, record."""

import time
from dataclasses import replace

from repair.engine import policy
from repair.engine.access import Access, Connection
from repair.engine.instance import Instance
from repair.engine.own_lease import HeldByAnother
from repair.engine.scanning.loader import Loader
from repair.engine.scanning.scan import Results, Scan, as_report, nothing_checked
from repair.engine.writing import events
from repair.engine.writing.confirmation import Confirmation
from repair.engine.writing.steps import make_all
from repair.gateway.failure import ApiFailure
from repair.health.findings import after_repairs
from repair.model.locks import Lease
from repair.model.report import Error, Operator, Outcome, Reason, Report
from repair.model.resource import Namespace
from repair.model.snapshot import Query, Snapshot
from repair.settings import Settings, check_settings


class Run:
    """The one executor. A command that writes is a subclass that only says what to find, and so has every guard."""

    #: A person has asked for just these repairs. So it is an error to do nothing, and no Warning Event is made.
    is_commanded = False
    #: It is about one object that a person has named. So it reads no cache, and defers to no tenant's own instance.
    is_by_name = False
    #: Once it has run, for a caller that asks more of the same snapshot.
    scan: Scan

    def __init__(self, to: Connection, settings: Settings, *, judges_plans: bool = True) -> None:
        self._settings = settings
        self._access = Access(to, settings, defers=not self.is_by_name)
        self._judges_plans = judges_plans
        #: Another run held the Lease, so this one did nothing.
        self.stood_down = False

    def execute(self) -> Report:
        access = self._access
        try:
            self._take_the_lease()
            return self._scan_and_repair()
        except HeldByAnother as held:
            self.stood_down = True
            if self.is_commanded:
                self._run_error(f"nothing was done: {held}. Run it again")
            else:
                access.observer.info(f"Nothing to do: {held}")
            return self._report(nothing_checked(self._settings, str(held)), Snapshot(access.cluster.transport.now()))
        finally:
            if access.lease:
                access.lease.release()

    def _take_the_lease(self) -> None:
        access, lease = self._access, self._access.lease
        if lease is None:
            return
        try:
            lease.acquire(access.observer)
        except ApiFailure as failure:
            if self.is_by_name and failure.status == 403:
                # A role for this one command need not cover the Lease. The preconditions keep two runs apart.
                access.lease = None
            else:
                # The scan is still worth having, but nothing will be written.
                access.errors.append(failure.as_error(lease.verb, Lease.KIND, access.instance.namespace))

    def _find(self, scan: Scan) -> Results:
        """The cases, each with the outcome that the policy gives it."""
        return scan.everything()

    def _scan_and_repair(self) -> Report:
        access = self._access
        loader, self.scan = access.look(consistent=self.is_by_name)
        results = self._find(self.scan)
        access.errors += results.errors + loader.errors
        self._check_namespaces()
        for choice, cases in policy.chosen(results.cases, self._settings).items():
            if len(cases) > 1:
                self._run_error(f"--only {choice} {policy.AMBIGUOUS}")
            elif not cases:
                access.observer.warn(f"--only {choice} matches no finding that has a repair")
        for warning in sorted(loader.snapshot.warnings):
            access.observer.warn(warning)
        if self._settings.dry_run != "client":
            self._write(results)
        if why := access.budget.ended or access.halted:
            self._run_error(why)
        if self._judges_plans:
            access.errors += self.scan.judge_plans(results) + loader.errors
        return self._report(results, loader.snapshot)

    def _check_namespaces(self) -> None:
        """Lists in a namespace that does not exist are empty, and would read as healthy."""
        access, names = self._access, self._settings.namespace
        loader, _ = access.look(consistent=True)
        loader.load([Query(Namespace, None, name) for name in names])
        for name in names:
            # One that cannot be read is an error only where a repair needs it, and the scan has said so then.
            if loader.snapshot.is_gone(Namespace, None, name):
                access.errors.append(Error("get", "namespaces", name, 404, f"namespace {name} does not exist"))

    def _write(self, results: Results) -> None:
        access, dry = self._access, self._access.dry
        in_order = policy.in_order_of_need(results.cases)
        planned = [case for case in in_order if case.outcome is Outcome.PLANNED]
        if planned and not dry and access.may_write() and not self._is_agreed(results):
            for case in planned:
                case.end(Outcome.SKIPPED, Reason.STOPPED if access.budget.stopped else Reason.DECLINED)
            return
        # A person who was asked has agreed only to what was shown.
        made = make_all(planned if access.observer.asks and not dry else in_order, len(planned), access)
        if not dry:
            Confirmation(access).await_all(made)
        for case in in_order:
            if case.applied:
                events.record_repair(case, access)
        for case in results.cases:
            if case.outcome is Outcome.REPAIRED:
                access.observer.info(f"Repaired {case.fault.code.name} on {case.fault.on}")
            if not (self.is_commanded or dry or self._settings.only):
                events.warn_once(case, access)
        results.operators = self._operators_after(results)
        # A read that failed during a wait does not matter once the repair is known to have held.
        if any(case.outcome is not Outcome.REPAIRED for case in planned):
            access.errors += [error for errors in access.later_errors for error in errors]

    def _is_agreed(self, results: Results) -> bool:
        plan, asked = self._report(results, self.scan.snapshot), time.monotonic()
        try:
            return self._access.observer.confirm(plan)
        finally:
            self._access.budget.extend(time.monotonic() - asked)

    def _operators_after(self, results: Results) -> list[Operator]:
        """A repair proves nothing about an operator's state, so the namespaces that had one are read again."""
        access = self._access
        repaired = [case.fault for case in results.cases if case.outcome is Outcome.REPAIRED]
        if not repaired:
            return results.operators
        touched = {fault.namespace for fault in repaired}
        touched |= {each.namespace for fault in repaired for each in fault.blocks}
        names = tuple(sorted(touched & {each.namespace for each in results.operators}))
        fresh: list[Operator] = []
        if names and not access.budget.ended:
            settings = self._settings.model_copy(update={"namespace": names, "repair": ("none",)})
            instance = Instance(check_settings(settings).scope, access.instance.namespace)
            loader = Loader(access.cluster, instance.scope, access.observer, consistent=True)
            scan = Scan(loader.snapshot, loader.load, settings, instance, lambda: access.budget.ended)
            fresh = scan.everything().operators
        return after_repairs(results.states, fresh)

    def _run_error(self, message: str) -> None:
        self._access.errors.append(Error("run", "olm-repair", None, None, message))

    def _report(self, results: Results, snapshot: Snapshot) -> Report:
        server = self._access.cluster.transport.server
        return as_report(replace(results, errors=self._access.errors), server, snapshot, self._settings)
