"""What is recorded of a bundle in OLM's properties."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from repair.model.fields import embedded
from repair.model.olm import PROPERTIES

_PACKAGE, _REQUIRED = "olm.package", "olm.package.required"
_MAX_OPENSHIFT = "olm.maxOpenShiftVersion"


class Bundle(NamedTuple):
    """What is recorded of one CSV, in the CSV itself or in a plan."""

    packages: frozenset[str] = frozenset()
    version: str = ""
    replaces: str = ""
    #: The packages that it depends on, each with its range of versions.
    requires: tuple[tuple[str, str], ...] = ()


def read_bundle(properties: str) -> Bundle | None:
    """What a properties annotation says of packages, or None if it is not JSON."""
    if not properties:
        return Bundle()
    document = embedded(properties)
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


def max_openshift_version(annotations: Mapping[str, str]) -> str:
    """From a CSV's annotations: the properties that OLM recorded, or else those that its author declared."""
    recorded, declared = annotations.get(PROPERTIES, ""), annotations.get("olm.properties", "")
    for text in (recorded, f'{{"properties": {declared}}}'):
        document = embedded(text) if _MAX_OPENSHIFT in text else None
        for entry in document.children("properties") if document else ():
            if entry.text("type") == _MAX_OPENSHIFT:
                # Authors write it as a number too. OLM reads the digits, where JSON would turn 4.10 into 4.1.
                return _as_written(entry.raw.get("value"), text)
    return ""


def _as_written(value: object, text: str) -> str:
    if isinstance(value, float):
        numbers = re.findall(r'"value"\s*:\s*([0-9]{1,9}\.[0-9]{1,9})', text)
        return next((each for each in numbers if float(each) == value), str(value))
    return str(value).strip('"')
