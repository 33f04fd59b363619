"""Reading a tar stream whose headers cannot be trusted, in constant memory. Nothing is written where it says."""

import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from gpuenv.image_layout import EPOCH
from gpuenv.system.streams import stream_of

MAX_HEADER_BYTES = 64 << 10
"""A long name, or an entry's attributes. tarfile holds them in memory."""

_EXTENDED = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE, b"X")
_CHUNK_BYTES = 1 << 20


def unpacked_limit(packed_bytes: int) -> int:
    """Real packages and layers unpack to a few times their size, and a bomb to a thousand times or more."""
    return max(1 << 30, 100 * packed_bytes)


class CheckedHeader(tarfile.TarInfo):
    """For the `tarinfo` of `tarfile.open`. With it, all that is wrong in a header is a TarError."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """The step that tarfile's source names for subclasses."""
        if self.size < 0:
            raise tarfile.ReadError("an entry has a negative size")
        if self.type in _EXTENDED and self.size > MAX_HEADER_BYTES:
            raise tarfile.ReadError(f"an entry has a header of more than {MAX_HEADER_BYTES >> 10} kB")
        try:
            member = super()._proc_member(archive)  # type: ignore[misc]
        except (ValueError, IndexError, RecursionError) as error:
            raise tarfile.ReadError("an entry has a damaged header") from error
        if member.size < 0:
            raise tarfile.ReadError("an entry has a negative size")
        return member


class TarStream:
    """Its entries, once and in order. Damage, and going past a limit, raise TarError."""

    def __init__(self, stream: IO[bytes], most_entries: int | None = None, most_bytes: int | None = None) -> None:
        self._stream, self._most_entries, self._most_bytes = _Forward(stream), most_entries, most_bytes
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
        """Of the regular file that was given last."""
        return cast(IO[bytes], self._archive.extractfile(member))

    def require_end(self) -> None:
        """After the last entry. tarfile takes a cut between two entries, or a garbled header, for the end."""
        if self._stream.last != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it stops before its end mark")


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """gzip, bzip2, xz, zstd or none, by its first bytes. tarfile's own way inflates a whole block at once."""
    import bz2
    import gzip
    import lzma
    import zlib

    import zstandard

    start = stream.read(10)

    def rest() -> Iterator[bytes]:
        yield start
        yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")

    packed: Any = stream_of(rest())
    if start.startswith(b"\x1f\x8b"):
        packed = gzip.GzipFile(fileobj=packed)
    elif start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        packed = bz2.BZ2File(packed)
    elif start.startswith((b"\xfd7zXZ", b"\x5d\x00\x00\x80")):
        packed = lzma.LZMAFile(packed)  # noqa: SIM115
    elif start.startswith(zstandard.FRAME_HEADER):
        packed = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)

    def chunks() -> Iterator[bytes]:
        try:
            # No further than asked: what follows a tar's end need not be sound.
            yield from iter(lambda: packed.read1(_CHUNK_BYTES), b"")
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
            if isinstance(error, OSError) and error.errno:  # The disk's fault, not the data's.
                raise
            raise tarfile.ReadError(f"its compressed data is damaged ({error})") from error

    return stream_of(chunks())


class _Forward:
    """Lets tarfile seek ahead in a stream. Its own stream mode copies each byte several times."""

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
        while self._position < position and self.read(min(_CHUNK_BYTES, position - self._position)):
            pass


@dataclass(frozen=True)
class TarEntry:
    name: str
    source: Path
    executable: bool = False
    link: str | None = None


def write_tar(entries: Iterable[TarEntry], target: Path, *, existing: Iterable[str] = ()) -> None:
    """Its bytes depend on the entries alone: not on their order, the host, the owner, the time or the umask.

    The `existing` folders get no entry, so that unpacking follows them where they are links.
    """
    named = {entry.name: entry for entry in entries}
    folders = {str(parent) for name in named for parent in PurePosixPath(name).parents[:-1]} - set(existing)
    with tarfile.open(target, "w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
        for name in sorted({*named, *folders}):
            member, entry = tarfile.TarInfo(name), named.get(name)
            member.mtime, member.mode = EPOCH, 0o644 if entry and not entry.executable else 0o755
            if not entry:
                member.type = tarfile.DIRTYPE
                archive.addfile(member)
            elif entry.link:
                member.type, member.linkname = tarfile.SYMTYPE, entry.link
                archive.addfile(member)
            else:
                member.size = entry.source.stat().st_size
                with entry.source.open("rb") as content:
                    archive.addfile(member, content)
