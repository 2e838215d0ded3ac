"""The functions that programs and tests call. They read no kubeconfig or environment, and print nothing."""

from collections.abc import Mapping
from datetime import timedelta
from fnmatch import filter as matching
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from repair.engine.scanning.plans import diagnose, preflight
from repair.engine.scanning.scan import Scan
from repair.engine.scanning.source import Source
from repair.model import report
from repair.model.snapshot import Snapshot
from repair.output import views
from repair.settings import Settings, selected_codes

if TYPE_CHECKING:
    from repair.engine.access import Connection
    from repair.gateway.client import ApiClient


class Report(report.Report):
    """What a run found and did."""

    def to_text(self) -> str:
        """The report as the command prints it, without colour."""
        return views.one(self, views.USUAL[self.judged])


def plan(snapshot: Snapshot, settings: Settings | None = None) -> Report:
    """What a run would find and do in the snapshot. No cluster, no I/O."""
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"plan takes Snapshot.from_objects(objects), not {type(snapshot).__name__}")
    return Report(**vars(diagnose(Scan(Source(snapshot), _checked(settings)))))


def run(api_client: "ApiClient", settings: Settings | None = None) -> Report:
    """Scans the client's cluster and repairs it, unless `dry_run` is set. Trouble goes into `report.errors`."""
    from repair.engine import runs

    settings = _checked(settings)
    return Report(**vars(runs.run(connection(api_client, settings.timeout), settings)))


def run_preflight(
    source: "ApiClient | Snapshot",
    subscription: str | None = None,
    *,
    catalog: "Mapping[str, str | PathLike[str]] | None" = None,
    **settings: Any,
) -> Report:
    """Judges the plans that await approval, or one Subscription's, in `report.plans`. It changes nothing.

    `catalog` has a file-based catalog's path for each `[NAMESPACE/]NAME` of a CatalogSource. It then judges the upgrade
    paths instead, in `report.paths`, and raises `ValueError` for a bad catalog or name.
    """
    if subscription == "":
        raise ValueError("subscription is empty")
    asked = Settings(**settings | {"dry_run": "client"})
    judge = partial(preflight, subscription=subscription)
    if catalog is not None:
        from repair.catalogs.given import read_all
        from repair.engine.scanning.paths import upgrade_paths

        judge = partial(upgrade_paths, catalogs=read_all(catalog), subscription=subscription)
    if isinstance(source, Snapshot):
        return Report(**vars(judge(Scan(Source(source), asked))))
    from repair.engine.access import Access

    with Access(connection(source, asked.timeout), asked) as access:
        return Report(**vars(judge(access.scan)))


def repair_subscriptions(api_client: "ApiClient", **settings: Any) -> Report:
    """`run` with the `subscription-*` checks. The keywords are `Settings` fields."""
    return run(api_client, _within("subscription-*", settings))


def repair_apiservices(api_client: "ApiClient", **settings: Any) -> Report:
    """`run` with the `apiservice-*` checks. The keywords are `Settings` fields."""
    return run(api_client, _within("apiservice-*", settings))


def clean_stale_locks(api_client: "ApiClient", **settings: Any) -> Report:
    """`run` with the `lock-*` checks. The keywords are `Settings` fields."""
    return run(api_client, _within("lock-*", settings))


def connection(api_client: "ApiClient", timeout: timedelta) -> "Connection":
    # Importing the Kubernetes client takes longer than a `plan` does.
    from repair.engine.access import Connection
    from repair.gateway.budget import Budget
    from repair.gateway.client import transport_of

    return Connection(transport_of(api_client), Budget(timeout.total_seconds()))


def _checked(settings: Settings | None) -> Settings:
    if not isinstance(settings, Settings | None):
        raise TypeError(f"settings must be a Settings, not {type(settings).__name__}")
    return settings or Settings()


def _within(family: str, fields: dict[str, Any]) -> Settings:
    """`checks` can narrow a family, and never widen it."""
    codes = matching([code.name for code in selected_codes(Settings(**fields))], family)
    if not codes:
        raise ValueError(f"checks and skip_checks leave none of {family}")
    return Settings(**fields | {"checks": codes})
