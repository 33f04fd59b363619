"""Writing a layer: a tar archive in gzip, whose bytes depend on nothing but its files.

A gzip file may have many members, and a wheel's files are deflated already. So each such file becomes a member of its
own, with the tar headers in members between them. It is inflated once, for the layer's diff ID, and never deflated.
"""

import hashlib
import posixpath
import struct
import tarfile
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from zlib_ng import zlib_ng

from gpuenv.image_layout import EPOCH
from gpuenv.layers.model import BuiltLayer, FileKind, pieces_path
from gpuenv.layers.pieces import write_piece
from gpuenv.system.files import sha256_of
from gpuenv.system.paths import CacheFolder
from gpuenv.system.streams import CHUNK_BYTES, read_exactly
from gpuenv.system.tempfiles import temporary_file

# Deflate, with no name, no time and no operating system.
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_GZIP_TRAILER = struct.Struct("<II")
_RAW_DEFLATE = -15
# Some 9% larger than what engines write, and several times as quick.
_LEVEL = 2
_MEMBER_BYTES = 4 << 20


class DamagedFileError(Exception):
    """A deflated file is not what its archive says."""


@dataclass(frozen=True, slots=True)
class Deflated:
    """A file's deflated bytes in a cached wheel."""

    wheel: str
    """The wheel's SHA-256."""
    offset: int
    length: int
    crc32: int


def header_of(name: str, kind: bytes = tarfile.REGTYPE, mode: int = 0o644, size: int = 0) -> tarfile.TarInfo:
    """Return the header of an entry that root owns, with the fixed time."""
    header = tarfile.TarInfo(name)
    header.type, header.mode, header.size, header.mtime = kind, mode, size, EPOCH
    return header


def kind_of(header: tarfile.TarInfo) -> FileKind:
    return "folder" if header.isdir() else "link" if header.issym() else "file"


def archive_size(headers: Iterable[tarfile.TarInfo]) -> int:
    """Return the size of the tar archive that a writer makes of these entries."""
    size, written = 2 * tarfile.BLOCKSIZE, set[str]()
    for given in headers:
        for header in _with_folders(given, written):
            written.add(header.name)
            size += len(_encoded(header)) + header.size + -header.size % tarfile.BLOCKSIZE
    return size


def _with_folders(header: tarfile.TarInfo, written: Container[str]) -> Iterator[tarfile.TarInfo]:
    if (folder := posixpath.dirname(header.name)) and folder not in written:
        yield from _with_folders(header_of(folder, tarfile.DIRTYPE, 0o755), written)
    yield header


def _encoded(header: tarfile.TarInfo) -> bytes:
    return header.tobuf(tarfile.PAX_FORMAT, encoding="utf-8")


@contextmanager
def writing_layer(stop: threading.Event) -> Iterator["LayerWriter"]:
    """Yield a writer. The cache gets nothing unless it is finished. It raises CancelledError once `stop` is set."""
    with temporary_file(CacheFolder.LAYERS.path, "pieces") as path, path.open("wb") as file:
        yield LayerWriter(file, stop)


