"""Which files of a build folder are gpuenv's. A mark in the folder lists them, and is written before they are."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.image.project_files import CONTEXT_MARK
from gpuenv.system.files import files_under, write_text
from gpuenv.system.tempfiles import remove_orphaned_temporary_files

_HEADING = "gpuenv wrote these files, and replaces them:"
# The Dockerfile comes first, so that a folder that has one is whole.
_FILES = ("Dockerfile", "gpuenv.lock", "base.tar")
_FOLDERS = ("layers", "tools")


def written_files(folder: Path) -> list[Path]:
    """Those that gpuenv wrote, its mark last. None in a folder with no mark."""
    mark = folder / CONTEXT_MARK
    try:
        heading, *listed = mark.read_text(encoding="utf-8").split("\n")
    except (OSError, UnicodeError):
        return []
    if mark.is_symlink():
        return []
    present = _files_that_a_build_reads(folder)
    if heading == _HEADING:  # gpuenv 0.1's mark has no list, and claims them all.
        names = set(listed)
        present = [path for path in present if path.relative_to(folder).as_posix() in names]
    return [*(path for path in present if not path.is_symlink()), mark]


def foreign_file(folder: Path) -> Path | None:
    """Something of the user's that stands in the way of writing a build folder here."""
    if not folder.is_dir():
        return folder if os.path.lexists(folder) else None
    _sweep(folder)
    own = set(written_files(folder))
    in_the_way = _files_that_a_build_reads(folder) if own else folder.iterdir()
    return next((path for path in in_the_way if path not in own), None)


def require_free_folder(folder: Path) -> None:
    if path := foreign_file(folder):
        raise InputError(f"{folder} holds files that gpuenv did not write: {path}.", "Name a new or empty folder.")


def start_build_folder(folder: Path, names: Iterable[str]) -> None:
    """Removes what gpuenv wrote there before, and lists the files that are to come."""
    require_free_folder(folder)
    _remove_files(folder)
    write_text(folder / CONTEXT_MARK, "".join(f"{line}\n" for line in (_HEADING, *sorted(names))))


def remove_build_folder(folder: Path) -> None:
    """The folder itself goes only if nothing else is in it."""
    _sweep(folder)
    if written_files(folder):
        _remove_files(folder)
        (folder / CONTEXT_MARK).unlink()
        with suppress(OSError):
            folder.rmdir()


def _sweep(folder: Path) -> None:
    """Removes the temporary files of a command that was killed while it wrote there."""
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
    found = [folder / name for name in _FILES if os.path.lexists(folder / name)]
    for top in (folder / name for name in _FOLDERS if os.path.lexists(folder / name)):
        found += files_under(top) if top.is_dir() and not top.is_symlink() else [top]
    return found
