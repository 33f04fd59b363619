"""Finding the project that a call to lock, render or build is about."""

from dataclasses import dataclass, field
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.project.project import Project, find_project
from gpuenv.project.settings import Settings
from gpuenv.project.staleness import is_lock_of


@dataclass(frozen=True)
class ProjectOptions:
    """Which project to use, and how to get its lock. The defaults mean the current folder's project."""

    settings: Settings = field(default_factory=Settings)
    """Settings on top of the project file's. They are enough without a file."""
    path: Path | None = None
    """A gpuenv.yaml, or its folder."""
    lock_file: Path | None = None
    """A lock to use as it is, without resolving anything."""
    locked: bool = False
    """Fail if the lock is missing or out of date, and never change it."""
    upgrade: bool = False
    """Ignore the locked versions, and lock again."""
    offline: bool = False
    """Use only the cache, `find_links` and the engine's own images."""
    find_links: tuple[Path, ...] = ()
    """Folders of package files."""
    upgrade_apt: bool = False
    """Lock the Debian packages again, and keep every other pin."""


def load_project(options: ProjectOptions, *, progress: Progress = SILENT, matrix: Matrix | None = None) -> Project:
    """Read the project file, if there is one, and put the options' settings on top.

    With `lock_file`, return the project beside that lock if the lock belongs to it, and else an empty project. `locked`
    asks whether the lock matches that project, so the project then applies to any lock.
    """
    if not (lock_file := options.lock_file):
        project = find_project(options.path, matrix=matrix)
        if options.path and not project:
            raise InputError(f"{options.path} has no gpuenv.yaml.", "Run `gpuenv init` there.")
        return (project or Project()).overridden(options.settings)
    if options.path or options.settings.model_dump(exclude_defaults=True):
        raise InputError(
            "A named lock decides all that is in the image, so no other setting may.",
            "Leave out the other settings, or the lock.",
            settings=("lock_file",),
        )
    project = find_project(lock_file.parent, matrix=matrix) if lock_file.is_file() else None
    if project and not options.locked and not is_lock_of(project, lock_file, matrix):
        progress.note(
            f"{lock_file} is not a lock of {project.path}, so that file's `scripts` and `image` are not used."
        )
        return Project()
    return project or Project()
