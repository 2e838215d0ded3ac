"""Compressed files, read in place. One that may have lost a part is refused."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from typing import IO, Any

SUFFIXES = (".gz", ".xz", ".bz2")
_GZIP = b"\x1f\x8b"
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\xfd7zXZ\0": lzma.LZMADecompressor,
    **dict.fromkeys((b"BZh%d1AY" % level for level in range(1, 10)), bz2.BZ2Decompressor),
    **dict.fromkeys((b"BZh%d\x17rE" % level for level in range(1, 10)), bz2.BZ2Decompressor),
}
_CHUNK = 1 << 16


def is_compressed(head: bytes) -> bool:
    return head.startswith((_GZIP, *_DECOMPRESSORS))


def decompressed(stream: IO[bytes], head: bytes) -> Any:
    return gzip.open(stream) if head.startswith(_GZIP) else io.BufferedReader(_Streams(stream))


class _Streams(io.RawIOBase):
    """The lzma and bz2 modules end without a word at padding between two streams, or at a later one that is broken."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        self._rewind()

    def _rewind(self) -> None:
        self._packed.seek(0)
        self._chunks, self._left, self._position = _chunks(self._packed), b"", 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            while self._take(_CHUNK):
                pass
        target = offset if whence == io.SEEK_SET else self._position + offset
        if target < self._position:
            self._rewind()
        while self._position < target and self._take(target - self._position):
            pass
        return self._position

    def _take(self, size: int) -> bytes:
        chunk = self._left or next(self._chunks, b"")
        data, self._left = chunk[:size], chunk[size:]
        self._position += len(data)
        return data


def _chunks(packed: IO[bytes]) -> Iterator[bytes]:
    data = b""
    while data := data or packed.read(_CHUNK):
        data = data.lstrip(b"\0\r\n")
        if not data:
            continue
        data += packed.read(_CHUNK) if len(data) < 16 else b""
        new = next((each for magic, each in _DECOMPRESSORS.items() if data.startswith(magic)), None)
        if new is None:
            raise ValueError("what follows the end of a compressed stream is neither xz nor bzip2")
        stream = new()
        while not stream.eof:
            if stream.needs_input and not (data := data or packed.read(_CHUNK)):
                raise EOFError("it ends in the middle of a compressed stream")
            chunk, data = stream.decompress(data, _CHUNK), b""
            if chunk:
                yield chunk
        data = stream.unused_data
