"""Locking a project's additions on top of a stack. The stack's files stay the same, so its layers are shared."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import RefusedError
from gpuenv.lock.conda_forge.solve import solve_conda
from gpuenv.lock.context import Context
from gpuenv.lock.deb.solve import solve_debs
from gpuenv.lock.model import PYTHON_FIELDS, Additions, BootstrappedBase, Lock
from gpuenv.lock.python.added import fetch_added_archives, with_python_packages
from gpuenv.lock.python.conflicts import check_debs
from gpuenv.lock.python.sdist import read_build_requirements
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import number
from gpuenv.progress import SILENT, Progress

_Files = tuple[LockedFile, ...]


def lock_additions(
    lock: Lock,
    additions: Additions,
    *,
    keep_pins: bool = True,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Lock:
    """Return a lock of the same stack with these additions, in place of any that it had.

    With `keep_pins`, the versions in `lock` are kept where they still fit. Without it, the additions get their newest
    versions, even where that replaces a dependency that the stack does not pin. `matrix` is the one that the stack was
    resolved from, and defaults to the built-in matrices.
    """
    context = Context.of(sources, engine, progress, matrix)
    if not lock.stack.python and (additions.pip or additions.apt or additions.devel):
        raise RefusedError(
            f"{lock.stack.package} comes in an upstream image, to which gpuenv adds no packages.",
            "Make an image that has them, and use it as the base image.",
            settings=("base_image",),
        )
    check_debs(additions.apt, context.matrix)
    # Until the last line, `extended.additions` stays what was locked before, for each step to compare with.
    extended = lock if keep_pins else lock.stack_alone()
    extended = with_python_packages(extended, additions, keep_pins, project_folder, context)
    extended = _with_debian_packages(extended, additions, context)
    extended = _with_nvcc(extended, additions, context)
    return extended.model_copy(update={"format": max(lock.format, 2), "additions": additions})


def _with_debian_packages(lock: Lock, additions: Additions, context: Context) -> Lock:
    if lock.has_locked(additions, *PYTHON_FIELDS, "apt", "devel"):
        return lock
    stack_lock, tools = lock.stack_alone(), context.matrix.build_tools
    needs_compiler = not additions.devel and any(
        read_build_requirements(archive, tools.backend_requirements).compiler
        for archive in fetch_added_archives(lock, context)
    )
    if lock.has_locked(additions, "apt", "devel") and (lock.build_apt or not needs_compiler):
        return lock.model_copy(update={"build_apt": lock.build_apt if needs_compiler else ()})
    compilers = [*tools.compilers, *_python_headers(lock)]
    for_image = [*additions.apt, *(compilers if additions.devel else ())]
    added, build_apt = _solve_added_debs(stack_lock, for_image, compilers if needs_compiler else (), context)
    check_debs((package.name for package in added), context.matrix)
    return lock.model_copy(update={"apt": (*stack_lock.apt, *_marked_as_added(added)), "build_apt": build_apt})


def _with_nvcc(lock: Lock, additions: Additions, context: Context) -> Lock:
    if lock.has_locked(additions, "devel"):
        return lock
    nvcc = _solve_nvcc(lock, context) if additions.devel else ()
    tools = lock.stack_alone().tools
    if nvcc and not lock.conda:
        tools += _marked_as_added([context.matrix.build_tools.conda_installer])
    return lock.model_copy(update={"nvcc": nvcc, "tools": tools})


def _python_headers(lock: Lock) -> list[str]:
    """Name the package with the headers of Debian's Python. Every other Python comes with its headers."""
    return [f"libpython{lock.stack.python}-dev"] if (lock.base_python or "").startswith("/usr/bin/") else []


def _solve_added_debs(
    stack_lock: Lock, for_image: Sequence[str], for_building: Sequence[str], context: Context
) -> tuple[_Files, _Files]:
    """Return the packages to add to the image, and those that only the build stages need."""
    if not for_image and not for_building:
        return (), ()
    base = stack_lock.base
    image, in_base = (None, base.packages) if isinstance(base, BootstrappedBase) else (base, ())
    names = [*stack_lock.stack.recipe.apt, *for_image]
    with context.progress.step("Lock your Debian packages"):
        in_image, in_builder = solve_debs(image, [names, [*names, *for_building]], context)
    installed = (*in_base, *stack_lock.apt)
    added = _without(in_image, installed) if for_image else ()
    return added, _without(in_builder, (*installed, *added)) if for_building else ()


def _solve_nvcc(lock: Lock, context: Context) -> _Files:
    tools, cuda = context.matrix.build_tools, ".".join(lock.stack.cuda.split(".")[:2])
    if number(cuda) < number(tools.nvcc.since):
        context.progress.note(
            f"conda-forge has no nvcc for CUDA {cuda}, so --devel adds only the C and C++ compilers. "
            "For nvcc, name one of NVIDIA's devel images with --base-image."
        )
        return ()
    specs = [f"{tools.nvcc.package} {cuda}.*", f"cuda-version {cuda}.*"]
    with context.progress.step(f"Lock nvcc {cuda}"):
        return solve_conda(specs, lock.glibc or tools.debian.glibc, context.sources)


def _marked_as_added(files: Iterable[LockedFile]) -> _Files:
    return tuple(file.model_copy(update={"added": True}) for file in files)


def _without(files: _Files, installed: _Files) -> _Files:
    hashes = {file.sha256 for file in installed}
    return tuple(file for file in files if file.sha256 not in hashes)
