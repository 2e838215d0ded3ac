"""One run's access to a cluster: how it looks, and whether it may still write."""

from dataclasses import dataclass, field, replace

from repair.engine.case import Case
from repair.engine.instance import Instance
from repair.engine.observer import Observer
from repair.engine.own_lease import OwnLease
from repair.engine.scanning.loader import Loader
from repair.engine.scanning.scan import Scan
from repair.gateway.budget import TIMED_OUT, Budget, Pace
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure, Stopped
from repair.gateway.transport import Transport
from repair.model.change import Change
from repair.model.report import Error, Outcome
from repair.settings import Settings, check_settings


@dataclass(frozen=True)
class Connection:
    """What a run is built from. Several runs may share one, and with it the time that is left."""

    transport: Transport
    budget: Budget
    observer: Observer = field(default_factory=Observer)
    #: Where the run's own Lease lives. Empty outside a pod.
    pod_namespace: str = ""
    pace: Pace = field(default_factory=Pace)


class Access:
    def __init__(self, to: Connection, settings: Settings, defers: bool) -> None:
        self.cluster = Cluster(to.transport, to.budget, to.pace)
        self.budget, self.pace, self.observer = to.budget, to.pace, to.observer
        self.settings = self.settings_before_a_write = settings
        self.instance = Instance(check_settings(settings).scope, to.pod_namespace, defers)
        takes_lease = to.pod_namespace and settings.dry_run == "none"
        self.lease = OwnLease(self.cluster, self.instance) if takes_lease else None
        #: Every write is sent with `dryRun=All`.
        self.dry = settings.dry_run == "server"
        self.errors: list[Error] = []
        #: The reads that failed in each `look_again`.
        self.later_errors: list[list[Error]] = []
        #: Why writing was given up, if it was.
        self.halted = ""

    def look(self, *, consistent: bool, quiet: bool = False) -> tuple[Loader, Scan]:
        """A new look at the cluster, from an empty snapshot."""
        # The reads that say what became of a write go on after a stop.
        cluster, stopped = (self.cluster.closing(), str) if consistent else (self.cluster, lambda: self.budget.ended)
        loader = Loader(cluster, self.instance.scope, Observer() if quiet else self.observer, consistent=consistent)
        settings = self.settings_before_a_write if consistent else self.settings
        return loader, Scan(loader.snapshot, loader.load, settings, self.instance, stopped)

    def look_again(self) -> Scan:
        """The look before a write, or after one."""
        loader, scan = self.look(consistent=True, quiet=True)
        loader.snapshot.is_recheck = True
        self.later_errors.append(loader.errors)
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
