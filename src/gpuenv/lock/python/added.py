"""Locking a project's Python packages, and what builds those that have no wheel."""

from datetime import date
from pathlib import Path

from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.context import Context
from gpuenv.lock.fetch_files import fetch_into_cache
from gpuenv.lock.model import PYTHON_FIELDS, Additions, Lock
from gpuenv.lock.python.backend_metadata import BackendReader
from gpuenv.lock.python.cuda_builds import plan_cuda_build
from gpuenv.lock.python.local_archives import local_archives
from gpuenv.lock.python.prebuilt import find_prebuilt, serves_the_gpus
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.project_packages import solve_added_pip
from gpuenv.lock.python.sdist import solve_builders
from gpuenv.lock.python.source_packages import read_source_packages
from gpuenv.lock.solve import full_python_version, note_ignored_settings


def with_python_packages(
    lock: Lock,
    additions: Additions,
    keep_pins: bool,
    folder: Path,
    context: Context,
    released_before: date | None = None,
) -> Lock:
    """Return the lock with the Python packages of `additions`. `folder` is the project's."""
    # The stack may have gained a GPU since its makers' wheels were chosen.
    have_its_code = all(serves_the_gpus(archive.name, lock.stack, context.matrix) for archive in lock.prebuilt)
    if lock.has_locked(additions, *PYTHON_FIELDS) and have_its_code:
        return lock
    stack_lock = lock.stack_alone()
    glibc = lock.glibc or context.matrix.build_tools.debian.glibc
    target = PipTarget(full_python_version(stack_lock, context), glibc, lock.stack.recipe.torch_backend)
    if keep_pins:  # Otherwise the stack has just been locked, with the same note.
        note_ignored_settings(context)
    with context.progress.step("Lock your Python packages"):
        earlier = lock if keep_pins else None
        backend = BackendReader(additions, earlier, context, lambda framework: stack_lock.stack)
        packages = read_source_packages(folder, backend)
        pip = solve_added_pip(
            stack_lock, additions, earlier and earlier.as_solved(), target, context, packages, released_before, backend
        )
        commits = {file.sha256 for file in pip}
        in_image = (package for package in packages if not package.file or package.file.sha256 in commits)
        editable = tuple(package.editable for package in in_image if package.editable)
        replaced = tuple(file for file in stack_lock.pip if file not in pip)
        lock = lock.model_copy(update={"pip": pip, "replaced": replaced, "editable": editable})
        lock = _with_prebuilt_wheels(lock, additions, earlier, target, context)
        archives = (*fetch_added_archives(lock, context), *local_archives(lock, folder))
        dated = lock.model_copy(update={"additions": additions})
        plans = {archive.name: plan_cuda_build(archive, dated, context.matrix) for archive in archives}
        cuda_builds = {name: plan for name, plan in plans.items() if plan}
        dated = dated.model_copy(update={"cuda_builds": cuda_builds})
        builders = {archive.name: solve_builders(archive, dated, target, context) for archive in archives}
    return lock.model_copy(update={"builders": builders, "cuda_builds": cuda_builds})


def _with_prebuilt_wheels(
    lock: Lock, additions: Additions, earlier: Lock | None, target: PipTarget, context: Context
) -> Lock:
    """Put the makers' own wheels in place of source archives. What `earlier` took for an archive stays."""
    is_comparable = earlier and earlier.has_locked(additions, "build_env")
    before = dict(zip(earlier.as_solved().pip, earlier.pip, strict=True)) if earlier and is_comparable else {}
    asked = lock.model_copy(update={"additions": additions})
    taken = {
        archive: before.get(archive) or find_prebuilt(archive, asked, target, context) or archive
        for archive in fetch_added_archives(lock, context)
        if serves_the_gpus(archive.name, lock.stack, context.matrix)
    }
    prebuilt = tuple(archive for archive, file in taken.items() if file != archive)
    return lock.model_copy(update={"pip": tuple(taken.get(file, file) for file in lock.pip), "prebuilt": prebuilt})


def fetch_added_archives(lock: Lock, context: Context) -> tuple[LockedFile, ...]:
    """Download the added source archives, so that they can be read, and return them."""
    archives = tuple(file for file in lock.pip if file.added and file.is_source_archive)
    fetch_into_cache(lock, archives, context.silent())
    return archives
