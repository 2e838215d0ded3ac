"""Reads what a controller or the API server has said, and gives the cause in plain words."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from repair.model.cause import Cause
from repair.model.words import shortened

_C = TypeVar("_C", bound=Cause)
#: For each pattern, its cause. A cause's words may have `{message}`, and `{name}` for a group of the pattern.
#: A message can be megabytes long, so each repetition in a pattern has a bound.
KnownMessages = Mapping[str, _C]

_HEAD, _TAIL = 200, 300
#: In a log line, the quotes may be escaped.
_QUOTED = r'\\?"(?P<{}>[^"\\]{{0,600}}+)\\?"'.format
FORBIDDEN = rf"User {_QUOTED('user')} cannot (?P<verb>\w{{1,20}}) resource {_QUOTED('resource')}"
_IN_GROUP = rf"{FORBIDDEN}(?: in API group {_QUOTED('group')})?"


def _missing_right(where: str, role: str) -> Cause:
    return Cause(
        f"User {{user}} may not {{verb}} {{resource}} {where}.",
        f'Grant {{user}} that right, with a {role} that allows {{verb}} on {{resource}} in API group "{{group}}".',
        code="missing-right",
        brief="{user} may not {verb} {resource}",
        retryable=True,
    )


#: The API server's refusal, which any program may quote.
MISSING_RIGHT = {
    f"{_IN_GROUP} in the namespace {_QUOTED('namespace')}": _missing_right("in namespace {namespace}", "Role there"),
    _IN_GROUP: _missing_right("at the cluster scope", "ClusterRole"),
}


def explain(message: str, known: KnownMessages[_C], **names: str) -> _C | None:
    """The cause of the first pattern that the message has."""
    for pattern, cause in known.items():
        if match := re.search(pattern, message):
            return filled(
                cause, names | {key: quoted(text) for key, text in (match.groupdict("") | {"message": message}).items()}
            )
    return None


def advice_for(message: str, otherwise: str) -> str:
    """For a message that is only quoted."""
    cause = explain(message, MISSING_RIGHT)
    return cause.advice if cause else otherwise


def filled(cause: _C, names: Mapping[str, str]) -> _C:
    summary, advice, brief = (each.format_map(names) for each in (cause.summary, cause.advice, cause.brief))
    return replace(cause, summary=summary, advice=advice, brief=brief)


def quoted(message: str) -> str:
    """To end a sentence with. Of a long one it keeps the start, which says what failed, and the end, which says why."""
    return shortened(" ".join(message.split()).rstrip(".:"), _HEAD, _TAIL)
