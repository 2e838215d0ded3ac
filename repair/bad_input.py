"""The one error for whatever a person has given that cannot be used: a flag, a file, a kubeconfig or a name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO


@dataclass(eq=False)
class BadInput(ValueError):
    """Nothing was done. The command prints it in one line, and exits with 2."""

    #: It never quotes a file's content, which may hold a token.
    cause: str
    line: int | None = None
    file: str = ""

    def __str__(self) -> str:
        where = ", ".join(filter(None, [self.file, f"line {self.line}" * bool(self.line)]))
        return ": ".join(filter(None, [where, self.cause]))


class OverLimit(BadInput):
    """Too big to go on with, even inside a folder or an archive."""


def standard_input() -> BinaryIO:
    """For the file name `-`. A read from a terminal would seem to hang."""
    # Python has no `__stdin__` if it was started with that closed.
    if None in (sys.stdin, sys.__stdin__) or sys.stdin.isatty():
        raise BadInput("nothing is piped in")
    return sys.stdin.buffer


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """For the block that reads this file. Whatever goes wrong with it becomes a `BadInput` that names it."""
    try:
        yield
    except BadInput as bad:
        bad.file = bad.file or file
        raise
    except OSError as error:
        raise BadInput(f"it cannot be read: {error.strerror}", file=file) from None
    except MemoryError as error:
        # Its frames hold what filled the memory.
        error.__traceback__ = None
        raise OverLimit("it does not fit in the memory that this process may use", file=file) from None
