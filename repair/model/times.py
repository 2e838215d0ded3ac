"""Durations and timestamps, in the forms that Kubernetes and people write."""

import re
from datetime import UTC, datetime, timedelta
from itertools import dropwhile

LONG_AGO = datetime.min.replace(tzinfo=UTC)

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?)([dhms])"
_LONGEST = timedelta(days=36500)


def parse_duration(text: str) -> timedelta:
    if not re.fullmatch(f"0|(?:{_PART})+", text):
        raise ValueError(f"{text!r} is not a duration; write it like 0s, 90s, 1h30m or 7d")
    seconds = sum(float(count) * _UNITS[unit] for count, unit in re.findall(_PART, text))
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than 100 years")
    return timedelta(seconds=seconds)


def brief(span: timedelta) -> str:
    """The two largest units of a duration, as in `3d4h`."""
    left = max(0, int(span.total_seconds()))
    counts = dict(zip(_UNITS, (left // 86400, left // 3600 % 24, left // 60 % 60, left % 60), strict=True))
    from_the_largest = list(dropwhile(lambda unit: not counts[unit], counts))
    return "".join(f"{counts[unit]}{unit}" for unit in from_the_largest[:2] if counts[unit]) or "0s"


def parse_time(value: object) -> datetime | None:
    """An RFC 3339 string or a datetime as UTC, or None if it is neither. No zone means UTC."""
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if not isinstance(moment, datetime):
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def checked_time(value: object) -> datetime:
    """One that a person has given."""
    if moment := parse_time(value):
        return moment
    raise ValueError(f"{value!r} is not a time; write it like 2026-01-02T03:04:05Z")


def stamp(moment: datetime, timespec: str = "seconds") -> str:
    """RFC 3339. A Lease's times need exactly six fractional digits, which `microseconds` gives."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec=timespec) + "Z"


def newest(*moments: datetime | None) -> datetime | None:
    return max((moment for moment in moments if moment), default=None)
