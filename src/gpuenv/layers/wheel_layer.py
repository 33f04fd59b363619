"""A layer of installed wheels, and the sources in it that need bytecode."""

import fnmatch
import re
import struct
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, cast

from gpuenv.errors import RefusedError
from gpuenv.image_layout import EPOCH
from gpuenv.layers.model import BuiltLayer
from gpuenv.layers.wheel_files import CachedWheel, InstalledFile, PythonEnvironment, installed_files, opened
from gpuenv.layers.writer import DamagedFileError, Deflated, LayerWriter, archive_size, header_of
from gpuenv.system.streams import chunks_of
from gpuenv.system.tar import TarMember

# The same as in templates/steps/tidy.py.
_LICENCE = re.compile(r"licen[cs]e|copying|copyright|notice|eula", re.IGNORECASE)
# The header before an entry's data: its signature, and the lengths of the two fields that follow.
_LOCAL_HEADER = struct.Struct("<4s22xHH")


@dataclass(frozen=True)
class WheelLayer:
    """The wheels of one layer. Where two have a file of the same path, the later one's is taken."""

    title: str
    wheels: tuple[CachedWheel, ...]
    environment: PythonEnvironment
    left_out: tuple[str, ...] = ()
    """Patterns of paths in site-packages, where * also matches /. Licences stay."""

    @property
    def inputs(self) -> object:
        """All that the layer depends on."""
        return [self.title, [vars(wheel) for wheel in self.wheels], vars(self.environment), self.left_out]

    @property
    def tar_size(self) -> int:
        """The size that its tar archive will have."""
        return archive_size(_header(path, file) for files in self._files.values() for path, file in files.items())

    def write(self, writer: LayerWriter) -> BuiltLayer:
        """Write the layer. Raise RefusedError for a wheel that is damaged."""
        for wheel, files in self._files.items():
            with opened(wheel) as archive:
                for path, file in files.items():
                    _add(writer, path, file, wheel, archive)
        return writer.finish(self.title, {wheel.name: tuple(files) for wheel, files in self._files.items()})

    def sources(self) -> Iterator[TarMember]:
        """Yield its Python modules, as the image has them."""
        for wheel, files in self._files.items():
            with opened(wheel) as archive:
                for path, file in files.items():
                    if path.endswith(".py") and path.startswith(f"{self.environment.site_packages}/"):
                        content = file.content if isinstance(file.content, bytes) else archive.read(file.content)
                        yield TarMember(path, content, mtime=EPOCH)

    @cached_property
    def _files(self) -> dict[CachedWheel, dict[str, InstalledFile]]:
        by_wheel = {wheel: installed_files(wheel, self.environment) for wheel in self.wheels}
        owners = {path: wheel for wheel, files in by_wheel.items() for path in files}
        _require_no_file_as_folder(owners)
        unwanted = self._unwanted(list(owners))
        return {
            wheel: {path: files[path] for path in sorted(files) if owners[path] is wheel and path not in unwanted}
            for wheel, files in by_wheel.items()
        }

    def _unwanted(self, paths: Sequence[str]) -> set[str]:
        top = f"{self.environment.site_packages}/"
        matching = (path for pattern in self.left_out for path in fnmatch.filter(paths, top + pattern))
        return {path for path in matching if not _LICENCE.search(path.removeprefix(top))}


def _require_no_file_as_folder(owners: dict[str, CachedWheel]) -> None:
    for folder, wheel in {path.rpartition("/")[0]: wheel for path, wheel in owners.items()}.items():
        if clash := next((name for name in (folder, *map(str, PurePosixPath(folder).parents)) if name in owners), None):
            raise RefusedError(
                f"/{clash} is a file in {owners[clash].file_name}, and a folder in {wheel.file_name}.",
                "Use another release of one of them.",
            )


def _header(path: str, file: InstalledFile) -> tarfile.TarInfo:
    size = len(file.content) if isinstance(file.content, bytes) else file.content.file_size
    return header_of(path, mode=0o755 if file.executable else 0o644, size=size)


def _add(writer: LayerWriter, path: str, file: InstalledFile, wheel: CachedWheel, archive: zipfile.ZipFile) -> None:
    entry, header = file.content, _header(path, file)
    if isinstance(entry, bytes):
        writer.add(header, [entry])
        return
    try:
        if entry.compress_type == zipfile.ZIP_DEFLATED and entry.compress_size:
            raw = cast(IO[bytes], archive.fp)
            writer.add_deflated(
                header, Deflated(wheel.sha256, _data_offset(raw, entry), entry.compress_size, entry.CRC), raw
            )
        elif entry.compress_size == entry.file_size:
            with archive.open(entry) as content:
                writer.add(header, chunks_of(content))
        else:
            raise DamagedFileError("is not of the size that the wheel states")
    except DamagedFileError as error:
        raise zipfile.BadZipFile(f"{entry.filename} {error}") from error


def _data_offset(raw: IO[bytes], entry: zipfile.ZipInfo) -> int:
    end = raw.seek(0, 2)
    raw.seek(min(max(entry.header_offset, 0), end))
    signature, name_length, extra_length = _LOCAL_HEADER.unpack(raw.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size))
    offset: int = entry.header_offset + _LOCAL_HEADER.size + name_length + extra_length
    if signature != b"PK\x03\x04" or offset + entry.compress_size > end:
        raise DamagedFileError("is not where the wheel says, or is not that long")
    return offset
