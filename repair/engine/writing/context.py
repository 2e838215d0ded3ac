"""What the parts of the writer share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from repair.engine.case import Case
from repair.engine.observer import Observer
from repair.engine.scanning.scan import Scan
from repair.gateway.cluster import Cluster
from repair.gateway.failure import ApiFailure, Stopped
from repair.model.change import Change
from repair.model.report import Error, Outcome
from repair.model.scope import Scope


@dataclass(frozen=True)
class WriteContext:
    cluster: Cluster
    #: Starts a consistent look from an empty snapshot.
    look: Callable[[], Scan]
    may_write: Callable[[], bool]
    observer: Observer
    scope: Scope
    #: Every write is sent with `dryRun=All`.
    dry: bool
    errors: list[Error] = field(default_factory=list)

    def require_permission(self) -> None:
        if not self.may_write():
            raise Stopped("the run was stopped")

    def fail(self, case: Case, change: Change, failure: ApiFailure, verb: str = "") -> None:
        subresource = None if verb else change.subresource
        error = failure.as_error(verb or change.verb, change.target.KIND, change.namespace, subresource)
        case.end(Outcome.FAILED, note=f"The repair failed: {error.message}")
        self.errors.append(replace(error, message=f"{change.target}: {error.message}"))
