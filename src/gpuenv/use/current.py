"""The image that a command means when it is given none."""

from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.errors import InputError
from gpuenv.layout import LOCK_LABEL
from gpuenv.lock import Additions, read_lock
from gpuenv.progress import SILENT, Progress
from gpuenv.project import Project, find_project, image_name, read_inputs

_NEXT_STEP = "Run `gpuenv build` first, or name an image with --image."


def current_image(engine: Engine, progress: Progress = SILENT) -> str:
    """The name of the image that was built from the current folder's project or lock."""
    project = find_project()
    path = (project or Project()).lock_path
    if not path.exists():
        above = None if project else next((each for each in Path.cwd().parents if (each / path).is_file()), None)
        hint = f"{above} has one: run the command there, or name an image with --image." if above else _NEXT_STEP
        raise InputError(f"There is no {path} here, so there is no image to use.", hint)
    lock = read_lock(path)
    name = image_name(project, lock)
    image = engine.find_image(name)
    if not image:
        raise InputError(f"{engine.name} does not have {name}, the image of {path}.", _NEXT_STEP)
    if image.labels.get(LOCK_LABEL) != lock.digest:
        progress.note(f"{name} was built from another lock than {path}. `gpuenv build` brings it up to date.")
    elif project and (read_inputs(project).additions or Additions()) != (lock.additions or Additions()):
        progress.note(f"The project's packages or settings differ from {path}. `gpuenv build` brings both up to date.")
    return name
