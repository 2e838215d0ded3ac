"""OpenShift's version numbers, and the highest one that an operator allows."""

import json
import re
from collections.abc import Mapping

from repair.model.olm import PROPERTIES

MAX_VERSION = "olm.maxOpenShiftVersion"
_RELEASE = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.[0-9]{1,9})?(?:[-+][-+.\w]+)?")
#: What OpenShift takes as the limit of a CSV, and of a ClusterExtension.
_FOR_A_CSV = re.compile(r"\s*v?([0-9]{1,9})(?:\.([0-9]{1,9})(?:\.0+(?:\+[-.\w]+)?)?)?\s*")
_FOR_AN_EXTENSION = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})")


def parse_release(text: str) -> tuple[int, int] | None:
    """The major and the minor, or None if it is no version."""
    return _release(_RELEASE.fullmatch(text.strip()))


def _release(match: re.Match[str] | None) -> tuple[int, int] | None:
    release = (int(match[1]), int(match[2] or 0)) if match else None
    # Two names for one release.
    return (5, 0) if release == (4, 23) else release


def openshift_limits(annotations: Mapping[str, str]) -> tuple[str, ...]:
    """Each value of the limit: in the properties that OLM recorded, or else in those that the author declared."""
    for text in (annotations.get(PROPERTIES, ""), annotations.get("olm.properties", "")):
        try:
            # Authors write it as a number too. OpenShift reads the digits, so 4.10 must not turn into 4.1.
            document = json.loads(text, parse_float=str) if MAX_VERSION in text else []
        except (ValueError, RecursionError):
            continue
        listed = document.get("properties") if isinstance(document, dict) else document
        entries = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        if found := tuple(str(each.get("value")).strip('"') for each in entries if each.get("type") == MAX_VERSION):
            return found
    return ()


def objection(limits: tuple[str, ...], target: str, *, of_extension: bool = False) -> str:
    """Why OpenShift refuses the upgrade to `target` because of these limits. Empty if it does not."""
    if not limits:
        return ""
    if len(limits) > 1:
        return f"It has more than one {MAX_VERSION} ({', '.join(limits)}), which stops every upgrade"
    highest = _release((_FOR_AN_EXTENSION if of_extension else _FOR_A_CSV).fullmatch(limits[0]))
    if highest is None:
        return f"Its {MAX_VERSION} {limits[0]!r} is not of the form MAJOR.MINOR, which stops every upgrade"
    if highest < (parse_release(target) or highest):
        return f"It allows OpenShift up to {limits[0]}, which stops the upgrade to {target}"
    return ""
