"""`pattern` and `format`, as Kubernetes reads them."""

import ipaddress
from collections.abc import Callable
from datetime import date
from functools import lru_cache, partial
from typing import Any

from repair.model.snapshot import Unknown


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> Any:
    """RE2 is what Go has. Its time is linear, where Python's `re` can hang on a pattern."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 1 << 20
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise Unknown(f"the pattern {pattern[:80]!r} is invalid or too large") from None


def matches(pattern: str, value: object) -> bool:
    """A pattern says nothing of a value that is not text."""
    return not isinstance(value, str) or _compiled(pattern).search(value) is not None


def _is_date(text: str) -> bool:
    return matches(r"^\d{4}-\d\d-\d\d$", text) and bool(date.fromisoformat(text.replace("0000", "2000")))


def _is_time(text: str) -> bool:
    day, time, *_ = text.lower().split("t")
    return _is_date(day) and matches(r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$", time)


def _cannot_tell(text: str) -> bool:
    raise Unknown("a value has a format that only the API server can check")


#: Kubernetes ignores any other format. Those that no community CRD uses are not checked. `ValueError` means no.
FORMATS: dict[str, Callable[[str], bool]] = {
    "byte": partial(matches, "^(B{4})*B{2}(==|B=|B{2})$".replace("B", "[A-Za-z0-9+/]")),
    "date": _is_date,
    "datetime": _is_time,
    "duration": partial(
        matches,
        r"^[-+]?(0|(\d+\.(ns|us|µs|ms|s|m|h))+)$"
        r"|(?i)\d\s*((ns|us|µs|ms|s|m|h|hr|d|w|wk)([^a-zµ]|$)|nano|micro|milli|sec|min|hour|day|week)",
    ),
    # Go also takes names, quotes and comments.
    "email": lambda text: (
        "@" in text and (matches(r"^[-\w+]+(\.[-\w+]+)*@[-\w]+(\.[-\w]+)*$", text) or _cannot_tell(text))
    ),
    "ipv4": partial(matches, r"^([0-9a-fA-F:]*:)?N(\.N){3}$".replace("N", r"0*(25[0-5]|2[0-4]\d|1?\d?\d)")),
    "ipv6": lambda text: "%" not in text and bool(ipaddress.IPv6Address(text)),
    "password": lambda text: True,
    "uri": partial(matches, r"^(\*|/.*|[a-zA-Z][-+.a-zA-Z0-9]*:(//[^ /?]*([/?].*)?|/?([^/].*)?))$"),
    **dict.fromkeys(("bsonobjectid", "cidr", "creditcard", "hexcolor", "hostname", "mac", "rgbcolor"), _cannot_tell),
    **dict.fromkeys(("isbn", "isbn10", "isbn13", "k8slongname", "k8sshortname", "ssn"), _cannot_tell),
    **dict.fromkeys(("uuid", "uuid3", "uuid4", "uuid5"), _cannot_tell),
}


def has_format(name: str, value: object) -> bool:
    """Raises `Unknown` where it cannot tell."""
    if name == "int32" and isinstance(value, int):
        return -(2**31) <= value < 2**31
    test = FORMATS.get(name.replace("-", ""))
    try:
        return not (test and isinstance(value, str)) or test(value)
    except ValueError:
        return False