class LayerWriter:
    """A layer that is being written. A folder that has no entry before its files gets the usual one."""

    def __init__(self, file: IO[bytes], stop: threading.Event) -> None:
        self._file, self._stop = file, stop
        self._tar, self._gzip = hashlib.sha256(), hashlib.sha256()
        self._tar_size = self._size = 0
        self._to_deflate = bytearray()
        self._trailer = b""
        self._wheels: dict[str, int] = {}
        self._files: dict[str, FileKind] = {}
        self.on_tar: Callable[[bytes], None] | None = None
        """If set, it is called with each chunk of the uncompressed archive."""

    def add(self, header: tarfile.TarInfo, content: Iterable[bytes] = ()) -> None:
        """Add an entry, and compress its content."""
        self._begin(header)
        self.write(content)
        self.write([bytes(-header.size % tarfile.BLOCKSIZE)])

    def add_deflated(self, header: tarfile.TarInfo, content: Deflated, wheel: IO[bytes]) -> None:
        """Add a file without compressing it again. Raise DamagedFileError unless its size and checksum are right."""
        self._begin(header)
        number = self._wheels.setdefault(content.wheel, len(self._wheels))
        self._flush(_GZIP_HEADER, number, content.offset, content.length)
        size = crc32 = 0
        wheel.seek(content.offset)
        for chunk in self._inflated(read_exactly(wheel, content.length)):
            size, crc32 = size + len(chunk), zlib_ng.crc32(chunk, crc32)
            if size > header.size:
                break
            self._count(chunk)
        if size != header.size:
            raise DamagedFileError("is not of the size that the wheel states")
        if crc32 != content.crc32:
            raise DamagedFileError("has a wrong checksum")
        self._trailer = _GZIP_TRAILER.pack(crc32, size % (1 << 32))
        self.write([bytes(-size % tarfile.BLOCKSIZE)])

    def write(self, chunks: Iterable[bytes]) -> None:
        """Add bytes of the archive as they are."""
        for chunk in chunks:
            self._count(chunk)
            self._to_deflate += chunk
            # Cut at fixed places, so that the result does not depend on the size of the chunks.
            while len(self._to_deflate) >= _MEMBER_BYTES:
                self._to_deflate, rest = self._to_deflate[:_MEMBER_BYTES], self._to_deflate[_MEMBER_BYTES:]
                self._flush()
                self._to_deflate = rest

    def finish(self, title: str, packages: Mapping[str, tuple[str, ...]] | None = None) -> BuiltLayer:
        """End the archive, and put the layer in the cache."""
        self.write([bytes(2 * tarfile.BLOCKSIZE)])
        return self.finish_as_written(title, self._files).model_copy(update={"packages": packages or {}})

    def finish_as_written(self, title: str, files: Mapping[str, FileKind]) -> BuiltLayer:
        """Put a layer in the cache whose whole archive, which has these files, was given to `write`."""
        self._flush()
        self._file.close()
        written = CacheFolder.LAYERS.path / self._file.name
        written.replace(pieces_path(pieces := sha256_of(written)))
        return BuiltLayer(
            title=title,
            diff_id=f"sha256:{self._tar.hexdigest()}",
            tar_size=self._tar_size,
            digest=f"sha256:{self._gzip.hexdigest()}",
            size=self._size,
            pieces=pieces,
            wheels=tuple(self._wheels),
            # A name that is not UTF-8 cannot be stored.
            files={
                name.encode(errors="surrogateescape").decode(errors="replace"): kind for name, kind in files.items()
            },
        )

    def _begin(self, given: tarfile.TarInfo) -> None:
        for header in _with_folders(given, self._files):
            self._files[header.name] = kind_of(header)
            self.write([_encoded(header)])

    def _count(self, chunk: bytes) -> None:
        if self._stop.is_set():
            raise CancelledError
        self._tar.update(chunk)
        self._tar_size += len(chunk)
        if self.on_tar:
            self.on_tar(chunk)

    def _flush(self, following: bytes = b"", wheel: int = 0, offset: int = 0, length: int = 0) -> None:
        own, plain = self._trailer, self._to_deflate
        if plain:
            deflated = zlib_ng.compress(plain, _LEVEL, _RAW_DEFLATE)
            own += _GZIP_HEADER + deflated + _GZIP_TRAILER.pack(zlib_ng.crc32(plain), len(plain))
        own += following
        write_piece(self._file, own, wheel, offset, length)
        self._gzip.update(own)
        self._size += len(own) + length
        self._trailer, self._to_deflate = b"", bytearray()

    def _inflated(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield what the deflated bytes stand for, in bounded chunks. They count as the layer's own."""
        inflater = zlib_ng.decompressobj(_RAW_DEFLATE)
        try:
            for chunk in chunks:
                self._gzip.update(chunk)
                yield (inflated := inflater.decompress(chunk, CHUNK_BYTES))
                while not inflater.eof and (inflater.unconsumed_tail or len(inflated) == CHUNK_BYTES):
                    yield (inflated := inflater.decompress(inflater.unconsumed_tail, CHUNK_BYTES))
                if inflater.unused_data:
                    break
        except zlib_ng.error as error:  # type: ignore[misc]
            raise DamagedFileError("cannot be inflated") from error
        if not inflater.eof or inflater.unused_data:
            raise DamagedFileError("is not of the compressed size that the wheel states")
