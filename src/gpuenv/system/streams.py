"""Conversions between a binary file and a sequence of chunks."""

import errno
import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

CHUNK_BYTES = 1 << 20


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    """Read the rest of a file in chunks."""
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def read_exactly(file: IO[bytes], length: int) -> Iterator[bytes]:
    """Read the next `length` bytes of a file in chunks."""
    while length:
        if not (chunk := file.read(min(length, CHUNK_BYTES))):
            raise OSError(errno.EIO, "It became shorter while it was being read", str(file.name))
        length -= len(chunk)
        yield chunk


def joined(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the same bytes with small chunks joined, since each chunk that is sent costs a system call."""
    batch, size = [], 0
    for chunk in chunks:
        batch.append(chunk)
        size += len(chunk)
        if size >= CHUNK_BYTES // 4:
            yield b"".join(batch)
            batch, size = [], 0
    if size:
        yield b"".join(batch)


def stream_of(chunks: Iterable[bytes]) -> IO[bytes]:
    """Return a file that reads the chunks, for tarfile and its like."""
    return io.BufferedReader(_ChunkReader(chunks), buffer_size=CHUNK_BYTES)


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
