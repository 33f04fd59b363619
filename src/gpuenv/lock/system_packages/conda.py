"""Locking a project's conda packages and nvcc. Each of the two gets a prefix of its own."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.conda_forge.solve import NoCondaSolutionError, solve_conda
from gpuenv.lock.context import Context
from gpuenv.lock.model import Additions, Lock
from gpuenv.matrix.system_needs import RefusedConda
from gpuenv.matrix.versions import minor_of, number

_Files = tuple[LockedFile, ...]


def conda_name(spec: str) -> str:
    """Return the package's name in a spec such as `ffmpeg>=4`."""
    return re.split(r"[ =<>!~]", spec, maxsplit=1)[0]


def check_conda(specs: Iterable[str], context: Context) -> None:
    """Refuse the conda packages that are the stack's or the host's to bring."""
    for name in map(conda_name, specs):
        if rule := _refusal(name, context):
            raise RefusedError(f"The conda package {name} {rule.why}.", rule.instead, settings=("conda",))


def solve_added_conda(lock: Lock, additions: Additions, context: Context) -> _Files:
    """Return the files of `additions.conda`. They stay as in `lock` if it was made for the same specs and date."""
    if not additions.conda:
        return ()
    locked = lock.additions or Additions()
    if set(locked.conda) == set(additions.conda) and locked.as_of == additions.as_of:
        return lock.added_conda
    names = ", ".join(additions.conda)
    if context.sources.offline:
        raise RefusedError(
            f"This image needs {names} from conda-forge, which cannot be solved offline.",
            "Lock on a connected machine, then build with `gpuenv build --lock FILE`.",
        )
    try:
        with context.progress.step("Lock your conda packages"):
            files = _solve_as_of(additions, _glibc(lock, context), context)
    except NoCondaSolutionError as error:
        hint = "Check the names and versions against conda-forge's, or take the package from Debian."
        raise RefusedError(error.message, hint, settings=("conda", "apt")) from error
    for file in files:
        if (rule := _refusal(file.name, context)) and rule.indirect_too:
            raise RefusedError(
                f"{names} from conda-forge would bring {file.name}, which {rule.why}.",
                "Take the package that needs it from PyPI or Debian.",
                settings=("conda",),
            )
    if any(file.name == "python" for file in files):
        context.progress.note(
            "Your conda packages bring a Python of their own. The image's Python cannot import from it, "
            "so name Python packages under pip."
        )
    return files


def solve_nvcc(lock: Lock, context: Context, need: str | None = None) -> _Files:
    """Return the files of nvcc for the stack's CUDA, if conda-forge has it. `need` is why, unless the user asked."""
    nvcc, cuda = context.matrix.build_tools.nvcc, minor_of(lock.stack.cuda)
    subject = f"{need}, which needs nvcc, but " if need else ""
    instead = "For nvcc, name one of NVIDIA's devel images with --base-image."
    if number(cuda) < number(nvcc.since):
        only = "" if need else ", so --devel adds only the C and C++ compilers"
        context.progress.note(f"{subject}conda-forge has no nvcc for CUDA {cuda}{only}. {instead}")
        return ()
    if need and context.sources.offline:
        context.progress.note(f"{subject}that cannot be added offline. {instead}")
        return ()
    with context.progress.step(f"Lock nvcc {cuda}"):
        files = nvcc_files(cuda, lock, context)
    if need:
        context.progress.note(f"Added nvcc {cuda}, since {need}. `compiler: false` keeps it out.")
    return files


def nvcc_files(cuda: str, lock: Lock, context: Context, more: Iterable[str] = ()) -> _Files:
    """Return conda-forge's files of nvcc for a minor CUDA version, with those of `more` packages of that CUDA."""
    specs = [f"{context.matrix.build_tools.nvcc.package} {cuda}.*", f"cuda-version {cuda}.*", *more]
    return solve_conda(specs, _glibc(lock, context), context.sources)


def _solve_as_of(additions: Additions, glibc: str, context: Context) -> _Files:
    try:
        return solve_conda(additions.conda, glibc, context.sources, additions.as_of)
    except NoCondaSolutionError:
        if not additions.as_of:
            raise
    files = solve_conda(additions.conda, glibc, context.sources)
    names = ", ".join(additions.conda)
    context.progress.note(f"conda-forge cannot supply {names} as of {additions.as_of}, so the newest builds are taken.")
    return files


def _refusal(name: str, context: Context) -> RefusedConda | None:
    rules = context.matrix.system_needs.refused_conda
    return next((rule for rule in rules if any(fnmatchcase(name, pattern) for pattern in rule.packages)), None)


def _glibc(lock: Lock, context: Context) -> str:
    return lock.glibc or context.matrix.build_tools.debian.glibc
