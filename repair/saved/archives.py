"""Compressed files, zips and tars, read in place. One that cannot be read to its end is refused."""

import bz2
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

_ZIP_END, _ZIP_END_SIZE = b"PK\x05\x06", 22
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"\xfd7zXZ": lzma, b"BZh": bz2}


class Member(NamedTuple):
    path: str
    size: int
    opener: Callable[[], Any]
    is_link: bool = False


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", _ZIP_END))


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_COMPRESSED))


def decompressed(stream: IO[bytes], head: bytes) -> Any:
    reader = next(module for magic, module in _COMPRESSED.items() if head.startswith(magic)).open(stream)
    # Otherwise lzma and bz2 end without a word at a second stream that is broken.
    reader._buffer.raw._trailing_error = ()
    return reader


def zip_members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    members = sorted(archive.infolist(), key=lambda member: member.header_offset)
    stream.seek(-_ZIP_END_SIZE - len(archive.comment), io.SEEK_END)
    if stream.read(len(_ZIP_END)) != _ZIP_END or (members and members[0].header_offset):
        raise zipfile.BadZipFile("something else is joined to the zip; name each file with --from")
    for member in members:
        if not member.is_dir():
            path, is_link = member.filename.replace("\\", "/"), stat.S_ISLNK(member.external_attr >> 16)
            yield Member(path, member.file_size, partial(archive.open, member), is_link)


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    archive: Any = tarfile.open(fileobj=stream, mode="r:")  # noqa: SIM115
    while member := archive.next():
        archive.members.clear()
        if member.isfile():
            yield Member(member.name, member.size, partial(archive.extractfile, member))
        elif member.issym() or (member.islnk() and not _is_repeated(member)):
            yield Member(member.name, 0, io.BytesIO, is_link=True)
    # The tar module takes any bad header for the end. A true end has zeros up to a whole record, and then nothing.
    # This read also reaches the checksum of a compressed stream.
    rest = stream.read(2 * tarfile.RECORDSIZE)
    if any(rest) or not 0 < len(rest) <= tarfile.RECORDSIZE:
        raise tarfile.ReadError(f"it has neither a member nor its end at byte {archive.offset:,}")


def _is_repeated(link: tarfile.TarInfo) -> bool:
    """tar stores a file that it meets again as a hard link. Under the same namespace and kind, it has been read."""
    return link.name.split("/")[-4:] == link.linkname.split("/")[-4:]
