"""Where a wheel's files go in an image. PyPA's `installer` has the rules, and nothing is unpacked."""

import base64
import configparser
import csv
import hashlib
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any, BinaryIO, cast

import installer
from installer.destinations import WheelDestination
from installer.exceptions import InstallerError
from installer.records import Hash, RecordEntry
from installer.scripts import Script
from installer.sources import WheelContentElement, WheelFile
from installer.utils import Scheme, construct_record_file, fix_shebang

from gpuenv.download.blob_store import cached_path
from gpuenv.errors import RefusedError
from gpuenv.image_layout import PREFIX
from gpuenv.lock.package_files import checked_entries
from gpuenv.system.tar_reader import WHITEOUT_PREFIX, unpacked_limit
from gpuenv.text import shortened

_PYTHON = f"{PREFIX}/bin/python"
_SCRIPT_SECTIONS = re.compile(r"^\[(?:console|gui)_scripts\].*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
# `installer` asserts that an entry point is well formed.
_BAD_WHEEL = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, AssertionError, NotImplementedError)
_BAD_METADATA = (InstallerError, configparser.Error, csv.Error)


@dataclass(frozen=True)
class CachedWheel:
    """A wheel in the cache."""

    name: str
    """Its package."""
    file_name: str
    sha256: str


@dataclass(frozen=True)
class PythonEnvironment:
    """The Python environment in an image."""

    python: str
    """Its version, such as 3.11."""
    is_venv: bool

    @property
    def site_packages(self) -> str:
        return f"{PREFIX[1:]}/lib/python{self.python}/site-packages"

    def folder_of(self, scheme: Scheme, package: str) -> str:
        """Return where one kind of a package's files goes, with no slash at either end."""
        abi = "m" if self.python in ("3.6", "3.7") else ""
        include = f"site/python{self.python}" if self.is_venv else f"python{self.python}{abi}"
        folders = {"scripts": f"{PREFIX}/bin", "data": PREFIX, "headers": f"{PREFIX}/include/{include}/{package}"}
        return folders.get(scheme, self.site_packages).lstrip("/")


@dataclass(frozen=True, slots=True)
class InstalledFile:
    """A file that a wheel puts in an image."""

    content: zipfile.ZipInfo | bytes
    """An entry of the wheel, or what an installer writes: a script, or the RECORD."""
    executable: bool = False


@contextmanager
def opened(wheel: CachedWheel) -> Iterator[zipfile.ZipFile]:
    """Open a wheel. Damage that shows in the block becomes a RefusedError that names it."""
    try:
        with zipfile.ZipFile(cached_path(wheel.sha256)) as archive:
            archive.filename = wheel.file_name
            yield archive
    except (*_BAD_WHEEL, *_BAD_METADATA) as error:
        reason = str(error.args[-1]) if isinstance(error, InstallerError) else str(error)
        raise RefusedError(
            f"{wheel.file_name} cannot be installed: {shortened(reason, 200).rstrip('.') or 'it is malformed'}.",
            f"It is the file that was locked, so use another release of {wheel.name}.",
        ) from error


def installed_files(wheel: CachedWheel, environment: PythonEnvironment) -> dict[str, InstalledFile]:
    """Return a wheel's files by their paths in the image, which have no slash in front."""
    with opened(wheel) as archive:
        source = _Source(archive, unpacked_limit(cached_path(wheel.sha256).stat().st_size))
        destination = _ListedFiles(source, environment, wheel.name)
        installer.install(source, destination, additional_metadata={})
    return destination.files


def _checked(path: str) -> str:
    """Return a relative path in its plainest form, unless it could reach anything but a file of that name."""
    parts = path.split("/")
    if path.startswith("/") or ".." in parts or not path.strip("./"):
        raise ValueError(f"the path {path!r} leaves its folder")
    if any(part.startswith(WHITEOUT_PREFIX) for part in parts):
        raise ValueError(f"in an image, the name {path!r} would remove a file")
    return posixpath.normpath(path)


