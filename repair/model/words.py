"""Counts and names in a sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence

from repair.model.masking import masked_text


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def tally(values: Iterable[str], order: Iterable[str]) -> str:
    counts = Counter(values)
    return ", ".join(f"{counts[each]} {each}" for each in order if counts[each])


def some(names: Sequence[str], most: int = 8, of: str = "") -> str:
    """As in `a, b and 3 more namespaces`."""
    more = f" and {len(names) - most} more {of}".rstrip() if len(names) > most else ""
    return ", ".join(names[:most]) + more


def shortened(text: str, longest: int, tail: int = 0) -> str:
    """With the last `tail` characters after it. It masks first: in half a URL, no password can be found."""
    text = masked_text(text)
    return text if len(text) <= longest + tail else f"{text[: longest - 3].rstrip()}...{text[len(text) - tail :]}"


def full_name(kind: str, namespace: str | None, name: str) -> str:
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"
