"""The one reader of YAML and JSON: bytes in, plain data out, within limits that no input can pass.

Data is built from libyaml's events. PyYAML's own loaders put no bound on aliases, kill the process on deep nesting,
and read `=`, times and `12:30` as Kubernetes does not.
"""

import gc
import gzip
import io
import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from repair.bad_input import BadInput

MIB = 1 << 20
NESTING = 200
#: The key that marks an object whose values beyond `NESTING` were dropped.
TRUNCATED = "olm-repair/truncated"
#: What the aliases of one text may add to it. Each value counts as `_VALUE_SIZE` bytes more than its text.
ALIAS_EXPANSION = 8 * MIB
GUNZIPPED_SIZE = 16 * MIB
#: Far more than the largest object that etcd takes. A value can need 200 bytes of memory for two of text.
VALUES = 500_000

_VALUE_SIZE = 16
_WORDS = {
    **{form: True for word in ("y", "yes", "on", "true") for form in (word, word.title(), word.upper())},
    **{form: False for word in ("n", "no", "off", "false") for form in (word, word.title(), word.upper())},
    **dict.fromkeys(("null", "Null", "NULL", "~", "")),
}
_NUMBER = re.compile(
    r"[-+]?(?:(0[0-7]+)|(0[xXoObB][0-9a-fA-F]+|0|[1-9][0-9]*)|(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)"
)
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("bool", "int", "float", "null")}


def documents(
    data: bytes | str, most_values: int = VALUES, unwanted: re.Pattern[str] | None = None, nesting: int = NESTING
) -> Iterator[Any]:
    """Each document, as kubectl and OLM read it. Raises `BadInput`. What aliases repeat is shared, not copied.

    The parts of a YAML text that match `unwanted` have their syntax checked, and are left out, which is far quicker.
    """
    if len(data) > most_values and _values_in(data) > most_values:
        raise BadInput(f"it may hold more than {most_values:,} values, which is the limit")
    try:
        # libyaml is slower, and refuses the pairs of escapes that JSON has for an emoji.
        found: Iterable[Any] = [json.loads(data)]
    except (ValueError, RecursionError):
        found = _yaml_documents(data, unwanted, nesting)
    for document in found:
        if _beyond(nesting, document):
            raise too_deep()
        yield document


def first_document(data: bytes | str, most_values: int = VALUES, nesting: int = NESTING) -> Any:
    """None if there is none. Raises `BadInput`."""
    return next(documents(data, most_values, nesting=nesting), None)


def gunzip(data: bytes, limit: int = GUNZIPPED_SIZE) -> bytes:
    """Raises `BadInput`."""
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise BadInput("it is not gzip, or is cut off") from None
    if len(unpacked) > limit:
        raise BadInput(f"it unpacks to more than {limit:,} bytes, which is the limit")
    return unpacked


def truncated(raw: dict[str, Any]) -> dict[str, Any]:
    """Drops what is nested too deep for code to walk, in place, and marks the object if there was any.

    Whoever may edit an object can make it that deep, so refusing it would cost every namespace its list.
    """
    for each in _beyond(NESTING, raw):
        each.clear()
        raw[TRUNCATED] = True
    return raw


def _beyond(nesting: int, value: Any) -> list[Any]:
    """The lists and dicts that are inside so many others. Only for decoded data, which refers to nothing else."""
    level = [value]
    for _ in range(nesting):
        # A scan does this for every object, and a loop in Python would take as long as the parsing.
        level = gc.get_referents(*level)
        if not level:
            break
    return [each for each in level if isinstance(each, dict | list)]


def too_deep(line: int | None = None) -> BadInput:
    return BadInput(f"it is nested more than {NESTING} levels deep, which is the limit", line)


def _values_in(data: bytes | str) -> int:
    """An estimate that needs no parsing: one of these signs comes before each item and each value of a key."""
    return sum(data.count(sign) if isinstance(data, str) else data.count(ord(sign)) for sign in ",:-?[{")


