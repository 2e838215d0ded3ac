"""A page for a terminal."""

from collections.abc import Iterable, Iterator

from repair.output import tables
from repair.output.blocks import Block, Entry, Line, Table
from repair.output.terminal import WIDTH, Pen, wrapped

_LABEL = 12


def page(blocks: Iterable[Block], pen: Pen, width: int = WIDTH) -> str:
    return "\n\n".join(filter(None, ("\n".join(_lines(each, pen, width)) for each in blocks))) + "\n"


def _lines(block: Block, pen: Pen, width: int) -> Iterator[str]:
    if isinstance(block, Table):
        yield from tables.aligned(block, pen, width if block.wraps else None)
    else:
        for each in block:
            yield from [pen(*each)] if isinstance(each, Line) else _entry(each, pen, width)


def _entry(entry: Entry, pen: Pen, width: int) -> Iterator[str]:
    heading = f"{pen(entry.status, tables.style(entry.status.strip().lower()))}  {pen(entry.title, 'bold')}"
    yield f"{heading}  {pen(entry.note, 'dim')}" if entry.note else heading
    for label, lines, verbatim in entry.sections:
        shown = lines if verbatim else [line for each in lines for line in wrapped(each, min(width, WIDTH) - _LABEL)]
        for index, line in enumerate(shown):
            yield pen(f"  {label if index == 0 else ''}".ljust(_LABEL), "dim") + line
