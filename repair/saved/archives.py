"""The members of a zip or a tar, read in place. An archive that may have lost some is refused."""

import io
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple, Self

_ZIP_END, _ZIP_END_SIZE = b"PK\x05\x06", 22
_TAR_MAGIC = slice(257, 262)
_END_MARKER = 2 * tarfile.BLOCKSIZE
_LARGEST_RECORD = 1 << 20


class Member(NamedTuple):
    path: str
    size: int
    opener: Callable[[], Any]
    is_link: bool = False


def is_tar(head: bytes) -> bool:
    return head[_TAR_MAGIC] == b"ustar"


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", _ZIP_END))


def zip_members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    members = sorted(archive.infolist(), key=lambda member: member.header_offset)
    if members and members[0].header_offset:
        raise zipfile.BadZipFile("another zip comes before its first member; name each zip with --from")
    if _after_the_zip(stream, len(archive.comment)).strip(b"\0\r\n"):
        raise zipfile.BadZipFile("something else comes after its end; name each file with --from")
    for member in members:
        if not member.is_dir():
            path, is_link = member.filename.replace("\\", "/"), stat.S_ISLNK(member.external_attr >> 16)
            yield Member(path, member.file_size, partial(archive.open, member), is_link)


def _after_the_zip(stream: IO[bytes], comment_size: int) -> bytes:
    """The zip module looks this far back for the last record, and passes over whatever follows that."""
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - (1 << 16) - _ZIP_END_SIZE))
    tail = stream.read()
    return tail[tail.rfind(_ZIP_END) + _ZIP_END_SIZE + comment_size :]


class _Header(tarfile.TarInfo):
    __slots__ = ()

    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        """The tar module takes a header that is missing or broken for the end of the archive."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"{error} where a member or the end marker should be") from None


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    """Of several tars that were joined, too."""
    while True:
        start = stream.tell()
        archive: Any = tarfile.open(fileobj=stream, mode="r:", tarinfo=_Header)  # noqa: SIM115
        while member := archive.next():
            archive.members.clear()
            if member.isfile():
                yield Member(member.name, member.size, partial(archive.extractfile, member))
            elif member.issym() or (member.islnk() and not _is_repeated(member)):
                yield Member(member.name, 0, io.BytesIO, is_link=True)
        zeros, following = tarfile.BLOCKSIZE, b""
        # This also reads a compressed stream to its end, where its checksum is.
        while zeros <= 2 * _LARGEST_RECORD and (block := stream.read(tarfile.BLOCKSIZE)):
            if any(block):
                following = block
                break
            zeros += len(block)
        if not _is_padding(zeros, archive.offset - start):
            raise tarfile.ReadError(f"it has zeros in place of its members from byte {archive.offset:,}")
        if not following:
            return
        if not is_tar(following) or zeros < _END_MARKER:
            raise tarfile.ReadError(f"what follows byte {archive.offset + zeros:,} is not a tar")
        stream.seek(archive.offset + zeros)


def _is_repeated(link: tarfile.TarInfo) -> bool:
    """tar stores a file that it meets again as a hard link. Under the same namespace and kind, it has been read."""
    return link.name.split("/")[-4:] == link.linkname.split("/")[-4:]


def _is_padding(zeros: int, used: int) -> bool:
    """A tar is filled up to a whole record. A download that stopped leaves more zeros than that."""
    total = used + zeros
    if total <= _rounded_up(used + _END_MARKER, tarfile.RECORDSIZE):
        return True
    larger_records = (1 << power for power in range(14, _LARGEST_RECORD.bit_length()))
    return any(total == _rounded_up(used + _END_MARKER, size) for size in larger_records)


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
