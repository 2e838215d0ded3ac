"""What saved files may not exceed, and the error for one that cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager

MIB, GIB = 1 << 20, 1 << 30
SAVE_AGAIN = "save the objects with `kubectl get -o yaml`"

FILE_SIZE = 2 * GIB
UNPACKED_SIZE = 128 * GIB
FILES = 5_000_000
ARCHIVES_IN_ARCHIVES = 4


class BadInput(Exception):
    def __init__(self, cause: str, line: int | None = None, file: str = "") -> None:
        self.cause, self.line, self.file = cause, line, file

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.cause}"


class OverLimit(BadInput):
    """Too big to go on with, even inside a tree."""


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Names the file in a `BadInput` that names none yet."""
    try:
        yield
    except BadInput as bad:
        bad.file = bad.file or file
        raise
    except MemoryError as error:
        # Its frames hold what filled the memory.
        error.__traceback__ = None
        raise OverLimit("it does not fit in the memory that this process may use", file=file) from None


class Tally:
    """What one source has unpacked to so far."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.files = self.size = 0

    def add(self, size: int, files: int = 1) -> None:
        self.files, self.size = self.files + files, self.size + size
        if self.size > UNPACKED_SIZE:
            raise OverLimit(f"it unpacks to more than {UNPACKED_SIZE // GIB} GiB, which is the limit", file=self.source)
        if self.files > FILES:
            raise OverLimit(f"it holds more than {FILES:,} files, which is the limit", file=self.source)
