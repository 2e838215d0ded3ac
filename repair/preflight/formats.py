"""`pattern` and `format`, as Kubernetes reads them."""

import ipaddress
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any

from repair.model.snapshot import Unknown

_LETTER = r"a-zA-Z0-9\p{S}\p{L}"
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_OCTET = r"0*(25[0-5]|2[0-4]\d|1?\d?\d)"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_COLOR = r"\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*"
_BASE64 = "[A-Za-z0-9+/]"
_UNITS = "ns|us|µs|ms|s|m|h|hr|d|w|wk"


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


def _whole(pattern: str, longest: int | None = None) -> Callable[[str], bool]:
    return lambda text: len(text) <= (longest or len(text)) and matches(f"^(?:{pattern})$", text)


def _hex(pattern: str) -> Callable[[str], bool]:
    """Each `h` stands for a hexadecimal digit."""
    return _whole("(?i)" + pattern.replace("h", "[0-9a-f]"))


def _uuid(version: str = "h", variant: str = "h") -> Callable[[str], bool]:
    return _hex(f"h{{8}}-?h{{4}}-?{version}h{{3}}-?{variant}h{{3}}-?h{{12}}")


def _is_date(text: str) -> bool:
    return matches(r"^\d{4}-\d\d-\d\d$", text) and bool(date.fromisoformat(text.replace("0000", "2000")))


def _is_time(text: str) -> bool:
    day, time, *_ = text.lower().split("t")
    return _is_date(day) and matches(r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$", time)


def _is_ipv6(text: str) -> bool:
    return "%" not in text and bool(ipaddress.IPv6Address(text))


def _is_cidr(text: str) -> bool:
    address, size = text.split("/")
    return matches(r"^\d+$", size) and (
        int(size) <= 32 if _whole(_IPV4)(address) else _is_ipv6(address) and int(size) <= 128
    )


def _is_email(text: str) -> bool:
    """Go also takes names, quotes and comments."""
    if _whole(r"[-\w+]+(\.[-\w+]+)*@[-\w]+(\.[-\w]+)*")(text):
        return True
    return "@" in text and _cannot_tell(text)


def _cannot_tell(text: str) -> bool:
    raise Unknown("a value has a format that only the API server can check")


#: Kubernetes ignores any other format. A function may raise `ValueError` for no.
_FORMATS: dict[str, Callable[[str], bool]] = {
    "bsonobjectid": _hex("h{24}"),
    "byte": _whole(f"({_BASE64}{{4}})*{_BASE64}{{2}}(==|{_BASE64}=|{_BASE64}{{2}})"),
    "cidr": _is_cidr,
    "date": _is_date,
    "datetime": _is_time,
    "duration": lambda text: matches(
        rf"^[-+]?(0|(\d+\.(ns|us|µs|ms|s|m|h))+)$|(?i)\d\s*(({_UNITS})([^a-zµ]|$)|nano|micro|milli|sec|min|hour|day|week)",
        text,
    ),
    "email": _is_email,
    "hexcolor": _hex("#?(hhh){1,2}"),
    "hostname": _whole(
        rf"[{_LETTER}](-?[{_LETTER}]*|([{_LETTER}]([-{_LETTER}]*[{_LETTER}])?\.)+[a-zA-Z\p{{L}}]{{2,}})", 255
    ),
    "ipv4": _whole(f"([0-9a-fA-F:]*:)?{_IPV4}"),
    "ipv6": _is_ipv6,
    "k8slongname": _whole(rf"{_LABEL}(\.{_LABEL})*", 253),
    "k8sshortname": _whole(_LABEL, 63),
    "mac": _hex(r"(hh[:-]){5}((hh[:-]){2}|(hh[:-]){14})?hh|(h{4}\.){2}(h{4}\.|(h{4}\.){7})?h{4}"),
    "rgbcolor": _whole(rf"rgb\({_COLOR},{_COLOR},{_COLOR}\)"),
    "ssn": _whole(r"\d{3}[- ]\d{2}[- ]\d{4}"),
    "uri": _whole(r"\*|/.*|[a-zA-Z][-+.a-zA-Z0-9]*:(//[^ /?]*([/?].*)?|/?([^/].*)?)"),
    "uuid": _uuid(),
    "uuid3": _uuid("3"),
    "uuid4": _uuid("4", "[89ab]"),
    "uuid5": _uuid("5", "[89ab]"),
    **dict.fromkeys(("creditcard", "isbn", "isbn10", "isbn13"), _cannot_tell),
}


def has_format(name: str, value: object) -> bool:
    """Raises `Unknown` where it cannot tell."""
    if name == "int32" and isinstance(value, int):
        return -(2**31) <= value < 2**31
    test = _FORMATS.get(name.replace("-", ""))
    try:
        return not (test and isinstance(value, str)) or test(value)
    except ValueError:
        return False