def _yaml_documents(data: bytes | str, unwanted: re.Pattern[str] | None, nesting: int) -> Iterator[Any]:
    # Most runs in a cluster read no YAML, and should not pay for the import.
    import yaml

    try:
        if unwanted and isinstance(data, str):
            yaml.CSafeLoader(data).raw_parse()
            data = unwanted.sub("", data)
        yield from _build(yaml, yaml.CSafeLoader(data).get_event, nesting)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting depth" in str(error.problem):  # Recent builds of libyaml have a limit of their own.
            raise too_deep(line) from None
        raise BadInput(f"it is not valid YAML: {error.problem}", line) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise BadInput(f"it is not valid YAML: {getattr(error, 'reason', error)}") from None


def _build(yaml: Any, next_event: Any, nesting: int) -> Iterator[Any]:
    """`values` has the children of the innermost open node: for a mapping, its keys and values in turn."""
    values: list[Any] = []
    parents: list[tuple[list[Any], str | None]] = []
    anchors: dict[str, Any] = {}
    room = ALIAS_EXPANSION
    scalar, starts = yaml.ScalarEvent, (yaml.MappingStartEvent, yaml.SequenceStartEvent)
    for event in iter(next_event, None):
        sort = type(event)
        if sort is scalar:
            value, anchor = event.value, event.anchor
            if event.implicit[0] or event.tag in _TYPED_TAGS:
                value = _WORDS[value] if value in _WORDS else value if value[0] > "9" else _number(value)
        elif sort in starts:
            if len(parents) >= nesting:
                raise too_deep(event.start_mark.line + 1)
            parents.append((values, event.anchor))
            values = []
            continue
        elif sort is yaml.MappingEndEvent or sort is yaml.SequenceEndEvent:
            value = values if sort is yaml.SequenceEndEvent else _mapping(values, event.start_mark.line)
            values, anchor = parents.pop()
        elif sort is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise BadInput("a YAML alias is used before it is defined", event.start_mark.line + 1)
            value, anchor = anchors[event.anchor], None
            room = _room_after(value, room, event.start_mark.line + 1)
        else:
            if sort is yaml.DocumentEndEvent:
                yield values.pop()
            continue
        if anchor:
            anchors[anchor] = value
        values.append(value)


def _number(text: str) -> Any:
    """The text itself if Go would not take it for a number, or JSON could not hold that."""
    if text[0] in "+-.0123456789" and (found := _NUMBER.fullmatch(text.replace("_", ""))):
        with suppress(ValueError):
            if found[1] or found[2]:
                return int(found[0], 8 if found[1] else 0)
            if math.isfinite(number := float(found[0])):
                return int(number) if number.is_integer() and abs(number) < 1e21 else number
    return text


def _mapping(values: list[Any], line: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    pairs = iter(values)
    for key, value in zip(pairs, pairs, strict=False):
        if key == "<<" and isinstance(value, dict | list):
            for merged in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise BadInput("it is not valid YAML: `<<` needs a mapping", line)
                mapping.update(merged)
        elif type(key) is str:
            mapping[key] = value
        elif isinstance(key, dict | list):
            raise BadInput("it has a key that is not text", line)
        else:
            mapping[json.dumps(key)] = value
    return mapping


def _room_after(value: Any, room: int, line: int) -> int:
    """What is left of `room` when an alias is written out."""
    level = [value]
    while level:
        room -= sum(_VALUE_SIZE + (len(each) if isinstance(each, str) else 0) for each in level)
        if room < 0:
            raise BadInput(f"its YAML aliases expand to more than {ALIAS_EXPANSION // MIB} MiB, the limit", line)
        nodes = [each for each in level if isinstance(each, dict | list)]
        level = [child for each in nodes for child in ((*each, *each.values()) if isinstance(each, dict) else each)]
    return room
