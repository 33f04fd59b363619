"""Which lock files belong to a project, and whether they are up to date."""

from pathlib import Path

from gpuenv.lock import Lock, read_lock
from gpuenv.lock.compare import equal_except
from gpuenv.lock.lockfile import lock_if_readable
from gpuenv.lock.staleness import why_stale
from gpuenv.matrix import Matrix
from gpuenv.project.inputs import read_inputs
from gpuenv.project.project import Project

OFFLINE_LOCK_NAME = "gpuenv.offline.lock"
"""Where `cache load` writes an archive's lock if gpuenv.lock is taken."""


def is_lock_of(project: Project, path: Path, matrix: Matrix | None = None) -> bool:
    """Tell whether a lock file belongs to the project.

    Its gpuenv.lock does, as does a copy with another base, which `cache load` writes, and any lock of exactly what
    the project asks for.
    """
    if path.resolve() == project.lock_path.resolve():
        return True
    lock, project_lock = read_lock(path), lock_if_readable(project.lock_path)
    if project_lock and equal_except(project_lock, lock, "base"):
        return True
    return lock.additions is not None and not changes_since(lock, project, matrix)


def changes_since(lock: Lock, project: Project, matrix: Matrix | None = None) -> str:
    """Describe how the project differs from the lock. Empty if it does not."""
    inputs = read_inputs(project, matrix=matrix)
    return why_stale(lock, inputs.request, inputs.additions, project.settings.base_image, matrix=matrix)
