"""Repairs stuck OLM operators in place. These names and `repair.testing` are the whole public interface."""

from repair.library import Report, clean_stale_locks, plan, repair_apiservices, repair_subscriptions, run, run_preflight
from repair.model.snapshot import Snapshot
from repair.settings import Settings
from repair.version import __version__

__all__ = [
    "Report",
    "Settings",
    "Snapshot",
    "__version__",
    "clean_stale_locks",
    "plan",
    "repair_apiservices",
    "repair_subscriptions",
    "run",
    "run_preflight",
]
