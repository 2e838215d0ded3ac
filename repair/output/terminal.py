"""Text that is safe to print."""

import re
import textwrap
from dataclasses import dataclass

from repair.model.masking import masked_text

#: The longest line of prose.
WIDTH = 110
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def printable(text: str) -> str:
    """Text from a cluster must not move the cursor, start a line, reverse one or show a password."""
    text = masked_text(text)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def wrapped(text: str, width: int) -> list[str]:
    """A command in backticks stays on one line, so that it can be pasted. No NUL is left in printable text."""
    kept = re.sub("`[^`]*`", lambda span: span[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(
        kept, max(min(width, WIDTH), 40), subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]


@dataclass(frozen=True)
class Pen:
    colour: bool

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and self.colour else text


PLAIN = Pen(colour=False)
