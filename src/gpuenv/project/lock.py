"""From a project to its lock, and to a folder that builds without gpuenv."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gpuenv import pipeline
from gpuenv.engine import Engine, NoEngineError
from gpuenv.engine.discovery import engine_or_none
from gpuenv.errors import GpuenvError, InputError
from gpuenv.image import render
from gpuenv.image.build_folder import require_free_folder
from gpuenv.lock import Lock, Sources, read_lock
from gpuenv.lock.changed_inputs import note_changed_inputs
from gpuenv.lock.staleness import why_stale
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.project.inputs import Inputs, read_inputs
from gpuenv.project.options import ProjectOptions, load_project
from gpuenv.project.project import Project
from gpuenv.resolver import expand_auto
from gpuenv.stack import Stack

DEFAULT_BUILD_FOLDER = Path("gpuenv-build")


@dataclass(frozen=True)
class LockedProject:
    """A project's lock, with all else that building it needs."""

    lock: Lock
    """The lock."""
    path: Path
    """The lock's file."""
    folder: Path
    """The folder that the project's own `files` are in."""
    sources: Sources
    """Where its files come from."""


def lock_project(
    options: ProjectOptions | None = None,
    *,
    output: Path | None = None,
    on_stack: Callable[[Stack], None] | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> LockedProject:
    """Resolve a project's dependencies and write its lock to `output`, by default its gpuenv.lock.

    `on_stack` is called with the chosen stack before the slow part starts.
    """
    options = options or ProjectOptions()
    project = load_project(options, progress=progress, matrix=matrix)
    with open_lock(project, options, output=output, on_stack=on_stack, progress=progress, matrix=matrix) as (locked, _):
        note_changed_inputs(locked.lock, locked.sources, progress)
    return locked


def render_project(
    options: ProjectOptions | None = None,
    *,
    output: Path = DEFAULT_BUILD_FOLDER,
    on_stack: Callable[[Stack], None] | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> LockedProject:
    """Lock a project as `lock_project` does, and write its Dockerfile and all that it installs into `output`."""
    options = options or ProjectOptions()
    project = load_project(options, progress=progress, matrix=matrix)
    require_free_folder(output)
    with open_lock(project, options, on_stack=on_stack, progress=progress, matrix=matrix) as (locked, connection):
        write_build_folder(locked, output, engine_or_none(connection), progress, matrix)
    return locked


def write_build_folder(
    locked: LockedProject, folder: Path, engine: Engine | None, progress: Progress, matrix: Matrix | None = None
) -> None:
    """Write a locked project's Dockerfile, and all that it installs, into a folder."""
    note_changed_inputs(locked.lock, locked.sources, progress, engine)
    render(
        locked.lock,
        folder,
        project_folder=locked.folder,
        sources=locked.sources,
        engine=engine,
        progress=progress,
        matrix=matrix,
    )


@contextmanager
def open_lock(
    project: Project,
    options: ProjectOptions,
    *,
    output: Path | None = None,
    on_stack: Callable[[Stack], None] | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Iterator[tuple[LockedProject, Engine | NoEngineError]]:
    """Read or make the project's lock. Yields it with the engine, or with the reason why there is none."""
    lock_file, upgrade, base_image = options.lock_file, options.upgrade, project.settings.base_image
    if upgrade and (lock_file or options.locked):
        raise InputError(
            "The lock cannot be both upgraded and kept as it is.",
            "Ask for one of the two.",
            settings=("upgrade", "lock_file" if lock_file else "locked"),
        )
    path = lock_file or output or project.lock_path
    if options.upgrade_apt and (lock_file or options.locked):
        raise InputError(
            "Debian's packages cannot be both upgraded and kept as they are.",
            "Ask for one of the two.",
            settings=("upgrade_apt", "lock_file" if lock_file else "locked"),
        )
    inputs = read_inputs(project, Sources(options.offline, options.find_links), progress, matrix=matrix)
    lock = None
    if lock_file:
        lock = _read_named_lock(lock_file, project, inputs, options.locked, progress, matrix)
    elif options.locked:
        request = expand_auto(inputs.request, matrix)
        lock = pipeline.current_lock(request, path, additions=inputs.additions, base_image=base_image, matrix=matrix)
    if lock and on_stack:
        on_stack(lock.stack)
    with pipeline.engine_if_any() as connection:
        lock = lock or pipeline.keep_lock(
            inputs.request,
            path,
            additions=inputs.additions,
            base_image=base_image,
            upgrade=upgrade,
            upgrade_apt=options.upgrade_apt,
            project_folder=project.folder,
            code_folder=project.folder if project.path or (inputs.additions and inputs.additions.local) else None,
            on_stack=on_stack,
            sources=inputs.sources,
            engine=engine_or_none(connection),
            progress=progress,
            matrix=matrix,
        )
        yield LockedProject(lock, path, lock_file.parent if lock_file else project.folder, inputs.sources), connection


def _read_named_lock(
    path: Path, project: Project, inputs: Inputs, must_be_current: bool, progress: Progress, matrix: Matrix | None
) -> Lock:
    """Read a lock that is used as it is, and report how it differs from its project."""
    lock = read_lock(path)
    try:
        changes = project.path and why_stale(
            lock, inputs.request, inputs.additions, project.settings.base_image, matrix=matrix
        )
    except GpuenvError as error:
        if must_be_current:
            raise
        progress.note(f"{path} is used as it is, and cannot be compared with {project.path}: {error.message}")
        return lock
    if changes and must_be_current:
        raise pipeline.StaleLockError(path, changes)
    if changes:
        progress.note(f"{path} is used as it is, though {project.path} differs from it: {changes}.")
    return lock
