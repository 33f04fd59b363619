"""The image that a command uses when it is given none."""

from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.errors import GpuenvError, InputError
from gpuenv.image.build import last_built
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock import Lock, read_lock
from gpuenv.lock.compare import equal_except
from gpuenv.lock.lockfile import lock_if_readable
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.project import Project, find_project, image_name
from gpuenv.project.project import project_files
from gpuenv.project.staleness import OFFLINE_LOCK_NAME, changes_since

_NEXT_STEP = "Run `gpuenv build` first, or name an image."


def current_image(engine: Engine, progress: Progress = SILENT, *, matrix: Matrix | None = None) -> str:
    """Return the name of the image that was built from this folder's project or lock, or its ID if it lost the name."""
    return image_in(Path(), engine, progress, matrix)


def project_folder() -> Path:
    """Return the current folder or, if that has no project or lock, the nearest folder above it with a lock."""
    here, lock = Path(), Project().lock_path
    if project_files(here) or lock.exists():
        return here
    return next((parent for parent in Path.cwd().parents if (parent / lock).is_file()), here)


def image_in(folder: Path, engine: Engine, progress: Progress, matrix: Matrix | None) -> str:
    """Return what `current_image` would in this folder."""
    project = find_project(folder, matrix=matrix)
    path = folder / Project().lock_path
    if not path.exists():
        above = project_folder()
        hint = f"{above} has one: run the command there, or name an image." if above != folder else _NEXT_STEP
        raise InputError(f"There is no {path} here, so there is no image to use.", hint, settings=("image",))
    lock = read_lock(path)
    name = image_name(project, lock, matrix=matrix)
    image = engine.find_image(name)
    if image and (built_id := last_built(engine, name, path.parent)) and built_id != image.id:
        if built := engine.find_image(built_id):
            progress.note(f"{name} now names another image, so the one that was built here is used by its ID.")
            image, name = built, built.id
        else:
            progress.note(f"{name} is not the image that was built here, which is gone. `gpuenv build` makes it again.")
    if not image:
        raise InputError(f"{engine.name} does not have {name}, the image of {path}.", _NEXT_STEP, settings=("image",))
    if (newest := last_built(engine, None, path.parent)) and newest != image.id and engine.find_image(newest):
        progress.note(f"The last build here had another name than {name}. To use that image, name it with --image.")
    if not _is_built_from(image.labels.get(LOCK_LABEL), lock, path.parent):
        progress.note(f"{name} was built from another lock than {path}. `gpuenv build` brings it up to date.")
    elif project and (changes := _changes(lock, project, matrix=matrix)):
        progress.note(
            f"The project's packages or settings differ from {path}: {changes}. `gpuenv build` brings both up to date."
        )
    return name


def _is_built_from(digest: str | None, lock: Lock, folder: Path) -> bool:
    """Tell whether the digest is the lock's, or that of the copy with a renamed base that `cache load` wrote."""
    if digest == lock.digest:
        return True
    copy = lock_if_readable(folder / OFFLINE_LOCK_NAME)
    return copy is not None and copy.digest == digest and equal_except(lock, copy, "base")


def _changes(lock: Lock, project: Project, matrix: Matrix | None) -> str:
    """Describe how the project differs from the lock. It never raises: an image must run even if no stack fits now."""
    try:
        return changes_since(lock, project, matrix=matrix)
    except GpuenvError as error:
        return error.message.rstrip(".")
