"""A page for a ticket or a CI summary, in GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from repair.output.blocks import Block, Entry, Line, Table
from repair.output.terminal import printable

_WORD_OR_SIGN = re.compile(r"[\w.:/@#%+=?-]+|.")
#: A renderer turns these into links, mentions, references or emoji even when they are escaped, but never in code.
_ACTIVE = re.compile(r"[@#]|://|www\.|:[\w+-]+:", re.IGNORECASE)
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;"} | {sign: f"\\{sign}" for sign in "\\*_[]|~$!{}"}
)
_STARTS_A_BLOCK = re.compile(r"\A(\d+(?=[.)](?: |\Z))|(?=[-+=]))")


def escaped(text: str) -> str:
    """Text from a cluster must not become a link, an image, HTML, a mention or a new cell."""
    parts = _WORD_OR_SIGN.findall(printable(text).strip())
    safe = "".join(f"`{part}`" if _ACTIVE.search(part) else part.translate(_ESCAPES) for part in parts)
    return _STARTS_A_BLOCK.sub(r"\1\\", safe)


def paragraphs(blocks: Iterable[Block], heading: str) -> Iterator[str]:
    """`heading` has the marks for an entry's heading."""
    for block in blocks:
        if not isinstance(block, Table):
            for each in block:
                yield from [f"**{escaped(each.text)}**"] if isinstance(each, Line) else _entry(each, heading)
        elif block.rows:
            yield _table(block)


def _entry(entry: Entry, heading: str) -> Iterator[str]:
    yield f"{heading if entry.sections else '-'} {escaped(f'{entry.status.strip()}: {entry.title} {entry.note}')}"
    for label, lines, verbatim in entry.sections:
        if verbatim or len(lines) > 1:
            yield from (
                f"**{label or 'Details'}:**",
                _fenced(lines) if verbatim else "\n".join(f"- {escaped(line)}" for line in lines),
            )
        elif any(lines):
            yield f"**{label or 'Details'}:** {escaped(lines[0])}"


def _fenced(lines: Sequence[str]) -> str:
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}\n{body}\n{fence}"


def _table(given: Table) -> str:
    header = [name.capitalize() for name in given.header]
    rows = [header, ["---"] * len(header), *([escaped(cell or "") for cell in row] for row in given.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
