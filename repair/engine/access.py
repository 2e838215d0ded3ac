"""One run's access to a cluster: how it reads, and whether it may still write."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from repair.checks.check import Right
from repair.engine.case import Case
from repair.engine.instance import Instance
from repair.engine.observer import Observer
from repair.engine.own_lease import HeldByAnother, OwnLease
from repair.engine.rights import to_check, to_repair
from repair.engine.scanning.loader import Loader
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Aborted, Source
from repair.gateway.budget import TIMED_OUT, Budget, Pace
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.transport import Transport
from repair.model.change import Change
from repair.model.locks import Lease
from repair.model.report import Error, Outcome, run_error
from repair.model.resource import Namespace
from repair.settings import Settings, check_settings, selected_codes


@dataclass(frozen=True)
class Connection:
    """What a run is built from. Several runs may share one, and with it the time that is left."""

    transport: Transport
    budget: Budget
    observer: Observer = field(default_factory=Observer)
    #: Where the run's own Lease lives. Empty outside a pod.
    pod_namespace: str = ""
    pace: Pace = field(default_factory=Pace)
    #: The kubeconfig's, for the report.
    context: str | None = None


class Access:
    """In a `with` block, it holds the run's own Lease. Entering raises `Aborted` if another run does.

    `commanded`: a person has asked for just these repairs. So it is an error to do nothing, and no Warning Event is
    made. `by_name`: it is about one named object. So it reads no cache, and defers to no tenant's own instance.
    """

    def __init__(self, to: Connection, settings: Settings, *, commanded: bool = False, by_name: bool = False) -> None:
        self.cluster = Cluster(to.transport, to.budget, to.pace)
        self.budget, self.pace, self.observer, self._context = to.budget, to.pace, to.observer, to.context
        self.settings = self.settings_before_a_write = settings
        self.commanded, self._by_name = commanded, by_name
        self.instance = Instance(check_settings(settings).scope, to.pod_namespace, defers=not by_name)
        self.lease: OwnLease | None = None
        #: Every write is sent with `dryRun=All`.
        self.dry = settings.dry_run == "server"
        #: The one that the report comes from.
        self.scan = self.new_scan(settings, consistent=by_name, observer=to.observer)
        self.errors = self.scan.source.errors
        #: The reads that failed in each `recheck`.
        self.later_errors: list[list[Error]] = []
        #: Why writing was given up, if it was.
        self.halted = ""

    def __enter__(self) -> Self:
        if self.instance.namespace and self.settings.dry_run == "none":
            self._take_the_lease()
        self._require_namespaces()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.lease:
            self.lease.release()
        for warning in sorted(self.scan.snapshot.warnings):
            self.observer.warn(warning)

    def _take_the_lease(self) -> None:
        self.lease = lease = OwnLease(self.cluster, self.instance)
        try:
            lease.acquire(self.observer)
        except HeldByAnother as held:
            self.observer.info(f"Nothing to do: {held}")
            errors = [run_error(f"nothing was done: {held}. Run it again")] if self.commanded else []
            raise Aborted(str(held), errors, self.settings, self.scan.source.server, self._context) from None
        except ApiFailure as failure:
            if self._by_name and failure.status == 403:
                # A role for this one command need not cover the Lease. The preconditions keep two runs apart.
                self.lease = None
            else:
                # The scan is still worth having, but nothing will be written.
                self.errors.append(failure.as_error(lease.verb, Lease.KIND, self.instance.namespace))

    def _require_namespaces(self) -> None:
        """Lists in a namespace that does not exist are empty, and would read as healthy."""
        scan, names = self.new_scan(self.settings), self.settings.namespace
        # One that cannot be read is an error only where a repair needs it, and the scan says so then.
        found = scan.evaluate([partial(scan.snapshot.get, Namespace, None, name) for name in names])
        self.errors += [
            Error("get", "namespaces", name, 404, f"namespace {name} does not exist")
            for name, namespace in zip(names, found, strict=True)
            if namespace is None
        ]

    def new_scan(
        self, settings: Settings, *, consistent: bool = True, observer: Observer | None = None, is_recheck: bool = False
    ) -> Scan:
        """From an empty snapshot. The reads of a recheck go on after a stop, and include those of the repairs."""

        def is_declared(right: Right) -> bool:
            return any(
                right in to_check(it) or (is_recheck and right in to_repair(it)) for it in selected_codes(settings)
            )

        instance = replace(self.instance, scope=check_settings(settings).scope)
        cluster, stopped = (self.cluster.closing(), str) if is_recheck else (self.cluster, lambda: self.budget.ended)
        loader = Loader(cluster, instance.scope, observer or Observer(), consistent=consistent, declared=is_declared)
        loader.snapshot.is_recheck = is_recheck
        source = Source(loader.snapshot, loader.load, loader.errors, stopped, cluster.transport.server, self._context)
        return Scan(source, settings, instance)

    def recheck(self) -> Scan:
        """For the reads before a write, and for those that say what became of one."""
        scan = self.new_scan(self.settings_before_a_write, is_recheck=True)
        self.later_errors.append(scan.source.errors)
        return scan

    def may_write(self) -> bool:
        budget = self.budget
        # A write that there is no time left to read back is not begun.
        if not budget.stopped and budget.left() < min(1.0, budget.total / 10):
            self.halted = TIMED_OUT
        elif self.lease and not self.lease.held:
            self.halted = self.halted or "the run does not hold its Lease, so it may not write"
        return not (self.halted or budget.stopped)

    def require_permission(self) -> None:
        if not self.may_write():
            raise Stopped("the run was stopped")

    def fail(self, case: Case, change: Change, failure: ApiFailure, verb: str = "") -> None:
        """`verb` is that of the request that failed, if that was not the change itself."""
        subresource = None if verb else change.subresource
        error = failure.as_error(verb or change.verb, change.target.KIND, change.namespace, subresource)
        case.end(Outcome.FAILED, note=f"The repair failed: {error.message}")
        self.errors.append(replace(error, message=f"{change.target}: {error.message}"))
