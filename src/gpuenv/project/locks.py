"""Which locks are a project's, and whether they are up to date."""

from pathlib import Path

from gpuenv.lock import Lock, read_lock
from gpuenv.lock.lockfile import is_lock_file
from gpuenv.lock.staleness import why_stale
from gpuenv.project.inputs import read_inputs
from gpuenv.project.project import Project


def is_lock_of(project: Project, path: Path) -> bool:
    """Its gpuenv.lock; a copy of that with another base, as `cache load` writes; or any lock of just what it asks."""
    if path.resolve() == project.lock_path.resolve():
        return True
    lock = read_lock(path)
    if is_lock_file(project.lock_path) and differ_only_in_base(read_lock(project.lock_path), lock):
        return True
    return lock.additions is not None and not changes_since(lock, project)


def differ_only_in_base(lock: Lock, other: Lock) -> bool:
    return lock.model_copy(update={"base": other.base}) == other


def changes_since(lock: Lock, project: Project) -> str:
    """How the project now differs from the lock. Empty if it does not."""
    inputs = read_inputs(project)
    return why_stale(lock, inputs.request, inputs.additions, project.settings.base_image)
