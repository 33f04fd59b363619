"""Reading a wheel's requirements and libraries. Only the wheel and one of its libraries are on disk at a time."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.metadata import RawMetadata
from packaging.requirements import InvalidRequirement, Requirement

from gpuenv._compat import keep_released_names
from gpuenv.audit.elf import Elf, read_elf
from gpuenv.audit.packages import parse_metadata_headers
from gpuenv.audit.symbols import read_symbols
from gpuenv.download.downloader import Downloader
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock import Sources
from gpuenv.matrix.libraries import matches
from gpuenv.progress import Progress
from gpuenv.system.paths import cache_dir
from gpuenv.system.tempfiles import temporary_folder
from gpuenv.upkeep.index import Wheel

MAX_LIBRARY_BYTES = 8 << 30
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_INSTALLED_FROM = re.compile(r"^[^/]+\.data/(purelib|platlib)/")


class UnreadableError(RefusedError):
    """A release whose files do not give the facts for a row. The message is a whole sentence about the release."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "Look at the release, and edit its row.")


@dataclass(frozen=True)
class WheelContents:
    """A wheel's requirements and extras, and some of its libraries by path."""

    requirements: tuple[Requirement, ...]
    extras: set[str]
    libraries: dict[str, Elf]
    undefined: tuple[str, ...] = ()
    """Those of the wanted symbols that the libraries take from elsewhere."""


def read_wheel(
    wheel: Wheel, patterns: Sequence[str], sources: Sources, progress: Progress, symbols: str | None = None
) -> WheelContents:
    """Download a wheel, and read its metadata and the libraries whose paths under site-packages match `patterns`.

    `symbols` is a regular expression for the undefined symbols that are wanted.
    """
    # The system's temporary folder is often in memory, and too small.
    cache_dir().mkdir(parents=True, exist_ok=True)
    with temporary_folder(cache_dir()) as scratch:
        path = Path(scratch, "wheel")
        with progress.transfer(wheel.name, wheel.size) as report_progress:
            sha256 = Downloader(sources).download(wheel.url, path, report_progress)
        if wheel.sha256 not in (None, sha256):
            raise HostError(
                f"{wheel.name} does not have the hash that its index gives.", "Try again, or another index."
            )
        try:
            with zipfile.ZipFile(path) as archive:
                members = [member for member in archive.infolist() if matches(_installed_at(member), patterns)]
                read = {_installed_at(member): _library(archive, member, Path(scratch), symbols) for member in members}
                metadata = _metadata(archive)
            requirements = tuple(map(Requirement, metadata.get("requires_dist", ())))
            libraries = {name: elf for name, (elf, _) in read.items()}
            undefined = tuple(name for _, names in read.values() for name in names)
            return WheelContents(requirements, set(metadata.get("provides_extra", ())), libraries, undefined)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, InvalidRequirement) as error:
            raise UnreadableError(f"{wheel.name} is damaged: {str(error).splitlines()[0]}.") from error


def _installed_at(member: zipfile.ZipInfo) -> str:
    return _INSTALLED_FROM.sub("", member.filename)


def _library(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, scratch: Path, symbols: str | None
) -> tuple[Elf, tuple[str, ...]]:
    if member.file_size > MAX_LIBRARY_BYTES:
        raise UnreadableError(f"{member.filename} is larger than {MAX_LIBRARY_BYTES >> 30} GB.")
    # Each backward seek in a zip member would inflate it again.
    with archive.open(member) as packed, tempfile.TemporaryFile(dir=scratch) as file:
        shutil.copyfileobj(packed, file, 1 << 20)
        elf = read_elf(file)
        table = read_symbols(file, symbols) if symbols else None
    if elf.damage:
        raise UnreadableError(f"{member.filename} {elf.damage}.")
    return elf, table.needed if table else ()


def _metadata(archive: zipfile.ZipFile) -> RawMetadata:
    name = next(filter(_METADATA.fullmatch, archive.namelist()), None)
    if not name:
        raise zipfile.BadZipFile("it has no METADATA")
    with archive.open(name) as file:
        return parse_metadata_headers(file.read(1 << 20).decode(errors="replace"))


keep_released_names(__name__)
