"""The image that a command means when it is given none."""

from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.errors import GpuenvError, InputError
from gpuenv.image.build import last_built
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock import Lock, read_lock
from gpuenv.lock.lockfile import is_lock_file
from gpuenv.progress import SILENT, Progress
from gpuenv.project import Project, find_project, image_name
from gpuenv.project.locks import changes_since, differ_only_in_base

_NEXT_STEP = "Run `gpuenv build` first, or name an image with --image."


def current_image(engine: Engine, progress: Progress = SILENT) -> str:
    """The name of the image that was built from the current folder's project or lock. Its ID, if it lost the name."""
    project = find_project()
    path = (project or Project()).lock_path
    if not path.exists():
        above = None if project else next((parent for parent in Path.cwd().parents if (parent / path).is_file()), None)
        hint = f"{above} has one: run the command there, or name an image with --image." if above else _NEXT_STEP
        raise InputError(f"There is no {path} here, so there is no image to use.", hint)
    lock = read_lock(path)
    name = image_name(project, lock)
    image = engine.find_image(name)
    if image and (own_id := last_built(engine, name, path.parent)) and own_id != image.id:
        if own := engine.find_image(own_id):
            progress.note(f"{name} now names another image, so the one that was built here is used by its ID.")
            image, name = own, own.id
        else:
            progress.note(f"{name} is not the image that was built here, which is gone. `gpuenv build` makes it again.")
    if not image:
        raise InputError(f"{engine.name} does not have {name}, the image of {path}.", _NEXT_STEP)
    if (newest := last_built(engine, None, path.parent)) and newest != image.id and engine.find_image(newest):
        progress.note(f"The last build here had another name than {name}. To use that image, name it with --image.")
    if not _is_built_from(image.labels.get(LOCK_LABEL), lock, path.parent):
        progress.note(f"{name} was built from another lock than {path}. `gpuenv build` brings it up to date.")
    elif project and (changes := _changes(lock, project)):
        progress.note(
            f"The project's packages or settings differ from {path}: {changes}. `gpuenv build` brings both up to date."
        )
    return name


def _is_built_from(digest: str | None, lock: Lock, folder: Path) -> bool:
    """A copy that `cache load` wrote counts, in which the same base has another name."""
    copies = (read_lock(path) for path in folder.glob("gpuenv.offline.lock") if is_lock_file(path))
    return digest == lock.digest or any(copy.digest == digest and differ_only_in_base(lock, copy) for copy in copies)


def _changes(lock: Lock, project: Project) -> str:
    """A project that no stack fits any more must not keep its old image from running."""
    try:
        return changes_since(lock, project)
    except GpuenvError as error:
        return error.message.rstrip(".")
