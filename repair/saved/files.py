"""The files behind a path: one file, a folder, or an archive read in place. Nothing is extracted."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from repair.bad_input import BadInput, OverLimit, standard_input
from repair.saved import archives, limits
from repair.saved.limits import GIB

#: The first block of a file decides whether the rest is read.
BLOCK = 1 << 16
A_LINK = "it is a link that is not followed; save the files themselves"


class File(NamedTuple):
    #: For messages.
    name: str
    #: Within its tree. Empty for a file that the user named.
    path: str
    #: Zero if it is known only after unpacking.
    size: int
    #: None for a link that is not followed, and may stand for a file or a folder.
    opener: Callable[[], Any] | None
    #: Reading it again means unpacking the archive up to it.
    slow_to_reopen: bool = False

    def read(self, is_wanted: Callable[[bytes], bool] = bool) -> bytes:
        """Its content, or only its first block if `is_wanted` says no to that."""
        if not self.opener:
            raise BadInput(A_LINK)
        with _explained(), self.opener() as stream:
            head = stream.read(BLOCK)
            return _read_on(stream, head, self.size) if is_wanted(head) else head


def _read_on(stream: IO[bytes], head: bytes, declared_size: int) -> bytes:
    content = io.BytesIO()
    content.write(head)
    while max(content.tell(), declared_size) <= limits.FILE_SIZE:
        if not content.write(stream.read(BLOCK)):
            return content.getvalue()
    raise OverLimit(f"it is larger than {limits.FILE_SIZE // GIB} GiB, which is the limit for one file")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except archives.ERRORS as error:
        if isinstance(error, BadInput) or getattr(error, "strerror", None):
            raise
        raise BadInput(f"the archive is cut off or damaged: {error}") from None


def of_source(source: str, name: str, stack: ExitStack) -> Iterator[File]:
    """They can be read, and read again, until `stack` closes."""
    with _explained():
        if source != "-" and Path(source).is_dir():
            # With the folder's own place, in case it is itself `namespaces/NS` or a part of that.
            yield from _in_folder(str(Path(source)), "/".join(Path(source).resolve().parts[-3:]))
            return
        stream: IO[bytes] = standard_input() if source == "-" else stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        if source == "-" or not stream.seekable():
            stream = io.BytesIO(_read_on(stream, b"", 0))
        yield from _unpacked(stream, File(name, "", stream.seek(0, os.SEEK_END), partial(_rewound, stream)))


def inside(file: File, data: bytes, stack: ExitStack) -> Iterator[File]:
    """Of an archive or a compressed file within a tree. `data` is as much of it as has been read."""
    assert file.opener
    with _explained():
        yield from _unpacked(io.BytesIO(data) if len(data) == file.size else stack.enter_context(file.opener()), file)


def _unpacked(stream: IO[bytes], outer: File) -> Iterator[File]:
    if plain := archives.decompressed(stream):
        stream, outer = plain, outer._replace(path=re.sub(r"\.(gz|xz|bz2)$", "", outer.path), size=0)
    head = archives.head_of(stream)
    if members := archives.members_of(head):
        slow = members is archives.tar_members or outer.slow_to_reopen
        yield from (File(f"{outer.name}:{path}", path, size, opener, slow) for path, size, opener in members(stream))
    else:
        yield File(outer.name, outer.path, outer.size, partial(_rewound, stream))


def _rewound(stream: IO[bytes]) -> "nullcontext[IO[bytes]]":
    stream.seek(0)
    return nullcontext(stream)


def _in_folder(folder: str, within: str) -> Iterator[File]:
    """Links to folders can loop, and a pipe or a device can block for ever, so none of those is opened."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = f"{within}/{entry.name}"
        try:
            if entry.is_symlink() and not os.path.isfile(entry):  # noqa: PTH113
                yield File(entry.path, path, 0, None)
            elif entry.is_dir():
                yield from _in_folder(entry.path, path)
            elif entry.is_file():
                yield File(entry.path, path, entry.stat().st_size, partial(open, entry.path, "rb"))
        except OSError:
            # Opening it fails too, and is reported as any broken file is.
            yield File(entry.path, path, 0, partial(open, entry.path, "rb"))
