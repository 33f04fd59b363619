"""Reading single files out of packages, never to a path that an archive names, and writing reproducible tar files."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from gpuenv.errors import RefusedError
from gpuenv.layout import EPOCH
from gpuenv.lock.cache import cached_path
from gpuenv.lock.model import LockedFile
from gpuenv.model import shortened
from gpuenv.streams import stream_of
from gpuenv.unpacking import TarStream, decompressed, unpacked_limit

MAX_ENTRIES = 500_000

_Opener = Callable[[], IO[bytes]]
_ENCRYPTED = 1


@dataclass(frozen=True)
class Entry:
    name: str
    source: Path
    executable: bool = False
    link: str | None = None


def write_tar(entries: Iterable[Entry], target: Path, *, existing: Iterable[str] = ()) -> None:
    """Its bytes depend on the entries alone: not on their order, the host, the owner, the time or the umask.

    The `existing` folders get no entry, so that unpacking follows them where they are links.
    """
    named = {each.name: each for each in entries}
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


def members(package: LockedFile, pattern: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The regular files of a cached package whose paths match."""
    path = cached_path(package.sha256)
    most_bytes = unpacked_limit(path.stat().st_size)
    with path.open("rb") as file, _reading(package):
        for name, content in _files(package, file, most_bytes):
            if fnmatchcase(name, pattern):
                yield name, stream_of(_chunks(package, content))


def _files(package: LockedFile, file: IO[bytes], most_bytes: int) -> Iterator[tuple[str, _Opener]]:
    if package.file.endswith((".whl", ".zip")):
        yield from _in_zip(file, most_bytes)
    elif package.file.endswith(".conda"):
        if inner := next((content for name, content in _in_zip(file, most_bytes) if name.startswith("pkg-")), None):
            yield from _in_tar(inner(), most_bytes)
    else:
        yield from _in_tar(file, most_bytes)


def _in_zip(file: IO[bytes], most_bytes: int) -> Iterator[tuple[str, _Opener]]:
    archive = zipfile.ZipFile(file)  # It holds nothing but `file`, which the caller closes.
    # zipfile gives no more of an entry than its stated size.
    if sum(each.file_size for each in archive.infolist()) > most_bytes:
        raise zipfile.BadZipFile(f"it unpacks to more than {most_bytes >> 20:,} MB")
    for each in archive.infolist():
        # zipfile inflates the other methods with no bound on memory.
        if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or each.flag_bits & _ENCRYPTED:
            raise zipfile.BadZipFile("it is encrypted, or compressed by another method than deflate")
        yield each.filename, partial(archive.open, each)


def _in_tar(stream: IO[bytes], most_bytes: int) -> Iterator[tuple[str, _Opener]]:
    archive = TarStream(decompressed(stream), MAX_ENTRIES, most_bytes)
    return ((each.name, partial(archive.content, each)) for each in archive if each.isfile())


def _chunks(package: LockedFile, content: _Opener) -> Iterator[bytes]:
    with _reading(package):
        yield from iter(partial(content().read, 1 << 16), b"")


@contextmanager
def _reading(package: LockedFile) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise RefusedError(
            f"{package.file_name} cannot be unpacked: {shortened(str(error)) or 'it is cut short'}.",
            f"It is the file that was locked, so use another release of {package.name}.",
        ) from error