class _Source(WheelFile):
    """A wheel that hands out its entries unread, and whose RECORD may be sloppy, as uv and pip allow."""

    def __init__(self, archive: zipfile.ZipFile, max_bytes: int) -> None:
        super().__init__(archive)
        self.archive = archive
        files = (entry for entry in checked_entries(archive, max_bytes) if not entry.is_dir())
        self._entries = [(_checked(entry.filename), entry) for entry in files]
        rows = csv.reader(self.read_dist_info("RECORD").splitlines())
        self.hashes = {row[0]: Hash(*row[1].split("=", 1)) for row in rows if len(row) > 1 and "=" in row[1]}

    @property
    def data_dir(self) -> str:
        """The file's name may spell the package otherwise than its folders do."""
        return f"{self.dist_info_dir.removesuffix('.dist-info')}.data"

    def read_dist_info(self, filename: str) -> str:
        """Of the entry points, give only the scripts. pip and uv allow a repeated name among the others."""
        text = super().read_dist_info(filename)
        return "".join(_SCRIPT_SECTIONS.findall(text)) if filename == "entry_points.txt" else text

    def get_contents(self) -> Iterator[WheelContentElement]:
        for path, entry in self._entries:
            if path == self.data_dir or posixpath.dirname(path) == self.data_dir:
                raise ValueError(f"{path!r} is in no known folder")
            # The image's own Python compiles the bytecode.
            if "__pycache__" not in path.split("/")[:-1]:
                yield (path, "", ""), cast(BinaryIO, entry), bool(entry.external_attr >> 16 & 0o111)


class _ListedFiles(WheelDestination):
    """Notes each file, and writes none."""

    def __init__(self, source: _Source, environment: PythonEnvironment, package: str) -> None:
        self._source, self._python = source, environment.python
        self._folder_of = partial(environment.folder_of, package=package)
        self.files: dict[str, InstalledFile] = {}

    def write_script(self, name: str, module: str, attr: str, section: Any) -> RecordEntry:
        name, content = Script(name, module, attr, section).generate(_PYTHON, "posix")
        script = InstalledFile(content, executable=True)
        # One wheel of pip serves every Python, so installers choose this name themselves.
        if name.startswith("pip3."):
            name = f"pip{self._python}"
        elif name == "pip3":
            self._add(Scheme("scripts"), f"pip{self._python}", script)
        return self._add(Scheme("scripts"), _checked(name), script)

    def write_file(self, scheme: Scheme, path: Any, stream: BinaryIO, is_executable: bool) -> RecordEntry:
        entry = cast(zipfile.ZipInfo, stream)
        if scheme != "scripts":
            return self._add(scheme, path, InstalledFile(entry, is_executable))
        if launcher := self.files.get(f"{self._folder_of(scheme)}/{path}"):  # An entry point of that name wins.
            return self._add(scheme, path, launcher)
        with self._source.archive.open(entry) as script, fix_shebang(cast(BinaryIO, script), _PYTHON) as fixed:
            return self._add(scheme, path, InstalledFile(fixed.read() if isinstance(fixed, BytesIO) else entry, True))

    def finalize_installation(
        self, scheme: Scheme, record_file_path: str, records: Iterable[tuple[Scheme, RecordEntry]]
    ) -> None:
        def relative(other: Scheme) -> str | None:
            path = posixpath.relpath(f"/{self._folder_of(other)}", f"/{self._folder_of(scheme)}")
            return None if path == "." else f"{path}/"

        prefixes = {other: relative(other) for other in installer.utils.SCHEME_NAMES}
        self._add(scheme, record_file_path, InstalledFile(construct_record_file(records, prefixes.get).read()))

    def _add(self, scheme: Scheme, path: str, file: InstalledFile) -> RecordEntry:
        self.files[f"{self._folder_of(scheme)}/{path}"] = file
        if isinstance(content := file.content, zipfile.ZipInfo):
            return RecordEntry(path, self._source.hashes.get(content.filename), content.file_size)
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        return RecordEntry(path, Hash("sha256", digest), len(content))
