"""Finds the documents in what a terminal or a `>>` leaves: YAML and JSON, among prompts and warnings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from repair.saved.limits import BadInput

_UNINDENTED = re.compile(r"\n(?=[^\s#])")
_KEY = re.compile(r"""["']?(?!(?:error|warning|bash|zsh|sh):)([a-z][\w./-]*+)["']? *+:(?:\s|$)""")
_ITEM = re.compile(r"-(?:\s|$)")
_SEPARATOR = re.compile(r"(?:---|\.\.\.)(?:[ \t]+|$|(?=\n))")
_JSON = re.compile(r"\s*+(?=\{|\[\s*+[\[{\]])")
_CONTENT = re.compile(r"^[ \t]++[^\s#]", re.MULTILINE)
_PART_OF_AN_OBJECT = re.compile(
    r"""^[ \t]++(?:- )?["']?(?:apiVersion|kind|metadata)["']? ?:|"metadata" ?: ?\{ ?"(?:name|anno|crea)""", re.MULTILINE
)
_FROM_A_SERVER = re.compile(r'"creationTimestamp": ?"')
_JSON_IN_A_STRING = re.compile(r'"[\[{][^\n]{0,4096}?\\"apiVersion\\"')
_COMMAND = re.compile(r"[$#>] (kubectl|oc) ")
_HALF_A_KEY = re.compile(r"[a-z][A-Za-z]*\Z")


@dataclass
class YamlSpan:
    start: int
    end: int = 0
    keys: set[str] = field(default_factory=set)
    #: Where each of a list's items starts, and where the last one ends.
    items: list[int] = field(default_factory=list)
    in_items: bool = False

    def close(self, end: int) -> "YamlSpan":
        self.end = end
        self.leave_items(end)
        return self

    def leave_items(self, at: int) -> None:
        if self.in_items and self.items:
            self.items.append(at)
        self.in_items = False


@dataclass
class JsonSpan:
    start: int
    #: Only parsing tells where JSON ends, so the reader sets this before it asks for the next span.
    end: int = 0


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def spans(text: str) -> Iterator[YamlSpan | JsonSpan]:
    """Looks only at unindented lines. A top-level key that comes again starts an appended document."""
    position, next_line, document, found = 0, 0, None, False
    while position < len(text):
        # Many JSON documents can share a line, and the search for its end is made once for all of them.
        if next_line <= position:
            following = _UNINDENTED.search(text, position)
            next_line = following.end() if following else len(text)
        after = next_line
        key = _KEY.match(text, position)
        if key or _ITEM.match(text, position):
            if document and key and key[1] in document.keys:
                yield document.close(position)
                document = None
            document, found = document or YamlSpan(position), True
            if key:
                document.leave_items(position)
                document.keys.add(key[1])
                document.in_items = key[1] == "items"
            elif document.in_items:
                document.items.append(position)
            position = after
            continue
        if document:
            yield document.close(position)
            document = None
        separator = _SEPARATOR.match(text, position)
        if json := _JSON.match(text, separator.end() if separator else position):
            span = JsonSpan(json.end())
            yield span
            found, after = True, span.end
        elif found and _HALF_A_KEY.match(text, position):
            raise BadInput("it is cut off", line_at(text, position))
        elif _JSON_IN_A_STRING.match(text, position):
            raise BadInput("its JSON is inside a string; unwrap it, as `jq -r .` does", line_at(text, position))
        elif orphan := _orphan(text, position, after):
            cause = "it holds a part of an object whose first lines are missing, or are indented differently"
            raise BadInput(cause, line_at(text, orphan.start()))
        elif found and (orphan := _CONTENT.search(text, position, after)):
            cause = "it is not valid YAML: these indented lines belong to no document"
            raise BadInput(cause, line_at(text, orphan.start()))
        position = after
    if document:
        yield document.close(len(text))


def _orphan(text: str, start: int, end: int) -> re.Match[str] | None:
    """A command such as `kubectl patch -p` may quote an object in a prompt, and a comment may hold one."""
    found = _PART_OF_AN_OBJECT.search(text, start, end)
    line = text[max(start, text.rfind("\n", start, found.start()) + 1) : found.start()] if found else ""
    if line.startswith("#"):
        return None
    return _FROM_A_SERVER.search(text, start, end) if _COMMAND.search(line[:256]) else found
