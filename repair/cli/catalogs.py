"""`--catalog`, which `preflight` and `approve` take."""

from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any

from pydantic import BeforeValidator

from repair.bad_input import BadInput
from repair.cli import sources
from repair.cli.console import Console
from repair.cli.options import OWN, Options
from repair.engine.scanning.scan import Scan
from repair.model.report import Report, run_error
from repair.model.words import some
from repair.olm.pins import Limit
from repair.settings import Flags


def _paths(given: Any) -> dict[str, str]:
    words = [given] if isinstance(given, str) else given
    paths = {name: path for name, _, path in (word.partition("=") for word in words) if name and path}
    if len(paths) < len(words):
        raise ValueError("write it as [NAMESPACE/]NAME=PATH, once for each CatalogSource")
    return paths


class CatalogOptions(Options):
    catalog: Annotated[
        dict[str, str],
        BeforeValidator(_paths),
        Flags(OWN, "[NS/]NAME=PATH", "what this CatalogSource would serve: `opm render` output, a folder or -"),
    ] = {}  # noqa: RUF012


def judge(subscription: str, options: CatalogOptions, console: Console) -> Report | list[Report]:
    """Each catalog is read once, before any cluster is."""
    from repair.catalogs.given import read_all
    from repair.engine.scanning.paths import upgrade_paths

    if "-" in options.catalog.values() and "-" in options.sources:
        raise BadInput("--from and --catalog cannot both read standard input")
    console.progress("Reading the catalogs")
    catalogs = read_all(options.catalog)
    refusals: list[BadInput] = []

    def inspect(scan: Scan) -> Report:
        try:
            return upgrade_paths(scan, catalogs, subscription)
        except BadInput as bad:
            bad.file = "--catalog"
            refusals.append(bad)
            raise

    result = sources.read(inspect, options, console)
    # In a fleet, a name that only some clusters lack is an error of those clusters.
    if isinstance(result, list) and len(refusals) == len(result):
        raise refusals[0]
    return result


def refusal(limit: Limit, subscription: str, options: CatalogOptions, console: Console) -> Report | None:
    """For `approve`. None if OLM is known to come to that version, with no hop past it on the way."""
    report = judge(subscription, options.model_copy(update={"dry_run": "client"}), console)
    assert isinstance(report, Report)
    versions = [version for path in report.paths for version in path.versions]
    if any(map(limit.matches, takewhile(limit.allows, versions))):
        return None
    why = f"OLM would never stop at version {limit}, but only at {some(versions, 30) or 'the one that runs'}"
    if not report.paths or report.paths[0].unknown:
        why = f"it is not known whether OLM would stop at version {limit}. To go ahead, leave out --catalog"
    return replace(report, errors=[*report.errors, run_error(f"nothing was approved, since {why}")])
