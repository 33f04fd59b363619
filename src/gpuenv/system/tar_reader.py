"""Reading an untrusted tar stream in constant memory. Nothing is ever extracted to a path that the stream names."""

import tarfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any, cast

from gpuenv.system.streams import CHUNK_BYTES, chunks_of, stream_of

MAX_HEADER_BYTES = 64 << 10
"""The limit for a long name or an entry's attributes, which tarfile holds in memory."""

_EXTENDED_HEADER_TYPES = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE, b"X")
WHITEOUT_PREFIX = ".wh."
"""In an image layer, a file named `.wh.NAME` hides NAME in the layers below."""
OPAQUE_WHITEOUT = ".wh..wh..opq"
"""A file of this name hides all that the layers below have in its folder."""


def hidden_by(path: PurePosixPath) -> PurePosixPath | None:
    """Return the path that a layer's whiteout hides in the layers below, or None for any other file."""
    if path.name == OPAQUE_WHITEOUT:
        return path.parent
    return path.parent / path.name.removeprefix(WHITEOUT_PREFIX) if path.name.startswith(WHITEOUT_PREFIX) else None


def unpacked_limit(packed_bytes: int) -> int:
    """Return the most that an archive of this size may unpack to.

    Real packages and layers unpack to a few times their size, and a bomb to a thousand times or more.
    """
    return max(1 << 30, 100 * packed_bytes)


class CheckedHeader(tarfile.TarInfo):
    """A `tarinfo` class for `tarfile.open` that turns every fault in a header into a TarError."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """Check the header. This is the method that tarfile's source tells subclasses to override."""
        if self.size < 0:
            raise tarfile.ReadError("an entry has a negative size")
        if self.type in _EXTENDED_HEADER_TYPES and self.size > MAX_HEADER_BYTES:
            raise tarfile.ReadError(f"an entry has a header of more than {MAX_HEADER_BYTES >> 10} kB")
        try:
            member = super()._proc_member(archive)  # type: ignore[misc]
        except (ValueError, IndexError, RecursionError) as error:
            raise tarfile.ReadError("an entry has a damaged header") from error
        if member.size < 0:
            raise tarfile.ReadError("an entry has a negative size")
        return member


class TarStream:
    """A tar stream's entries, read once and in order. Damage, or going past a limit, raises TarError."""

    def __init__(self, stream: IO[bytes], most_entries: int | None = None, most_bytes: int | None = None) -> None:
        self._stream, self._most_entries, self._most_bytes = _ForwardSeeker(stream), most_entries, most_bytes
        self._archive = tarfile.open(fileobj=cast(IO[bytes], self._stream), mode="r:", tarinfo=CheckedHeader)  # noqa: SIM115

    def __iter__(self) -> Iterator[tarfile.TarInfo]:
        entries = 0
        while member := self._archive.next():
            self._archive.members.clear()  # type: ignore[attr-defined]  # it would remember every header
            entries += 1
            if self._most_entries and entries > self._most_entries:
                raise tarfile.ReadError(f"it has more than {self._most_entries:,} entries")
            # Judged by the header, so that a bomb is refused before it is inflated.
            if self._most_bytes and member.offset_data + member.size > self._most_bytes:
                raise tarfile.ReadError(f"it unpacks to more than {self._most_bytes >> 20:,} MB")
            yield member

    def content(self, member: tarfile.TarInfo) -> IO[bytes]:
        """Return the content of the regular file that was yielded last."""
        return cast(IO[bytes], self._archive.extractfile(member))

    def require_end(self) -> None:
        """Raise TarError unless the end marker followed the last entry.

        tarfile takes a cut between two entries, or a garbled header, for the end.
        """
        if self._stream.last != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it stops before its end mark")


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """Decompress gzip, bzip2, xz or zstd, going by the first bytes. Any other stream is read as it is.

    tarfile's own decompression inflates a whole block at once.
    """
    import bz2
    import lzma

    import zstandard
    from zlib_ng import gzip_ng, zlib_ng

    start = stream.read(10)

    def whole_stream() -> Iterator[bytes]:
        yield start
        yield from chunks_of(stream)

    packed: Any = stream_of(whole_stream())
    if start.startswith(b"\x1f\x8b"):
        packed = gzip_ng.GzipFile(fileobj=packed)  # type: ignore[no-untyped-call]
    elif start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        packed = bz2.BZ2File(packed)
    elif start.startswith((b"\xfd7zXZ", b"\x5d\x00\x00\x80")):
        packed = lzma.LZMAFile(packed)  # noqa: SIM115
    elif start.startswith(zstandard.FRAME_HEADER):
        packed = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)

    def chunks() -> Iterator[bytes]:
        try:
            # Read no further than asked: what follows a tar's end need not be valid.
            yield from iter(lambda: packed.read1(CHUNK_BYTES), b"")
        except (EOFError, OSError, zlib_ng.error, lzma.LZMAError, zstandard.ZstdError) as error:  # type: ignore[misc]
            if isinstance(error, OSError) and error.errno:  # The disk's fault, not the data's.
                raise
            raise tarfile.ReadError(f"its compressed data is damaged ({error})") from error

    return stream_of(chunks())


class _ForwardSeeker:
    """A stream that tarfile can seek forward in. tarfile's own stream mode copies each byte several times."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._position = 0
        self.last = b""

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return False

    def read(self, count: int) -> bytes:
        self.last = self._stream.read(count)
        self._position += len(self.last)
        return self.last

    def seek(self, position: int) -> None:
        while self._position < position and self.read(min(CHUNK_BYTES, position - self._position)):
            pass
