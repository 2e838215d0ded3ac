"""The catalogs that a person names, and the CatalogSource that each stands for."""

from collections.abc import Iterable, Mapping, Sequence

from repair.bad_input import BadInput
from repair.catalogs.graph import Catalog
from repair.catalogs.reading import read_catalog
from repair.model.olm.catalogs import CatalogSource
from repair.model.olm.subscription import Subscription
from repair.model.scope import Scope
from repair.model.snapshot import Snapshot, Unknown
from repair.model.words import some


def read_all(paths: Mapping[str, object]) -> dict[str, Catalog]:
    """Both are by `[NAMESPACE/]NAME`. A path that several names share is read once."""
    if not (isinstance(paths, Mapping) and paths):
        raise BadInput("catalog must be a dict with at least one [NAMESPACE/]NAME, and a path for each")
    catalogs = {path: read_catalog(path) for path in dict.fromkeys(map(str, paths.values()))}
    return {name: catalogs[str(path)] for name, path in paths.items()}


def by_source(
    catalogs: Mapping[str, Catalog], subs: Sequence[Subscription], scope: Scope, snapshot: Snapshot
) -> dict[str, Catalog]:
    """By `NAMESPACE/NAME`. `subs` are all those in the scope."""
    recorded = {source for sub in subs for source in ((sub.source_namespace, sub.source), *sub.catalogs)}
    # A run with --namespace asks only where its operators get their catalogs, and where it is told to.
    places = {*scope.namespaces, *(place for place, _ in recorded), *(name.rpartition("/")[0] for name in catalogs)}
    known = _sources(sorted(places - {""}) if scope.namespaces else [None], recorded, snapshot)
    given = {_named(name, known): catalog for name, catalog in catalogs.items()}
    if len(given) < len(catalogs):
        raise BadInput("two catalogs are given for one CatalogSource")
    return given


def _sources(places: Iterable[str | None], recorded: set[tuple[str, str]], snapshot: Snapshot) -> list[str]:
    """Where they cannot be listed, the Subscriptions say which there are."""
    known: set[tuple[str, str]] = set()
    for place in places:
        try:
            found = snapshot.list(CatalogSource, place)
        except Unknown:
            found = snapshot.seen(CatalogSource, place, optional=True)
            known |= {each for each in recorded if place in (None, each[0])}
        known |= {(each.namespace, each.name) for each in found}
    return sorted(map("/".join, known))


def _named(name: str, known: Sequence[str]) -> str:
    matches = [each for each in known if name in (each, each.partition("/")[2])]
    if len(matches) > 1:
        raise BadInput(f"several CatalogSources are named {name}; write one of {some(matches)}")
    if not matches:
        raise BadInput(f"no CatalogSource {name} was found (there are: {some(known) or 'none'})")
    return matches[0]
