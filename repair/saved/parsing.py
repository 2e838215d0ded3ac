"""Reads the documents in one file's text."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from repair.jsonstream import JsonStream
from repair.model.fields import Json
from repair.model.olm.csv import CSV
from repair.saved import limits, shortcuts, yaml_builder
from repair.saved.document import Document
from repair.saved.limits import BadInput
from repair.saved.splitting import JsonSpan, YamlSpan, line_at, spans
from repair.saved.wrappers import refuse_wrapped


def read(text: str, new: Callable[[], Document]) -> Iterator[Document]:
    if (zero := text.find("\0")) >= 0:
        raise BadInput("it is cut off or damaged: it has zero bytes in place of text", line_at(text, zero))
    for span in spans(text):
        try:
            yield _read_json(text, span, new()) if isinstance(span, JsonSpan) else _read_yaml(text, span, new)
        except BadInput as bad:
            bad.line = bad.line or line_at(text, max(span.start, span.end - 1))
            raise


def _read_json(text: str, span: JsonSpan, document: Document) -> Document:
    stream = JsonStream((), text, span.start)

    def take(item: Any, envelope: Json | None = None) -> None:
        _require_shallow(item)
        if isinstance(item, dict):
            document.take(item, envelope)
        else:
            refuse_wrapped(item)

    try:
        if text[span.start] == "[":
            stream.read_array(take)
            envelope = None
        else:
            envelope = stream.read_object(take, "items")
    except json.JSONDecodeError as error:
        rest = text[error.pos :].rstrip()
        cut = error.msg.startswith("Unterminated string") or not ("\n" in rest or rest.endswith(("}", "]")))
        raise BadInput("it is cut off" if cut else f"it is not valid JSON: {error.msg}", error.lineno) from None
    except RecursionError:
        raise limits.too_deep(None) from None
    except ValueError as error:
        raise BadInput(f"it is not valid JSON: {error}") from None
    span.end = stream.position
    _require_shallow(envelope)
    document.finish_json(envelope)
    return document


def _require_shallow(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        children = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        level = [child for group in children for child in group if isinstance(child, dict | list)]
        if not level:
            return
    raise limits.too_deep(None)


def _read_yaml(text: str, span: YamlSpan, new: Callable[[], Document]) -> Document:
    try:
        return _read_piece_by_piece(text, span, new())
    except BadInput:
        # An alias may reach from one piece into another. If it is something else, this finds its line.
        pass
    try:
        envelope = yaml_builder.build(text[span.start : span.end])
    except BadInput as bad:
        bad.line = line_at(text, span.start) + (bad.line or 1) - 1
        raise
    document = new()
    document.finish_yaml(envelope)
    return document


def _read_piece_by_piece(text: str, span: YamlSpan, document: Document) -> Document:
    """Keeps memory small, and leaves unparsed what no check wants."""

    def build(piece: str, indent: str) -> Any:
        if namespace := shortcuts.unwanted_csv_in(piece, indent):
            document.met(CSV.KIND, namespace)
            return None
        return yaml_builder.build(*shortcuts.set_aside(piece, indent))

    for start, end in pairwise(span.items):
        piece = text[start:end]
        kind = shortcuts.kind_of_item(piece)
        if kind and not document.reads(kind):
            document.pass_over(kind, shortcuts.namespace_of(piece, "  "))
        else:
            for item in build(piece, "  ") or ():
                document.take(item)
    first, last = (span.items[0], span.items[-1]) if span.items else (span.end, span.end)
    document.finish_yaml(build(text[span.start : first] + text[last : span.end], ""))
    return document


def why_empty(text: str) -> str:
    """What a file with no Kubernetes object holds instead."""
    head = text[:4096]
    if re.search(r"^Name: +\S", head, re.MULTILINE):
        return "it is `kubectl describe` output; save the objects with `kubectl get -o yaml`"
    if re.search(r"^(NAMESPACE[ \t]+)?NAME([ \t]+[A-Z]|$)", head, re.MULTILINE):
        return "it is kubectl's table output; save the objects with `kubectl get -o yaml`"
    return "it holds no Kubernetes object" if text.strip() else "it is empty, and holds no Kubernetes object"
