"""Reading files out of cached packages as streams. Nothing is written to a path that an archive names."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from typing import IO

from gpuenv.download.blob_store import cached_path
from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.system.streams import stream_of
from gpuenv.system.tar_reader import TarStream, decompressed, unpacked_limit
from gpuenv.text import shortened

MAX_ENTRIES = 500_000

_Opener = Callable[[], IO[bytes]]
_ENCRYPTED = 1


def members(package: LockedFile, pattern: str) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the path and content of each regular file of a cached package whose path matches the pattern."""
    path = cached_path(package.sha256)
    max_bytes = unpacked_limit(path.stat().st_size)
    with path.open("rb") as file, _reporting_bad_archive(package):
        for name, content in _files(package, file, max_bytes):
            if fnmatchcase(name, pattern):
                yield name, stream_of(_chunks(package, content))


def _files(package: LockedFile, file: IO[bytes], max_bytes: int) -> Iterator[tuple[str, _Opener]]:
    if package.file.endswith((".whl", ".zip")):
        yield from _in_zip(file, max_bytes)
    elif package.file.endswith(".conda"):
        if inner := next((content for name, content in _in_zip(file, max_bytes) if name.startswith("pkg-")), None):
            yield from _in_tar(inner(), max_bytes)
    else:
        yield from _in_tar(file, max_bytes)


def _in_zip(file: IO[bytes], max_bytes: int) -> Iterator[tuple[str, _Opener]]:
    archive = zipfile.ZipFile(file)  # It holds nothing but `file`, which the caller closes.
    return ((entry.filename, partial(archive.open, entry)) for entry in checked_entries(archive, max_bytes))


def checked_entries(archive: zipfile.ZipFile, max_bytes: int) -> list[zipfile.ZipInfo]:
    """Return a zip file's entries. Raise BadZipFile unless all can be read in bounded time and memory."""
    entries = archive.infolist()
    # zipfile gives no more of an entry than its stated size.
    if sum(entry.file_size for entry in entries) > max_bytes:
        raise zipfile.BadZipFile(f"it unpacks to more than {max_bytes >> 20:,} MB")
    for entry in entries:
        # zipfile inflates the other methods with no bound on memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & _ENCRYPTED:
            raise zipfile.BadZipFile("it is encrypted, or compressed by another method than deflate")
    return entries


def _in_tar(stream: IO[bytes], max_bytes: int) -> Iterator[tuple[str, _Opener]]:
    archive = TarStream(decompressed(stream), MAX_ENTRIES, max_bytes)
    return ((member.name, partial(archive.content, member)) for member in archive if member.isfile())


def _chunks(package: LockedFile, content: _Opener) -> Iterator[bytes]:
    with _reporting_bad_archive(package):
        yield from iter(partial(content().read, 1 << 16), b"")


@contextmanager
def _reporting_bad_archive(package: LockedFile) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise RefusedError(
            f"{package.file_name} cannot be unpacked: {shortened(str(error)) or 'it is truncated'}.",
            f"It is the file that was locked, so use another release of {package.name}.",
        ) from error
