"""What a page is made of. `text` and `markdown` each render these, so a view says everything once."""

from collections.abc import Sequence
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    style: str = ""


class Section(NamedTuple):
    label: str
    lines: Sequence[str]
    #: The lines are escaped already and are never wrapped, so that they can be pasted.
    verbatim: bool = False


class Entry(NamedTuple):
    """A finding, a verdict, a link of a chain or an error."""

    #: The word that it starts with, which gives it its colour.
    status: str
    title: str
    sections: Sequence[Section] = ()
    note: str = ""


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str | None]]
    #: In text, it fits the terminal, and the last column gets lines of its own.
    wraps: bool = False


#: An empty line separates two blocks.
Block = Table | Sequence[Entry | Line]
