"""Renewing a lock's Debian pins, since Debian's mirrors drop superseded files."""

from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.lock.context import Context
from gpuenv.lock.deb.solve import DebSolver
from gpuenv.lock.model import Additions, Lock
from gpuenv.lock.system_packages.debian import (
    DebRequest,
    asked_for,
    compiler_packages,
    solve_request,
    toolchain_packages,
)
from gpuenv.lock.system_packages.needs import build_needs
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.text import some_of


def upgrade_apt(
    lock: Lock,
    *,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Lock:
    """Return the lock with today's Debian files for the same packages, a bootstrapped base's too.

    A base image, every other pin and the lock's format stay as they are, and no new need is added.
    """
    context = Context.of(sources, engine, progress, matrix)
    if not (before := {file for file in lock.files() if file.index == "apt"}):
        progress.note("The lock has no Debian packages to upgrade.")
        return lock
    builders = [
        *compiler_packages(lock, context),
        *toolchain_packages(lock),
        *build_needs(lock, context.matrix.system_needs),
    ]
    request = DebRequest(
        asked_for(lock, lock.additions or Additions(), context),
        [file.name for file in lock.build_apt if file.name in builders],
        {need.package: need.reason for need in lock.needs},
    )
    apt = DebSolver(lock.base, context, max_age_seconds=0)
    with progress.step("Lock the Debian packages again"):
        base, of_the_stack = apt.solve_stack(lock.stack.recipe.apt)
        lock = solve_request(lock.model_copy(update={"base": base, "apt": of_the_stack}), request, apt)
    new = [f"{file.name} {file.version}" for file in lock.files() if file.index == "apt" and file not in before]
    progress.note(f"Upgraded from Debian: {some_of(new)}." if new else "Debian has no newer files for this lock.")
    return lock
