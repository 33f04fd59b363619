"""Locking a stack: choose the base image, then run the Debian, conda and Python solvers."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.metadata import version

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.base_image import BaseContents, find_base, inspect_base
from gpuenv.lock.conda_forge.solve import solve_conda
from gpuenv.lock.context import Context
from gpuenv.lock.deb.solve import DebSolver
from gpuenv.lock.model import FORMAT, BootstrappedBase, LocalBase, Lock, RegistryBase
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import INSTALLER_PYTHON, pins_of, solve_pip
from gpuenv.matrix import Matrix
from gpuenv.matrix.build_tools import BuildTools
from gpuenv.oci import RegistryUnreachableError
from gpuenv.progress import SILENT, Progress
from gpuenv.stack import Recipe, Stack

_Files = tuple[LockedFile, ...]


def lock_stack(
    stack: Stack,
    *,
    base_image: str | None = None,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Lock:
    """Pin the stack's base image by digest and each of its packages by hash, and return the lock.

    `base_image` replaces the stack's default base. An engine is needed only to inspect such an image. `matrix` is the
    one that the stack was resolved from, and defaults to the built-in matrices.
    """
    context = Context.of(sources, engine, progress, matrix)
    sources, tools = context.sources, context.matrix.build_tools
    may_bootstrap = bool(stack.python) and not base_image
    stack = stack.model_copy(update={"base_image": base_image or stack.base_image})
    find_image = cache(partial(_find_or_bootstrap, stack.base_image, may_bootstrap, context))
    # The solvers know the default base's glibc, so they need not wait for its registry.
    image = None if may_bootstrap and not sources.offline else find_image()
    if not stack.python:
        assert image
        return Lock(format=FORMAT, stack=stack, base=image)

    contents = BaseContents(tools.debian.glibc, {})
    if image and base_image and engine:
        contents = inspect_base(image, engine, progress)
    elif base_image:
        progress.note(f"With no engine to inspect {base_image}, it is assumed to have glibc {contents.glibc}.")
    # conda's libraries are found through conda's Python.
    base_python = None if stack.recipe.conda else contents.pythons.get(stack.python)
    note_ignored_settings(context)

    with progress.step("Lock every file"), ThreadPoolExecutor() as pool:
        system = pool.submit(lambda: DebSolver(find_image(), context).solve_stack(stack.recipe.apt))
        specs = [f"python {stack.python}.*", *stack.recipe.conda]
        installer = pool.submit(_wheel_installer, contents.glibc, sources)
        # The Python solver waits for conda's, which decides Python's patch release.
        conda = () if base_python else solve_conda(specs, contents.glibc, sources)
        python = _python_in(conda) or contents.full_versions.get(base_python or "", stack.python)
        target = PipTarget(python, contents.glibc, stack.recipe.torch_backend)
        wheels = solve_pip(_pip_problem(stack.recipe, tools), target, sources, progress)
        needs_building = any(file.is_source_archive for file in wheels)
        builders = PipProblem(tools.build_requirements, released_before=stack.recipe.released_before)
        base, apt = system.result()
        return Lock(
            format=FORMAT,
            stack=stack,
            base=base,
            glibc=contents.glibc,
            base_python=base_python,
            apt=apt,
            conda=conda,
            pip=wheels,
            build_pip=solve_pip(builders, target, sources) if needs_building else (),
            tools=(*installer.result(), *([tools.conda_installer] if conda else [])),
            stubs=tools.stubs,
        )


def full_python_version(lock: Lock, context: Context) -> str:
    """Return the version of the image's Python, such as 3.11.9.

    The lock does not record the patch release of a base image's Python, so that image is inspected.
    """
    minor = lock.stack.python or ""
    if not lock.base_python or isinstance(lock.base, BootstrappedBase):
        return _python_in(lock.conda) or minor
    reason = "No engine answers."
    try:
        if context.engine:
            return inspect_base(lock.base, context.engine, context.progress).full_versions.get(lock.base_python, minor)
    except (HostError, RefusedError) as error:
        reason = error.message
    context.progress.note(f"{reason} So for markers, the Python of {lock.base.image} is assumed to be {minor}.0.")
    return minor


def note_ignored_settings(context: Context) -> None:
    """Tell the user which of this host's pip and uv settings have no effect on a lock."""
    if ignored := context.sources.ignored_settings:
        context.progress.note(
            f"These settings of this host do not apply to a lock: {', '.join(ignored)}. "
            "Put version bounds in your requirements, or in a constraints file that they name with -c."
        )


def _python_in(conda: _Files) -> str | None:
    return next((file.version for file in conda if file.name == "python"), None)


def _find_or_bootstrap(name: str, may_bootstrap: bool, context: Context) -> RegistryBase | LocalBase | None:
    """Find the base image, or return None if it must be bootstrapped."""
    try:
        return find_base(name, context)
    except RegistryUnreachableError:
        if not may_bootstrap:
            raise
    context.progress.note(f"No image registry answers for {name}, so the base is bootstrapped from Debian's packages.")
    return None


def _pip_problem(recipe: Recipe, tools: BuildTools) -> PipProblem:
    pins = pins_of(recipe.pip)
    # `==2.13.0` would also match 2.13.0+cpu from an extra index, and a CPU build is never what is meant.
    exact = [f"{name}==={pin}" for name, pin in pins.items() if pin and "*" not in pin and not recipe.torch_backend]
    return PipProblem(
        requirements=[*recipe.pip, "pip"],
        constraints=[*recipe.constraints, *exact],
        released_before=recipe.released_before,
        undated={
            "pip",
            *tools.pinned_by_frameworks,
            *(name for name, pin in pins.items() if pin or tools.is_nvidia(name)),
        },
    )


def _wheel_installer(glibc: str, sources: Sources) -> _Files:
    """Lock uv at gpuenv's own version or, offline, at whichever version the find-links folders hold.

    uv is a standalone program, so the image's Python does not matter.
    """
    requirement = "uv" if sources.offline else f"uv=={version('uv')}"
    return solve_pip(PipProblem([requirement]), PipTarget(INSTALLER_PYTHON, glibc), sources)
