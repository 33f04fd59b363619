"""Reading what a source archive states about itself, without running its code."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from packaging.utils import canonicalize_name

from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.package_files import members
from gpuenv.lock.python.git import subdirectory
from gpuenv.parsing.core_metadata import with_pkg_info, with_requires_txt
from gpuenv.parsing.evaluation.values import HOLE
from gpuenv.parsing.package_metadata import PackageMetadata, read_metadata
from gpuenv.system.files import detect_encoding

_BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "PKG-INFO")
_TEXT_SUFFIXES = ("", ".py", ".txt", ".in", ".pip", ".cfg", ".toml")
COMPILED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx")
_LARGEST_FILE_BYTES = 1 << 20
_KEPT_BYTES = 64 << 20


def stated_metadata(archive: LockedFile, *, trust_egg_info: bool = False) -> PackageMetadata | None:
    """Return a cached source archive's name, version and requirements, or None if only a build would tell them.

    `trust_egg_info` falls back on what setuptools recorded on the packager's machine, for the packager's Python.
    """
    files, _ = read_archive_files(archive)
    metadata = PackageMetadata()
    with suppress(ValueError):
        metadata = read_metadata(files.get)
    with suppress(ValueError):
        metadata = with_pkg_info(metadata, files.get("PKG-INFO", ""))
    if metadata.requires is None and trust_egg_info and (folder := _egg_info(files, archive.name)):
        path = f"{folder}/requires.txt"
        with suppress(ValueError):
            metadata = with_requires_txt(metadata, files.get(path, ""), path)
    return None if None in (metadata.name, metadata.version, metadata.requires) else metadata


def read_archive_files(archive: LockedFile) -> tuple[dict[str, str], bool]:
    """Return the texts of the package's files by their path in its folder, and whether any is code to compile."""
    texts, has_compiled_code, room = {}, False, _KEPT_BYTES
    folder = subdirectory(archive)
    for name, content in members(archive, "*"):
        inner = name.removeprefix("./").partition("/")[2]
        suffix = PurePosixPath(inner).suffix
        has_compiled_code = has_compiled_code or suffix in COMPILED_SUFFIXES
        if inner.startswith(folder):
            path = inner.removeprefix(folder)
            texts[path] = HOLE  # The file is there, and its text is unknown.
            if path in _BUILD_FILES or (suffix in _TEXT_SUFFIXES and room > 0):
                raw = content.read(_LARGEST_FILE_BYTES)
                room -= len(raw)
                text = raw.decode(detect_encoding(raw), errors="replace").replace("\r\n", "\n")
                texts[path] = text + HOLE * (len(raw) == _LARGEST_FILE_BYTES)
    return texts, has_compiled_code


def _egg_info(files: Mapping[str, str], name: str) -> str | None:
    """Return the package's own egg-info folder."""
    folders = (PurePosixPath(path).parent for path in files if path.endswith(".egg-info/PKG-INFO"))
    return min((str(folder) for folder in folders if canonicalize_name(folder.stem) == name), key=len, default=None)
