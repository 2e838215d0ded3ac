"""Reads what a controller or the API server has said, and gives the cause in plain words."""

import re
from collections.abc import Mapping
from dataclasses import replace

from repair.model.cause import Cause

#: For each pattern, its cause. A cause's words may have `{message}`, and `{name}` for a group of the pattern.
#: A message can be megabytes long, so each repetition in a pattern has a bound.
KnownMessages = Mapping[str, Cause]

_HEAD, _TAIL = 200, 300


def explain(message: str, known: KnownMessages, **names: str) -> Cause | None:
    """The cause of the first pattern that the message has."""
    for pattern, cause in known.items():
        if match := re.search(pattern, message):
            return filled(cause, names | match.groupdict("") | {"message": quoted(message)})
    return None


def filled(cause: Cause, names: Mapping[str, str]) -> Cause:
    summary, advice, brief = (each.format_map(names) for each in (cause.summary, cause.advice, cause.brief))
    return replace(cause, summary=summary, advice=advice, brief=brief)


def quoted(message: str) -> str:
    """To end a sentence with. Of a long one it keeps the start, which says what failed, and the end, which says why."""
    line = " ".join(message.split()).rstrip(".")
    return line if len(line) <= _HEAD + _TAIL else f"{line[:_HEAD]}...{line[-_TAIL:]}"
