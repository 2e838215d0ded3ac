"""Compressed files, zips and tars, read in place. One that cannot be read to its end is refused."""

import bz2
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import IO, Any

#: What these modules raise for input that is damaged.
ERRORS = (
    *(OSError, EOFError, RuntimeError, ValueError, OverflowError),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
)
_ZIP_END, _ZIP_END_SIZE = b"PK\x05\x06", 22
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"\xfd7zXZ": lzma, b"BZh": bz2}

#: Its path, its size, and what opens it. A link has nothing to open.
Member = tuple[str, int, Callable[[], Any] | None]


def head_of(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(512)
    stream.seek(0)
    return head


def members_of(head: bytes) -> Callable[[IO[bytes]], Iterator[Member]] | None:
    """What lists the members of an archive that begins like this. None if it is no archive."""
    if head[257:262] == b"ustar":
        return tar_members
    return zip_members if head.startswith((b"PK\x03\x04", _ZIP_END)) else None


def is_packed(head: bytes) -> bool:
    return head.startswith(tuple(_COMPRESSED)) or bool(members_of(head))


def decompressed(packed: IO[bytes]) -> Any:
    """A stream of its content, or None if it is not compressed."""
    head, ran_out = head_of(packed), False
    module = next((module for magic, module in _COMPRESSED.items() if head.startswith(magic)), None)
    if module is None:
        return None

    def feed(size: int) -> bytes:
        nonlocal ran_out
        data = packed.read(size)
        ran_out = not data
        return data

    def read(size: int = -1) -> bytes:
        data: bytes = plain.read(size)
        # lzma and bz2 end without a word at a second stream that is broken. At a true end, their input has run out.
        if len(data) != size and not ran_out:
            raise EOFError("a compressed stream is followed by something that cannot be read")
        return data

    plain = module.open(SimpleNamespace(read=feed, seek=packed.seek, seekable=packed.seekable))
    return SimpleNamespace(read=read, seek=plain.seek, tell=plain.tell, seekable=plain.seekable)


def zip_members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    members = sorted(archive.infolist(), key=lambda member: member.header_offset)
    stream.seek(-_ZIP_END_SIZE - len(archive.comment), io.SEEK_END)
    if stream.read(len(_ZIP_END)) != _ZIP_END or (members and members[0].header_offset):
        raise zipfile.BadZipFile("something else is joined to the zip; name each file with --from")
    for member in members:
        if not member.is_dir():
            opener = None if stat.S_ISLNK(member.external_attr >> 16) else partial(archive.open, member)
            yield member.filename.replace("\\", "/"), member.file_size, opener


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    archive: Any = tarfile.open(fileobj=stream, mode="r:")  # noqa: SIM115
    while member := archive.next():
        archive.members.clear()
        if member.isfile():
            yield member.name, member.size, partial(archive.extractfile, member)
        elif member.issym() or (member.islnk() and not _is_repeated(member)):
            yield member.name, 0, None
    # The tar module takes any bad header for the end. A true end has zeros up to a whole record, and then nothing.
    # This read also reaches the checksum of a compressed stream.
    rest = stream.read(2 * tarfile.RECORDSIZE)
    if any(rest) or not 0 < len(rest) <= tarfile.RECORDSIZE:
        raise tarfile.ReadError(f"it has neither a member nor its end at byte {archive.offset:,}")


def _is_repeated(link: tarfile.TarInfo) -> bool:
    """tar stores a file that it meets again as a hard link. Under the same namespace and kind, it has been read."""
    return link.name.split("/")[-4:] == link.linkname.split("/")[-4:]
