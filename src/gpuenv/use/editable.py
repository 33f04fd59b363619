"""Letting an image import its editable packages from the project's folder, so that an edit needs no rebuild."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from packaging.utils import canonicalize_name

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import GpuenvError
from gpuenv.lock import Lock, fetch
from gpuenv.lock.lockfile import lock_if_readable
from gpuenv.lock.model import EditablePackage
from gpuenv.lock.python.git import parse_commit_url
from gpuenv.lock.python.source_trees import commit_tree, package_folder
from gpuenv.matrix import Matrix
from gpuenv.parsing.package_metadata import read_metadata
from gpuenv.progress import Progress
from gpuenv.project import Project
from gpuenv.system.files import read_text
from gpuenv.system.tempfiles import temporary_folder
from gpuenv.text import some_of

PROJECT_VARIABLE = "GPUENV_PROJECT"
"""In a container, this names the project's folder. Where it is not set, the image's copy is imported."""
_COMMIT_FILE = ".gpuenv-commit"


def prepare_project(lock: Lock | None, folder: Path, progress: Progress, matrix: Matrix | None = None) -> bool:
    """Tell whether the folder is the project of an image with editable packages. `lock` is the image's.

    If it is, the files of each editable Git requirement are written there, unless they are there already.
    """
    if not (lock and lock.editable):
        return False
    if not _is_project(lock, folder):
        names = some_of([package.name for package in lock.editable])
        progress.note(f"This folder is not the image's project, so the image's own copy of {names} is imported.")
        return False
    commits = {file.name: file for file in lock.pip if file.index == "git"}
    for package in (package for package in lock.editable if not package.path and package.name in commits):
        try:
            _check_out(package, commits[package.name], lock, folder, progress, matrix)
        except (GpuenvError, OSError) as error:
            progress.note(f"{package.folder} cannot be written, so the image's copy is imported. {error}")
    return True


def _is_project(lock: Lock, folder: Path) -> bool:
    """Tell whether the folder has each local package. Where no name is stated, the folder's lock must vouch for it."""
    try:
        names = {package.name: _stated_name(folder, package.path) for package in lock.editable if package.path}
    except GpuenvError:
        return False
    if any(stated and stated != name for name, stated in names.items()):
        return False
    if names and all(names.values()):
        return True
    own = lock_if_readable(folder / Project().lock_path)
    return own is not None and not {each.name for each in own.editable}.isdisjoint(each.name for each in lock.editable)


def _stated_name(project: Path, path: str) -> str | None:
    read_file = partial(_read_inside, package_folder(project, path))
    with suppress(ValueError):  # It may be in the middle of an edit.
        return canonicalize_name(read_metadata(read_file).name or "") or None
    return None


def _read_inside(folder: Path, name: str) -> str | None:
    path = Path(os.path.realpath(folder / name))
    with suppress(GpuenvError):
        return read_text(path) if path.is_relative_to(folder.resolve()) and path.is_file() else None
    return None


def _check_out(
    package: EditablePackage, file: LockedFile, lock: Lock, project: Path, progress: Progress, matrix: Matrix | None
) -> None:
    target, commit = project / package.folder, parse_commit_url(file.url or "")[1]
    if os.path.lexists(target):
        if (_read_inside(target, _COMMIT_FILE) or commit).strip() != commit:
            progress.note(
                f"{package.folder} is from another commit than the image's {commit[:12]}, and is imported as it is. "
                "Move it away to get that commit."
            )
        return
    if target.parent.is_symlink():
        raise OSError(f"{target.parent} is a symbolic link.")
    fetch(lock, [file], progress=progress, matrix=matrix)
    target.parent.mkdir(exist_ok=True)
    with temporary_folder(target.parent) as temporary:
        for name, source in commit_tree(file).items():
            path = temporary / "files" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o777 if source.executable else 0o666)
            path.write_bytes(source.read())
        (temporary / "files" / _COMMIT_FILE).write_text(f"{commit}\n", encoding="utf-8")
        (temporary / "files").rename(target)
    progress.note(f"Wrote {package.name} at {commit[:12]} to {package.folder}. It is imported from there.")
