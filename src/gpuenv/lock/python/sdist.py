"""Finding and locking what builds a source archive into a wheel."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from types import MappingProxyType

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.model import Lock
from gpuenv.lock.python.archive_metadata import read_archive_files
from gpuenv.lock.python.cuda_builds import cuda_builders
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import solve_pip, was_released
from gpuenv.lock.python.uv_output import NoSolutionError
from gpuenv.matrix.build_tools import SetupNeeds
from gpuenv.parsing.documents import parse_toml
from gpuenv.parsing.evaluation.values import UNKNOWN
from gpuenv.parsing.package_settings import parse_setup_cfg, setup_cfg_settings
from gpuenv.parsing.requirement_text import requirement_lines
from gpuenv.parsing.setup_py import read_setup_py

# These write C as they build.
_C_GENERATORS = {"cffi", "cython", "mypy"}


@dataclass(frozen=True)
class BuildRequirements:
    """The Python packages that a source archive needs to build, and whether it needs a compiler."""

    requirements: tuple[str, ...]
    compiler: bool


def read_build_requirements(
    archive: LockedFile,
    backend_requirements: Mapping[str, Sequence[str]] = MappingProxyType({}),
    setup_needs: SetupNeeds | None = None,
) -> BuildRequirements:
    """Read the build requirements of a source archive, which must be in the cache.

    `backend_requirements` adds what each build backend asks for only once it runs, and `setup_needs` what a
    setuptools package uses without declaring it.
    """
    files, has_compiled_code = read_archive_files(archive)
    try:
        pyproject = parse_toml(files.get("pyproject.toml", ""))
        build_system = pyproject.get("build-system", {})
        backend = build_system.get("build-backend", "setuptools").partition(".")[0]
        requirements = [
            *build_system.get("requires", []),
            *(() if "build-backend" in build_system else [backend]),
            *backend_requirements.get(backend, ()),
        ]
        if backend == "setuptools":
            needs = setup_needs or SetupNeeds()
            requirements += needs.project_table if "project" in pyproject else ()
            requirements += _setup_requirements(archive, files, needs)
        names = set(map(_name_of, requirements))
    except (ValueError, TypeError, AttributeError) as error:
        raise RefusedError(
            f"{archive.file_name} has build requirements that cannot be read: {str(error).splitlines()[0][:200]}.",
            f"Pin another release of {archive.name}.",
        ) from error
    return BuildRequirements(tuple(dict.fromkeys(requirements)), has_compiled_code or bool(names & _C_GENERATORS))


def solve_builders(archive: LockedFile, lock: Lock, target: PipTarget, context: Context) -> tuple[LockedFile, ...]:
    """Return the packages that build the archive, except those that the image has.

    They are installed over the image's own packages, so that an extension is compiled against those. The framework is
    always the image's, whichever release the archive asks for.
    """
    installed = {file.name: file for file in lock.pip if not file.is_source_archive}
    preferred = installed | {file.name: file for file in lock.builders.get(archive.name, ())}
    tools = context.matrix.build_tools
    bounds = context.matrix.known_breaks.build_bounds(archive.name, archive.version)
    declared = read_build_requirements(archive, tools.backend_requirements, tools.setup_needs).requirements
    for_cuda = cuda_builders(lock, context.matrix) if archive.name in lock.cuda_builds else ()
    problem = PipProblem(
        [*(text for text in declared if _name_of(text) != canonicalize_name(lock.stack.package)), *for_cuda],
        constraints=[*tools.setup_needs.constraints, *bounds],
        released_before=_tools_cutoff(archive, lock, target, context),
        undated=set(preferred),
        date_yields=True,
        preferred=preferred,
        wheels_only=True,
    )
    try:
        return tuple(file for file in solve_pip(problem, target, context.sources) if file != installed.get(file.name))
    except NoSolutionError as error:
        raise RefusedError(
            f"{archive.name} {archive.version} has no wheel, and its build requirements cannot be met. {error.message}",
            f"Pin a release of {archive.name} that has a wheel for Python {target.python}.",
        ) from error


def _tools_cutoff(archive: LockedFile, lock: Lock, target: PipTarget, context: Context) -> date | None:
    """Return the day before which the build tools must have been released, or None for the newest."""
    as_of = lock.additions.as_of if lock.additions else None
    cutoff = as_of + timedelta(days=1) if as_of else lock.stack.recipe.released_before
    # New builders break old archives, and old ones cannot read new archives. No index dates a URL.
    is_old = cutoff and ((as_of and archive.url) or was_released(archive, cutoff, target, context.sources))
    return max(cutoff, context.matrix.build_tools.setup_needs.oldest_tools) if cutoff and is_old else None


def _setup_requirements(archive: LockedFile, files: Mapping[str, str], needs: SetupNeeds) -> list[str]:
    """Return the `setup_requires` of setup.cfg and setup.py, then the packages that setup.py imports."""
    script = read_setup_py(files.get("setup.py", ""), files.get)
    values = [script.arguments.get("setup_requires", ())]
    with suppress(ValueError):
        stated = setup_cfg_settings(parse_setup_cfg(files.get("setup.cfg", "")), files.get, ())
        values[:0] = [stated["setup_requires"].value] if "setup_requires" in stated else []
    declared = [line for value in values if value is not UNKNOWN for line in requirement_lines(value)]
    imported = (text for module, texts in needs.imports.items() if module in script.imports for text in texts)
    return [*declared, *(text for text in imported if _name_of(text) != archive.name)]


def _name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)
