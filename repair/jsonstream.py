"""Reads a JSON list object one item at a time, so that memory does not grow with the list."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from repair.bad_input import BadInput
from repair.decoding import NESTING
from repair.model.fields import Json

_NOT_BLANK = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder()
_TOKEN = re.compile(r""""(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++|.""", re.DOTALL)
#: Within what the decoder can take, and still too deep for `decoding.truncated` to miss.
_DEEPEST = 2 * NESTING
_USUAL_SIZE = 1 << 16


class JsonStream:
    """Raises `json.JSONDecodeError` on text that is broken or cut short."""

    def __init__(self, chunks: Iterable[str], text: str = "", position: int = 0) -> None:
        self._chunks = iter(chunks)
        self._text = text
        self.position = position

    def read_object(self, each_item: Callable[[Any, Json], None], *list_keys: str) -> Json:
        """Reads one object. Members of the arrays under `list_keys` go to `each_item` with the keys read so far."""
        envelope: Json = {}
        self._take("{")
        closed = self._peek() == "}" and self._take("}") == "}"
        while not closed:
            key = str(self.read_value())
            self._take(":")
            if key in list_keys and self._peek() == "[":
                envelope[key] = []
                self.read_array(lambda item: each_item(item, envelope))
            else:
                envelope[key] = self.read_value()
            closed = self._take(",}") == "}"
        return envelope

    def read_array(self, each_item: Callable[[Any], None]) -> None:
        self._take("[")
        closed = self._peek() == "]" and self._take("]") == "]"
        while not closed:
            each_item(self.read_value())
            closed = self._take(",]") == "]"

    def values(self) -> Iterator[Any]:
        """Reads values that follow one another with nothing between them, to the end of the text."""
        while self._peek():
            yield self.read_value()

    def _more(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self.position = self._text[self.position :] + chunk, 0
        return chunk is not None

    def _peek(self) -> str:
        """The next character that is not blank. Empty at the end."""
        while not (found := _NOT_BLANK.search(self._text, self.position)):
            if not self._more():
                return ""
        self.position = found.start()
        return found[0]

    def _take(self, allowed: str) -> str:
        char = self._peek()
        if not char or char not in allowed:
            raise json.JSONDecodeError(f"Expecting {' or '.join(allowed)}", self._text, self.position)
        self.position += 1
        return char

    def read_value(self) -> Any:
        self._peek()
        # A value that the end of the text cuts off has to be parsed twice.
        if len(self._text) - self.position < _USUAL_SIZE:
            self._more()
        while True:
            try:
                value, end = _decode(self._text, self.position)
            except json.JSONDecodeError:
                if not self._more():
                    raise
            else:
                # A number at the very end may go on in the next chunk.
                if end < len(self._text) or not self._more():
                    self.position = end
                    return value


def broken(error: json.JSONDecodeError, lines_before: int = 0) -> BadInput:
    """For a file: whether it was cut off, or is no JSON."""
    rest = error.doc[error.pos :].strip()
    is_cut = error.msg.startswith("Unterminated string") or not ("\n" in rest or rest.endswith(("}", "]")))
    return BadInput("it is cut off" if is_cut else f"it is not valid JSON: {error.msg}", lines_before + error.lineno)


def _decode(text: str, start: int) -> tuple[Any, int]:
    """The value and its end. The API server stores ten times as many levels as Python decodes, so those become null."""
    try:
        return _DECODER.raw_decode(text, start)
    except RecursionError:
        kept, depth = [], 0
    for token in _TOKEN.finditer(text, start):
        opens = token[0] in "[{"
        if depth + opens <= _DEEPEST:
            kept.append(token[0])
        elif depth == _DEEPEST:
            kept.append("null")
        depth += opens - (token[0] in "]}")
        if not depth:
            return json.loads("".join(kept)), token.end()
    raise json.JSONDecodeError("Unterminated value", text, len(text))
