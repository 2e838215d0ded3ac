"""What is recorded of a bundle in OLM's properties."""

from functools import lru_cache
from typing import NamedTuple

from repair.model.fields import Fields, embedded

_PACKAGE, _REQUIRED = "olm.package", "olm.package.required"


class Bundle(NamedTuple):
    """What is recorded of one CSV, in the CSV itself or in a plan."""

    packages: frozenset[str] = frozenset()
    version: str = ""
    replaces: str = ""
    #: The packages that it depends on, each with its range of versions.
    requires: tuple[tuple[str, str], ...] = ()


@lru_cache(maxsize=16)
def read_bundle(properties: str) -> Bundle | None:
    """What a properties annotation says of packages, or None if it is not JSON."""
    document = embedded(properties) if properties else Fields({})
    if document is None:
        return None
    packages, requires = {}, []
    for entry in document.children("properties"):
        kind = entry.text("type")
        value = (entry.child("value") or embedded(entry.text("value"))) if kind in (_PACKAGE, _REQUIRED) else None
        if value and (name := value.text("packageName")):
            if kind == _PACKAGE:
                packages[name] = value.text("version")
            else:
                requires.append((name, value.text("versionRange")))
    return Bundle(frozenset(packages), next(iter(packages.values()), ""), requires=tuple(requires))
