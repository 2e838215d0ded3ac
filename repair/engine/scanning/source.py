"""Where a scan gets its objects: a cluster, saved files, or a snapshot that a program has passed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from repair.checks.evaluator import Load
from repair.model.report import Error, Report, Unchecked
from repair.model.snapshot import Snapshot
from repair.settings import Settings, selected_codes


@dataclass(frozen=True)
class Source:
    snapshot: Snapshot
    #: Answers what the snapshot does not hold yet. None if there is no more.
    load: Load | None = None
    #: It grows as reads fail.
    errors: list[Error] = field(default_factory=list)
    #: Once this gives a reason, whatever has not been checked yet is left unchecked.
    stopped: Callable[[], str] = str
    server: str | None = None
    context: str | None = None


class Aborted(Exception):
    """The run ended before it could check anything. Its report says so."""

    def __init__(
        self,
        reason: str,
        errors: list[Error],
        settings: Settings,
        server: str | None = None,
        context: str | None = None,
    ) -> None:
        unchecked = [Unchecked(name, None, reason) for name in sorted(code.name for code in selected_codes(settings))]
        self.report = Report(
            server, datetime.now(UTC), settings.dry_run, [], unchecked, errors, context=context, not_judged=reason
        )
