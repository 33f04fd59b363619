"""Locking a project's Python packages, and what builds those that have no wheel."""

from pathlib import Path

from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.context import Context
from gpuenv.lock.fetch_files import fetch_into_cache
from gpuenv.lock.model import PYTHON_FIELDS, Additions, Lock
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.project_packages import solve_added_pip
from gpuenv.lock.python.sdist import solve_builders
from gpuenv.lock.solve import full_python_version, note_ignored_settings


def with_python_packages(lock: Lock, additions: Additions, keep_pins: bool, folder: Path, context: Context) -> Lock:
    """Return the lock with the Python packages of `additions`. `folder` is the project's."""
    if lock.has_locked(additions, *PYTHON_FIELDS):
        return lock
    stack_lock = lock.stack_alone()
    glibc = lock.glibc or context.matrix.build_tools.debian.glibc
    target = PipTarget(full_python_version(stack_lock, context), glibc, lock.stack.recipe.torch_backend)
    if keep_pins:  # Otherwise the stack has just been locked, with the same note.
        note_ignored_settings(context)
    with context.progress.step("Lock your Python packages"):
        pip = solve_added_pip(stack_lock, additions, lock if keep_pins else None, target, context)
        replaced = tuple(file for file in stack_lock.pip if file not in pip)
        lock = lock.model_copy(update={"pip": pip, "replaced": replaced})
        archives = fetch_added_archives(lock, context)
        builders = {archive.name: solve_builders(archive, lock, target, context) for archive in archives}
    return lock.model_copy(update={"builders": builders})


def fetch_added_archives(lock: Lock, context: Context) -> tuple[LockedFile, ...]:
    """Download the added source archives, so that they can be read, and return them."""
    archives = tuple(file for file in lock.pip if file.added and file.is_source_archive)
    fetch_into_cache(lock, archives, context.silent())
    return archives
