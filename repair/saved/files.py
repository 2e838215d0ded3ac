"""The files behind a path: one file, a folder, or an archive read in place."""

import io
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from repair.saved import archives, limits
from repair.saved.limits import BadInput

_READ_ERRORS = (
    *(OSError, EOFError, RuntimeError, ValueError, OverflowError),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
)
_BLOCK = 1 << 24


class File(NamedTuple):
    #: For messages.
    name: str
    #: Within its tree. Empty for a file that the user named.
    path: str
    #: Zero if it is known only after unpacking.
    size: int
    opener: Callable[[], Any]
    #: Reading it again means unpacking the archive up to it.
    slow_to_reopen: bool = False
    #: It is a link that is not followed, and may stand for a file or a folder.
    is_link: bool = False

    def kept(self, data: bytes) -> tuple["File", int]:
        """The same file, held compressed in memory, and the size of that."""
        packed = zlib.compress(data, 1)
        return File(self.name, self.path, self.size, lambda: io.BytesIO(zlib.decompress(packed))), len(packed)

    def read(self, wanted: Callable[[bytes], bool] | None = None) -> bytes | None:
        """Its bytes, or None if `wanted` turns down the first of them."""
        with _explained(self.name), self.opener() as stream:
            blocks = [stream.read(1 << 16)]
            if wanted and not wanted(blocks[0]):
                return None
            size = len(blocks[0])
            while max(size, self.size) <= limits.FILE_SIZE and (block := stream.read(_BLOCK)):
                blocks.append(block)
                size += len(block)
            if max(size, self.size) > limits.FILE_SIZE:
                raise limits.too_big(self.name)
            return b"".join(blocks)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _READ_ERRORS as error:
        if isinstance(error, OSError) and error.strerror:
            raise BadInput(f"it cannot be read: {error.strerror}", file=name) from None
        raise BadInput(f"the archive is cut off or damaged: {error}", file=name) from None


def is_packed(head: bytes) -> bool:
    return archives.is_compressed(head) or archives.is_zip(head) or archives.is_tar(head)


def files(source: str, stack: ExitStack) -> Iterator[File]:
    """They can be read, and read again, until `stack` closes. Nothing is extracted."""
    name, path = "stdin" if source == "-" else source, Path(source)
    with _explained(name):
        if source != "-" and path.is_dir():
            yield from _folder(path)
            return
        if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
            raise BadInput("nothing is piped in", file=name)
        stream: IO[bytes] = sys.stdin.buffer if source == "-" else stack.enter_context(path.open("rb"))
        if source == "-" or not stream.seekable():
            stream = io.BytesIO(File(name, "", 0, partial(nullcontext, stream)).read() or b"")
        yield from _unpacked(stream, File(name, "", stream.seek(0, os.SEEK_END), partial(_rewound, stream)))


def files_inside(file: File, data: bytes | None, stack: ExitStack) -> Iterator[File]:
    """Of an archive or a compressed file within a tree. `data` is its content, if that has been read."""
    with _explained(file.name):
        yield from _unpacked(stack.enter_context(file.opener()) if data is None else io.BytesIO(data), file)


def _unpacked(stream: IO[bytes], outer: File) -> Iterator[File]:
    head, size, path = _head(stream), outer.size, outer.path
    if archives.is_compressed(head):
        stream, size = archives.decompressed(stream, head), 0
        head, path = _head(stream), path.rpartition(".")[0] if path.endswith((".gz", ".xz", ".bz2")) else path
    if archives.is_zip(head) or archives.is_tar(head):
        slow = archives.is_tar(head) or outer.slow_to_reopen
        for member in archives.tar_members(stream) if archives.is_tar(head) else archives.zip_members(stream):
            yield File(f"{outer.name}:{member.path}", member.path, member.size, member.opener, slow, member.is_link)
    else:
        yield File(outer.name, path, size, partial(_rewound, stream))


def _rewound(stream: IO[bytes]) -> "nullcontext[IO[bytes]]":
    stream.seek(0)
    return nullcontext(stream)


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(512)
    stream.seek(0)
    return head


def _folder(root: Path) -> Iterator[File]:
    # With the folder's own place, in case it is itself `namespaces/NS` or a part of that.
    prefix = "/".join(root.resolve().parts[-3:])
    pending = [(str(root), prefix)]
    while pending:
        folder, within = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            if within == prefix:
                raise
            # Reading it fails in the same way, and is reported as any broken file is.
            yield File(folder, within, 0, partial(os.scandir, folder))
            continue
        for entry in entries:
            path = f"{within}/{entry.name}"
            # Links to folders can loop, and a pipe or a device can block for ever.
            if entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, path))
            elif os.path.isfile(entry.path):  # noqa: PTH113
                yield File(entry.path, path, entry.stat().st_size, partial(open, entry.path, "rb"))
            elif entry.is_symlink():
                yield File(entry.path, path, 0, io.BytesIO, is_link=True)
