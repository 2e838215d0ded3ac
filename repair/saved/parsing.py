"""Reads the documents in what a terminal or a `>>` leaves: YAML and JSON, among prompts and warnings."""

import io
import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from repair import decoding
from repair.bad_input import BadInput
from repair.jsonstream import JsonStream, broken
from repair.saved.document import Document
from repair.saved.limits import SAVE_AGAIN

_KEY = r"""["']?(?!(?:error|warning|bash|zsh|sh):)([a-z][\w./-]*+)["']? *+:(?:\s|$)"""
_YAML = re.compile(rf"{_KEY}|-(?:\s|$)")
_JSON = re.compile(r"""(?:---)?\s*+(?=\{\s*+(?:["}]|\Z)|\[\s*+[\[{\]])""")
_UNINDENTED = re.compile(r"\n(?=[^\s#])")
#: `kubectl cluster-info dump` prints the logs of pods between its lists.
_LOGS = re.compile(r"==== START logs for (?s:.*?)(?:==== END logs for .*|\Z)")
_PART_OF_AN_OBJECT = re.compile(
    r"""^(?![ \t]*+#).*?(?:apiVersion|creationTimestamp)(?:[\\"']|\x1b\[[0-9;]*+m)*+ ?:""", re.MULTILINE
)
_PART_OF_A_DOCUMENT = re.compile(r"\A[a-z][A-Za-z]*\Z|^[ \t]++[^\s#]", re.MULTILINE)
_ANCHOR = re.compile(r" &(?<=[-:] &)[-\w]++\s")
_REDACTED = "***HIDDEN***"
#: libyaml gives up at this depth, so lines end short of it. Their object is still too deep, and is marked as such.
_NESTING = 1000
_DEEP_LINE = re.compile(r"(\n(?:[ -] ){450}).*")


def as_text(data: bytes) -> str:
    """A byte of another encoding, as in a description saved by a Windows console, spoils only its own word."""
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace").read()
    # Each output that is appended can bring its own mark.
    text = text.replace("\ufeff", "")
    return textwrap.dedent(text) if text.startswith(" ") else text


def whole_text(data: bytes) -> str:
    """A part in another encoding would be gibberish, and would pass for a prompt."""
    text = as_text(data)
    if b"\0" in data and ("\0" in text or data.replace(b"\0", b"").count(b"apiVersion") > text.count("apiVersion")):
        raise BadInput("it has zero bytes: it is damaged, or mixes encodings; save each output in a file of its own")
    return text


def read(text: str, new: Callable[[], Document]) -> Iterator[Document]:
    start, found = 0, False
    while start < len(text):
        end = start + 1
        try:
            if opening := _JSON.match(text, start):
                document, found = new(), True
                end = _read_json(text, opening.end(), document)
                yield document
            elif _YAML.match(text, start):
                document, found = new(), True
                end, items = _extent(text, start)
                _read_yaml(text, start, end, items, document)
                yield document
            elif logs := _LOGS.match(text, start):
                end = logs.end()
            else:
                end = _next_line(text, start)
                _refuse_remains(text, start, end, found)
        except BadInput as bad:
            raise BadInput(bad.cause, bad.line or _line_at(text, end - 1)) from None
        start = end


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _next_line(text: str, position: int) -> int:
    following = _UNINDENTED.search(text, position)
    return following.end() if following else len(text)


def _refuse_remains(text: str, start: int, end: int, after_a_document: bool) -> None:
    """What lies between documents is skipped, unless that would lose an object or a part of one."""
    between = text[start:end]
    if part := _PART_OF_AN_OBJECT.search(between):
        cause = "it holds a part of an object that has lost its first lines, or is quoted, coloured or reformatted"
        raise BadInput(f"{cause}; {SAVE_AGAIN}", _line_at(text, start + part.start()))
    if after_a_document and (part := _PART_OF_A_DOCUMENT.search(between)):
        raise BadInput("it is cut off, or has lines that belong to no document", _line_at(text, start + part.start()))


def _read_json(text: str, start: int, document: Document) -> int:
    """Gives where it ends."""
    stream = JsonStream((), text, start)
    try:
        if text[start] == "[":
            stream.read_array(document.take)
            document.finish_json(None)
        else:
            document.finish_json(stream.read_object(document.take, "items"))
    except json.JSONDecodeError as error:
        raise broken(error) from None
    except BadInput as bad:
        raise BadInput(bad.cause, _line_at(text, stream.position)) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not valid JSON: {error}") from None
    return stream.position


def _extent(text: str, position: int) -> tuple[int, list[int]]:
    """Where a YAML document ends, and the bounds of its `items`. A key that comes again starts the next one."""
    keys: set[str] = set()
    key, items = "", list[int]()
    while (line := _YAML.match(text, position)) and line[1] not in keys:
        after = _next_line(text, position)
        if line[1]:
            key = line[1]
            keys.add(key)
        elif key == "items":
            items[-1:] = position, after
        position = after
    return position, items


def _read_yaml(text: str, start: int, end: int, items: list[int], document: Document) -> None:
    """Item by item, so that memory stays small, unless an alias may reach from one item into another."""
    if not items or _ANCHOR.search(text, start, end):
        items = [end]
    for first, last in pairwise(items):
        if not _is_copy(text, first, last, "  ", document):
            for item in _parse(text, first, last):
                document.take(item)
    if len(items) > 1:
        document.finish_yaml(_parse(text, start, end, (items[0], items[-1])))
    elif not _is_copy(text, start, end, "", document):
        document.finish_yaml(_parse(text, start, end))


def _is_copy(text: str, start: int, end: int, indent: str, document: Document) -> bool:
    """Copied CSVs are most of all saved YAML, and what comes before the spec tells them."""
    spec = text.find(f"\n{indent}spec:\n", start, end)
    if spec < 0 or text.find("olm.copiedFrom", start, spec) < 0:
        return False
    head = _parse(text, start, spec)
    return document.take_if_copy(head[0] if isinstance(head, list) else head)


def _parse(text: str, start: int, end: int, without: tuple[int, int] | None = None) -> Any:
    piece = text[start : without[0]] + text[without[1] : end] if without else text[start:end]
    try:
        return decoding.first_document(_DEEP_LINE.sub(r"\1", piece), sys.maxsize, _NESTING)
    except BadInput as bad:
        lines = piece.rstrip().split("\n")
        line, cause = min(bad.line or 1, len(lines)), bad.cause
        if "end of stream" in cause or (bad.line or 1) > len(lines):
            cause = "it is cut off"
        elif "\xa0" in "".join(lines[:line][-2:]):
            cause = "it has no-break spaces, as text from a web page does; replace them with plain spaces"
        elif _REDACTED in lines[line - 1]:
            cause = f"it is not valid YAML: a value was replaced by {_REDACTED} when it was saved"
        if without and line > text.count("\n", start, without[0]):
            line += text.count("\n", *without)
        raise BadInput(cause, _line_at(text, start) + line - 1) from None


def why_empty(text: str) -> str:
    """What a file with no Kubernetes object holds instead."""
    head = text[:4096]
    if re.search(r"^Name: +\S", head, re.MULTILINE):
        return f"it is `kubectl describe` output; {SAVE_AGAIN}"
    if re.search(r"^(NAMESPACE[ \t]+)?NAME([ \t]+[A-Z]|$)", head, re.MULTILINE):
        return f"it is kubectl's table output; {SAVE_AGAIN}"
    return "it holds no Kubernetes object" if text.strip() else "it is empty, and holds no Kubernetes object"
