"""Locking a project's additions on top of a stack. The stack's files stay the same, so its layers are shared."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.deb.solve import DebSolver
from gpuenv.lock.model import ADDITIONS_IN_FORMAT_2, FORMAT, PYTHON_FIELDS, Additions, Lock
from gpuenv.lock.python.added import with_python_packages
from gpuenv.lock.python.addons import check_addons
from gpuenv.lock.python.conflicts import check_debs
from gpuenv.lock.system_packages.conda import check_conda, solve_added_conda, solve_nvcc
from gpuenv.lock.system_packages.debian import with_debian_packages
from gpuenv.lock.system_packages.in_base import InBase
from gpuenv.lock.system_packages.needs import find_needs, patterns_to_scan
from gpuenv.lock.system_packages.scan import MAX_ENTRIES, CodeScan, scan_code
from gpuenv.lock.system_packages.toolchain import with_toolchain
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress


def lock_additions(
    lock: Lock,
    additions: Additions,
    *,
    keep_pins: bool = True,
    project_folder: Path = Path(),
    code_folder: Path | None = None,
    released_before: date | None = None,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Lock:
    """Return a lock of the same stack with these additions and what they need of the system, in place of any it had.

    With `keep_pins`, the versions in `lock` are kept where they still fit. Without it, the additions get their newest
    versions, even where that replaces a dependency that the stack does not pin. The Python files in `code_folder` are
    searched for what they compile or run. With no `as_of`, packages are those from before `released_before`, or else of
    the stack's time. `matrix` is the one that the stack was resolved from, and defaults to the built-in matrices.
    """
    context = Context.of(sources, engine, progress, matrix)
    has_packages = additions.pip or additions.local or additions.apt or additions.conda
    if not lock.stack.python and (has_packages or additions.devel or additions.compiler):
        raise RefusedError(
            f"{lock.stack.package} comes in an upstream image, to which gpuenv adds no packages.",
            "Make an image that has them, and use it as the base image.",
            settings=("base_image",),
        )
    check_debs(additions.apt, context.matrix)
    check_conda(additions.conda, context)
    # Until the end, `extended.additions` stays what was locked before, for each step to compare with.
    extended = lock if keep_pins else lock.stack_alone()
    is_unchanged = keep_pins and lock.has_locked(additions, *PYTHON_FIELDS, "apt", "conda", "devel", "compiler")
    with ThreadPoolExecutor() as pool:
        conda = pool.submit(solve_added_conda, extended, additions, context)
        extended = with_python_packages(extended, additions, keep_pins, project_folder, context, released_before)
        check_addons(extended, additions, context.matrix, context.progress)
        if lock.stack.python and not (is_unchanged and extended.pip == lock.pip):
            extended = _with_system_packages(extended, additions, code_folder, context)
        extended = extended.model_copy(update={"added_conda": conda.result(), "additions": additions})
    extended = _with_conda_installer(extended, context)
    return extended.model_copy(update={"format": max(lock.format, 2) if _fits_format_2(extended) else FORMAT})


def _with_system_packages(lock: Lock, additions: Additions, code_folder: Path | None, context: Context) -> Lock:
    """Return the lock with its Debian packages, its toolchain and nvcc, whether they are asked for or needed."""
    table = context.matrix.system_needs
    scan = scan_code(code_folder, patterns_to_scan(lock, table)) if code_folder else CodeScan()
    if not scan.is_complete and additions.compiler is None:
        context.progress.note(
            f"Only the first {MAX_ENTRIES:,} files of the project were searched for code that compiles at run time. "
            "Set `compiler` to true or false."
        )
    needs, base = find_needs(lock, additions, scan, table), InBase(lock, DebSolver(lock.base, context))
    lock = with_debian_packages(with_toolchain(lock, base, context), additions, needs, base, context)
    if additions.devel:
        nvcc = lock.nvcc if lock.nvcc or lock.has_locked(additions, "devel") else solve_nvcc(lock, context)
    elif needs.nvcc and not base.has_nvcc:
        nvcc = lock.nvcc or solve_nvcc(lock, context, needs.nvcc)
    else:
        nvcc = ()
    return lock.model_copy(update={"nvcc": nvcc})


def _with_conda_installer(lock: Lock, context: Context) -> Lock:
    """Return the lock with conda's installer if, and only if, it has conda packages."""
    installer = context.matrix.build_tools.conda_installer
    if not any(file.index == "conda-forge" and file.name != installer.name for file in lock.files_above_base()):
        tools = tuple(tool for tool in lock.tools if not (tool.added and tool.name == installer.name))
    elif any(tool.name == installer.name for tool in lock.tools) or lock.conda:
        tools = lock.tools
    else:
        tools = (*lock.tools, installer.model_copy(update={"added": True}))
    return lock.model_copy(update={"tools": tools})


def _fits_format_2(lock: Lock) -> bool:
    """Tell whether formats 2 and 3, which have the same fields, hold all of a lock."""
    additions = lock.additions or Additions()
    later_settings = additions.model_dump(exclude_defaults=True).keys() - ADDITIONS_IN_FORMAT_2
    return not (later_settings or lock.prebuilt or lock.needs or lock.added_conda or lock.editable or lock.cuda_builds)
