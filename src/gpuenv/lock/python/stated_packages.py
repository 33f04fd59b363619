"""Telling uv what a package needs, so that it does not run the package's setup.py on this host to find out."""

import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gpuenv.download.blob_store import is_cached
from gpuenv.download.downloader import Downloader
from gpuenv.download.index_pages import IndexFile
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import RefusedError
from gpuenv.lock.python.archive_metadata import stated_metadata
from gpuenv.lock.python.problem import StatedPackage
from gpuenv.parsing.package_metadata import PackageMetadata

AskBackend = Callable[[LockedFile], PackageMetadata | None]

_ARCHIVE_NAME = re.compile(r"(.+?)-(v?\d[\w.!+]*?)\.(?:zip|tar|tgz|tbz|txz|tlz|tar\.\w+)", re.IGNORECASE)


def write_metadata_wheel(package: StatedPackage, folder: Path) -> str:
    """Write a wheel that holds only the package's metadata, and return a requirement on it."""
    stem = f"{package.name.replace('-', '_')}-{package.version}"
    fields = [
        *(("Metadata-Version", "2.1"), ("Name", package.name), ("Version", package.version)),
        *([("Requires-Python", package.requires_python)] if package.requires_python else []),
        *(("Provides-Extra", extra) for extra in sorted({*package.extras, *_extras_in(package)})),
        *(("Requires-Dist", requirement) for requirement in package.requires),
    ]
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        lines = (f"{key}: {' '.join(value.split())}\n" for key, value in fields)
        wheel.writestr(f"{stem}.dist-info/METADATA", "".join(lines))
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    return f"{package.name}[{','.join(package.extras)}] @ {path.as_uri()}"


def as_uv_setting(package: StatedPackage) -> dict[str, Any]:
    """Return the package's entry in uv's `dependency-metadata`."""
    entry = {"name": package.name, "version": package.version, "requires-dist": package.requires}
    python = {"requires-python": package.requires_python} if package.requires_python else {}
    return entry | python | {"provides-extras": _extras_in(package)}


def read_archive(
    name: str, version: str | None, archive: IndexFile, sources: Sources, ask_backend: AskBackend | None = None
) -> StatedPackage | None:
    """Download a source archive and return what it states, or else what `ask_backend` learns by running it.

    `version` is the one that an index lists it under.
    """
    if "#subdirectory=" in archive.url:
        return None
    is_at_hand = archive.sha256 and is_cached(archive.sha256)
    sha256 = archive.sha256 if is_at_hand else Downloader(sources).adopt(archive.url)[0]
    try:
        file = LockedFile(index="pip", name=name, version="0", file=archive.name, sha256=sha256)
        metadata = stated_metadata(file, trust_egg_info=True)
    except (RefusedError, ValueError):
        return None
    metadata = metadata or (ask_backend(file) if ask_backend else None)
    with suppress(ValueError):
        if metadata and (version := version or metadata.version):
            return StatedPackage(name, version, metadata.requires_dist(), metadata.requires_python)
    return None


def read_local_archives(sources: Sources) -> dict[tuple[str, str], StatedPackage | None]:
    """Return, by name and version, what each source archive in the repository's own folders states."""
    found: dict[tuple[str, str], StatedPackage | None] = {}
    for path in (path for folder in sources.repository_links for path in sorted(folder.iterdir()) if path.is_file()):
        if match := _ARCHIVE_NAME.fullmatch(path.name):
            name, archive = canonicalize_name(match[1]), IndexFile(path.name, path.absolute().as_uri())
            found[name, match[2]] = read_archive(name, match[2], archive, sources)
    return found


def _extras_in(package: StatedPackage) -> list[str]:
    return sorted(set(re.findall(r"""extra\s*==\s*["']([\w.-]+)""", "\n".join(package.requires))))
