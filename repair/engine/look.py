"""A scan whose caller goes on to ask more of the same snapshot."""

from collections.abc import Callable
from typing import Any, TypeVar

from repair.engine.live import Run
from repair.engine.scanning.scan import Results, Scan
from repair.model.report import Report

_T = TypeVar("_T")


class _Kept(Run):
    def _find(self, scan: Scan) -> Results:
        self.scan = scan
        return super()._find(scan)


def look(then: Callable[[Report, Scan], _T], *arguments: Any, judges_plans: bool = True) -> _T:
    """The arguments are those of a `Run`, with the settings of a dry run."""
    run = _Kept(*arguments)
    run.judges_plans = judges_plans
    return then(run.execute(), run.scan)
