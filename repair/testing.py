"""Assertions for people's own tests. They only read."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from repair.health.target import Target
from repair.library import Report, connection, run
from repair.model import report as model
from repair.model.gates import Gate
from repair.model.report import Operator, State
from repair.olm.semantic_versions import checked_version
from repair.output import tables
from repair.output.terminal import PLAIN, WIDTH
from repair.settings import Settings, as_duration

if TYPE_CHECKING:
    from repair.gateway.client import ApiClient

__all__ = ["assert_healthy", "wait_until_healthy"]


def assert_healthy(api_client: "ApiClient", **fields: Any) -> Report:
    """Raises `AssertionError`, with the report, unless health is proved. The keywords are `Settings` fields."""
    __tracebackhide__ = True
    report = run(api_client, Settings(**fields | {"dry_run": "client"}))
    if not _is_healthy(report):
        raise AssertionError(_message("The cluster is not proved healthy.", report))
    return report


def wait_until_healthy(
    api_client: "ApiClient",
    timeout: float | str | timedelta,
    *,
    subscription: str | None = None,
    extension: str | None = None,
    operator_version: str | None = None,
    stable_for: float | str | timedelta = 0,
    **fields: Any,
) -> Report:
    """Polls until `assert_healthy` would pass or, if one operator is named, until `olm-repair wait` would.

    After `timeout`, it raises `AssertionError` with the last report.
    """
    __tracebackhide__ = True
    longest, stable, settings = as_duration(timeout), as_duration(stable_for), Settings(**fields)
    named = [
        f"{kind}/{name}" for kind, name in (("sub", subscription), ("clusterextension", extension)) if name is not None
    ]
    if len(named) > 1 or (operator_version is not None and not named):
        raise ValueError("name one operator, with subscription or extension")
    version = "" if operator_version is None else checked_version(operator_version)
    # Importing the Kubernetes client is slow.
    from repair.engine.waiting import Goal, OperatorGoal, all_are_healthy, wait_for

    goal: Goal = partial(all_are_healthy, _is_healthy, bool(stable))
    if named:
        goal = OperatorGoal(Target.parse(named[0], settings.namespace), version, settings)
    poll = wait_for(goal, connection(api_client, longest), settings, stable)
    report = Report(**vars(poll.report))
    if poll.unmet:
        ending = (
            f"Version {version} cannot be reached" if poll.is_final else f"Timed out after {longest.total_seconds():g}s"
        )
        raise AssertionError(_message(f"{ending}: {poll.unmet}", report))
    return report


def _is_healthy(report: model.Report) -> bool:
    return not report.errors and not any(gate.stops(report) for gate in Gate) and all(map(_runs, report.operators))


def _runs(operator: Operator) -> bool:
    # An upgrade that waits for approval leaves the operator running. A first install does not.
    awaits_an_upgrade = operator.state == State.AWAITING_APPROVAL and operator.csv is not None
    return awaits_an_upgrade or operator.state in (State.HEALTHY, State.UNMANAGED)


def _message(verdict: str, report: Report) -> str:
    """An operator that is still under way has no finding, so the report alone would not name it."""
    others = replace(report, operators=[each for each in report.operators if not _runs(each)])
    table = "\n".join(tables.aligned(tables.operators(others), PLAIN, WIDTH))
    return "\n\n".join(filter(None, [verdict, table, report.to_text()]))
