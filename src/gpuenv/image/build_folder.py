"""Tracking which files of a build folder are gpuenv's. A marker file lists them, and is written before they are."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.image.project_files import CONTEXT_MARK
from gpuenv.system.files import files_under, write_text
from gpuenv.system.paths import CacheFolder, cache_dir
from gpuenv.system.tempfiles import remove_orphaned_temporary_files, temporary_folder

_HEADING = "gpuenv wrote these files, and replaces them:"
# The Dockerfile comes first, so that a folder that has one is complete.
_FILES = ("Dockerfile", "gpuenv.lock", "base.tar")
_FOLDERS = ("layers", "tools")


def written_files(folder: Path) -> list[Path]:
    """List the files that gpuenv wrote, with the marker last. A folder with no marker has none."""
    marker = folder / CONTEXT_MARK
    try:
        heading, *listed = marker.read_text(encoding="utf-8").split("\n")
    except (OSError, UnicodeError):
        return []
    if marker.is_symlink():
        return []
    present = _files_that_a_build_reads(folder)
    if heading == _HEADING:  # gpuenv 0.1's marker has no list, and covers them all.
        names = set(listed)
        present = [path for path in present if path.relative_to(folder).as_posix() in names]
    return [*(path for path in present if not path.is_symlink()), marker]


def foreign_file(folder: Path) -> Path | None:
    """Return a file of the user's that prevents writing a build folder here, if there is one."""
    if not folder.is_dir():
        return folder if os.path.lexists(folder) else None
    _remove_temporary_files(folder)
    written = set(written_files(folder))
    candidates = _files_that_a_build_reads(folder) if written else folder.iterdir()
    return next((path for path in candidates if path not in written), None)


def require_free_folder(folder: Path) -> None:
    """Refuse a folder that holds files of the user's where a build folder's would go."""
    if path := foreign_file(folder):
        raise InputError(f"{folder} holds files that gpuenv did not write: {path}.", "Name a new or empty folder.")


def start_build_folder(folder: Path, names: Iterable[str]) -> None:
    """Remove what gpuenv wrote in the folder before, and list in the marker the files that it will write."""
    require_free_folder(folder)
    _remove_files(folder)
    write_text(folder / CONTEXT_MARK, "".join(f"{line}\n" for line in (_HEADING, *sorted(names))))


def remove_build_folder(folder: Path) -> None:
    """Remove the files that gpuenv wrote, and the folder itself if nothing else is in it."""
    _remove_temporary_files(folder)
    if written_files(folder):
        _remove_files(folder)
        (folder / CONTEXT_MARK).unlink()
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def cached_build_folder(framework: str) -> Iterator[Path]:
    """Yield a build folder, at the same path for every build of a framework if that path is free.

    BuildKit sends only the changed files of a folder that it has seen before.
    """
    folder = CacheFolder.CONTEXTS.path / framework
    if folder.is_symlink() or foreign_file(folder):
        with temporary_folder(cache_dir()) as temporary:
            yield temporary
        return
    try:
        yield folder
    finally:
        remove_build_folder(folder)


def _remove_temporary_files(folder: Path) -> None:
    """Remove the temporary files of a command that was killed while it wrote there."""
    for parent in {folder, *(path.parent for path in _files_that_a_build_reads(folder))}:
        remove_orphaned_temporary_files(parent)


def _remove_files(folder: Path) -> None:
    for path in written_files(folder)[:-1]:
        path.unlink()
    for top in (folder / name for name in _FOLDERS if not (folder / name).is_symlink()):
        for inner, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):
                Path(inner).rmdir()


def _files_that_a_build_reads(folder: Path) -> list[Path]:
    paths = [folder / name for name in _FILES if os.path.lexists(folder / name)]
    for top in (folder / name for name in _FOLDERS if os.path.lexists(folder / name)):
        paths += files_under(top) if top.is_dir() and not top.is_symlink() else [top]
    return paths
