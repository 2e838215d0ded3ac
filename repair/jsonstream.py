"""Reads a JSON list object one item at a time, so that memory does not grow with the list."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from repair.model.fields import Json

_BLANK = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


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
            key = str(self._value())
            self._take(":")
            if key in list_keys and self._peek() == "[":
                envelope[key] = []
                self.read_array(lambda item: each_item(item, envelope))
            else:
                envelope[key] = self._value()
            closed = self._take(",}") == "}"
        return envelope

    def read_array(self, each_item: Callable[[Any], None]) -> None:
        self._take("[")
        closed = self._peek() == "]" and self._take("]") == "]"
        while not closed:
            each_item(self._value())
            closed = self._take(",]") == "]"

    def values(self) -> Iterator[Any]:
        """Reads values that follow one another with nothing between them, to the end of the text."""
        while self._peek():
            yield self._value()

    def finish(self) -> None:
        if self._peek():
            raise json.JSONDecodeError("Extra data", self._text, self.position)

    def _more(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self.position = self._text[self.position :] + chunk, 0
        return chunk is not None

    def _peek(self) -> str:
        if (char := self._text[self.position : self.position + 1]) > " ":
            return char
        while True:
            blank = _BLANK.match(self._text, self.position)
            self.position = blank.end() if blank else self.position
            if self.position < len(self._text) or not self._more():
                return self._text[self.position : self.position + 1]

    def _take(self, allowed: str) -> str:
        char = self._peek()
        if not char or char not in allowed:
            raise json.JSONDecodeError(f"Expecting {' or '.join(allowed)}", self._text, self.position)
        self.position += 1
        return char

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.position)
            except json.JSONDecodeError:
                if not self._more():
                    raise
            else:
                # A number at the very end may go on in the next chunk.
                if end < len(self._text) or not self._more():
                    self.position = end
                    return value
