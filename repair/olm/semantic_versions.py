"""Compares the versions of operators."""

import re
from contextlib import suppress
from functools import lru_cache

from semver import Version

from repair.olm.ranges import contains, parse_range

_LONGEST_RANGE = 1000


@lru_cache(maxsize=16)
def parse_version(text: str) -> Version | None:
    """None if it is not a version."""
    try:
        return Version.parse(text.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None


def checked_version(text: str) -> str:
    """A whole version that a person has typed, as a CSV's `spec.version` has it."""
    if not isinstance(text, str) or not Version.is_valid(text.removeprefix("v")):
        raise ValueError(f"{text!r} is not a version; write it as the CSV's spec.version, like 2.0.0")
    return text.removeprefix("v")


def is_newer(version: str, than: str) -> bool:
    """False where either is not a version."""
    ours, theirs = parse_version(version), parse_version(than)
    return ours is not None and theirs is not None and ours > theirs


def is_in_range(version: str, wanted: str) -> bool | None:
    """As OLM v0 reads a range, with the commas and the `v` that OLM v1 allows too. None for any other form."""
    parsed = parse_version(version)
    if parsed and len(wanted) <= _LONGEST_RANGE:
        with suppress(ValueError):
            return contains(parse_range(re.sub(r",|\bv(?=[0-9])", " ", wanted)), parsed)
    return None
