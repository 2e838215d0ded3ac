"""Compares the versions of operators."""

import re

from semver import Version

_LONGEST_RANGE = 1000
_SIGNS = {"": "==", "=": "=="}
_COMPARISON = re.compile(r"([<>]=?|[=!]=|=)? *v?([0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}[-+.0-9A-Za-z]{0,128})[ ,]*")


def parse_version(text: str) -> Version:
    return Version.parse(text.removeprefix("v"), optional_minor_and_patch=True)


def checked_version(text: str) -> str:
    """A whole version that a person has typed, as a CSV's `spec.version` has it."""
    if not isinstance(text, str) or not Version.is_valid(text.removeprefix("v")):
        raise ValueError(f"{text!r} is not a version; write it as the CSV's spec.version, like 2.0.0")
    return text.removeprefix("v")


def is_newer(version: str, than: str) -> bool:
    """False where either is not a version."""
    try:
        return parse_version(version) > parse_version(than)
    except ValueError:
        return False


def is_in_range(version: str, wanted: str) -> bool | None:
    """For comparisons with whole versions, which OLM v0 and v1 read alike. None for any other form."""
    choices = [each.strip() for each in wanted.split("||")]
    if len(wanted) > _LONGEST_RANGE or any(not each or _COMPARISON.sub("", each) for each in choices):
        return None
    try:
        match = parse_version(version).match
        return any(
            all(match(_SIGNS.get(sign, sign) + bound) for sign, bound in _COMPARISON.findall(each)) for each in choices
        )
    except ValueError:
        return None
