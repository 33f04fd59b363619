"""From a stack to a lock: choose the base, then run the solvers. pip's waits for conda's, which fixes Python."""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.base_image import BaseContents, find_base, inspect_base
from gpuenv.lock.conda_forge.solve import solve_conda
from gpuenv.lock.deb.solve import solve_debs
from gpuenv.lock.model import FORMAT, Base, BootstrappedBase, LocalBase, Lock, RegistryBase
from gpuenv.lock.python.solve import INSTALLER_PYTHON, PipProblem, PipTarget, pins_of, solve_pip
from gpuenv.matrix import builtin
from gpuenv.model import digest_of
from gpuenv.oci import RegistryUnreachableError
from gpuenv.progress import SILENT, Progress
from gpuenv.stack import Stack

_Files = tuple[LockedFile, ...]


def lock_stack(
    stack: Stack,
    *,
    base_image: str | None = None,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
) -> Lock:
    """`base_image` replaces the stack's own. An engine is needed only to look inside such an image."""
    sources, tools = sources or Sources(), builtin().build_tools
    may_bootstrap = bool(stack.python) and not base_image
    stack = stack.model_copy(update={"base_image": base_image or stack.base_image})
    image = _find_or_bootstrap(stack.base_image, may_bootstrap, engine, sources, progress)
    if not stack.python:
        assert image
        return Lock(format=FORMAT, stack=stack, base=image)

    inside = BaseContents(tools.debian.glibc, {})
    if image and base_image and engine:
        inside = inspect_base(image, engine, progress)
    elif base_image:
        progress.note(f"With no engine to look inside {base_image}, it is taken to have glibc {inside.glibc}.")
    # conda's libraries are found through conda's Python.
    base_python = None if stack.recipe.conda else inside.pythons.get(stack.python)
    note_ignored_settings(sources, progress)

    with progress.step("Lock every file"), ThreadPoolExecutor() as pool:
        system = pool.submit(_solve_system, image, stack.recipe.apt, engine, sources)
        specs = [f"python {stack.python}.*", *stack.recipe.conda]
        installer = pool.submit(_wheel_installer, inside.glibc, sources)
        conda = () if base_python else solve_conda(specs, inside.glibc, sources)
        python = _python_in(conda) or inside.full_versions.get(base_python or "", stack.python)
        target = PipTarget(python, inside.glibc, stack.recipe.torch_backend)
        wheels = solve_pip(_pip_problem(stack), target, sources, progress)
        needs_building = any(file.is_source_archive for file in wheels)
        builders = PipProblem(tools.build_requirements, released_before=stack.recipe.released_before)
        base, apt = system.result()
        return Lock(
            format=FORMAT,
            stack=stack,
            base=base,
            glibc=inside.glibc,
            base_python=base_python,
            apt=apt,
            conda=conda,
            pip=wheels,
            build_pip=solve_pip(builders, target, sources) if needs_building else (),
            tools=(*installer.result(), *([tools.conda_installer] if conda else [])),
            stubs=tools.stubs,
        )


def full_python_version(lock: Lock, engine: Engine | None, progress: Progress = SILENT) -> str:
    """That of the image's Python, such as 3.11.9. The lock does not hold a base's own, so the base is asked."""
    minor = lock.stack.python or ""
    if not lock.base_python or isinstance(lock.base, BootstrappedBase):
        return _python_in(lock.conda) or minor
    obstacle = "No engine answers."
    try:
        if engine:
            return inspect_base(lock.base, engine, progress).full_versions.get(lock.base_python, minor)
    except (HostError, RefusedError) as error:
        obstacle = error.message
    progress.note(f"{obstacle} So for markers, the Python of {lock.base.image} is taken to be {minor}.0.")
    return minor


def note_ignored_settings(sources: Sources, progress: Progress) -> None:
    if ignored := sources.ignored_settings:
        progress.note(
            f"These settings of this host do not apply to a lock: {', '.join(ignored)}. "
            "Put bounds in your requirements, or in a file that they name with -c."
        )


def _python_in(conda: _Files) -> str | None:
    return next((file.version for file in conda if file.name == "python"), None)


def _find_or_bootstrap(
    name: str, may_bootstrap: bool, engine: Engine | None, sources: Sources, progress: Progress
) -> RegistryBase | LocalBase | None:
    try:
        return find_base(name, engine, sources, progress)
    except RegistryUnreachableError:
        if not may_bootstrap:
            raise
    progress.note(f"No image registry answers for {name}, so the base is bootstrapped from Debian's packages.")
    return None


def _solve_system(
    image: RegistryBase | LocalBase | None, packages: tuple[str, ...], engine: Engine | None, sources: Sources
) -> tuple[Base, _Files]:
    if image and not packages:
        return image, ()
    if image:
        return image, solve_debs(image, [packages], engine, sources)[0]
    debian = builtin().build_tools.debian
    own, together = solve_debs(None, [(), packages], engine, sources)
    base = BootstrappedBase(suite=debian.suite, digest=digest_of([package.sha256 for package in own]), packages=own)
    return base, tuple(package for package in together if package not in own)


def _pip_problem(stack: Stack) -> PipProblem:
    recipe = stack.recipe
    pins = pins_of(recipe.pip)
    # `==2.13.0` would also take 2.13.0+cpu from a stray index, and a CPU build is never what is meant.
    exact = [f"{name}==={pin}" for name, pin in pins.items() if pin and "*" not in pin and not recipe.torch_backend]
    return PipProblem(
        requirements=[*recipe.pip, "pip"],
        constraints=[*recipe.constraints, *exact],
        released_before=recipe.released_before,
        undated={
            "pip",
            *builtin().build_tools.pinned_by_frameworks,
            *(name for name, pin in pins.items() if pin or builtin().build_tools.is_nvidia(name)),
        },
    )


def _wheel_installer(glibc: str, sources: Sources) -> _Files:
    """Offline, whichever uv the folders hold must do. It runs by itself, so the image's Python does not matter."""
    wanted = "uv" if sources.offline else f"uv=={version('uv')}"
    return solve_pip(PipProblem([wanted]), PipTarget(INSTALLER_PYTHON, glibc), sources)
