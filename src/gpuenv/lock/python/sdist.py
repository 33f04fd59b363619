"""Finding and locking what builds a source archive into a wheel, without running the archive's code."""

import ast
import configparser
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import MappingProxyType

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.model import Lock
from gpuenv.lock.package_files import members
from gpuenv.lock.python.git import subdirectory
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import solve_pip, was_released
from gpuenv.lock.python.uv_output import NoSolutionError
from gpuenv.parsing.documents import parse_toml

_BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_COMPILED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx")
# These write C as they build.
_C_GENERATORS = {"cffi", "cython", "mypy"}
_LARGEST_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class BuildRequirements:
    """The Python packages that a source archive needs to build, and whether it needs a compiler."""

    requirements: tuple[str, ...]
    compiler: bool


def read_build_requirements(
    archive: LockedFile, backend_requirements: Mapping[str, Sequence[str]] = MappingProxyType({})
) -> BuildRequirements:
    """Read the build requirements of a source archive, which must be in the cache.

    `backend_requirements` adds what each build backend asks for only once it runs.
    """
    texts, has_compiled_code = {}, False
    for name, content in members(archive, "*"):
        inner = name.removeprefix("./").partition("/")[2]
        has_compiled_code = has_compiled_code or PurePosixPath(inner).suffix in _COMPILED_SUFFIXES
        if inner in (subdirectory(archive) + build_file for build_file in _BUILD_FILES):
            texts[PurePosixPath(inner).name] = content.read(_LARGEST_FILE_BYTES).decode(errors="replace")
    try:
        build_system = parse_toml(texts.get("pyproject.toml", "")).get("build-system", {})
        backend = build_system.get("build-backend", "setuptools").partition(".")[0]
        requirements = [
            *(
                build_system.get("requires", [])
                if "build-backend" in build_system
                else [*build_system.get("requires", []), backend]
            ),
            *backend_requirements.get(backend, ()),
            *(_setup_requires(texts) if backend == "setuptools" else ()),
        ]
        names = {canonicalize_name(Requirement(text).name) for text in requirements}
    except (ValueError, TypeError, AttributeError) as error:
        raise RefusedError(
            f"{archive.file_name} has build requirements that cannot be read: {str(error).splitlines()[0][:200]}.",
            f"Pin another release of {archive.name}.",
        ) from error
    return BuildRequirements(tuple(dict.fromkeys(requirements)), has_compiled_code or bool(names & _C_GENERATORS))


def solve_builders(archive: LockedFile, lock: Lock, target: PipTarget, context: Context) -> tuple[LockedFile, ...]:
    """Return the packages that build the archive, except those that the image has.

    They are installed over the image's own packages, so that an extension is compiled against those.
    """
    installed = {file.name: file for file in lock.pip if not file.is_source_archive}
    preferred = installed | {file.name: file for file in lock.builders.get(archive.name, ())}
    # New builders break old archives, and old ones cannot read new archives.
    cutoff = lock.stack.recipe.released_before
    problem = PipProblem(
        read_build_requirements(archive, context.matrix.build_tools.backend_requirements).requirements,
        released_before=cutoff if cutoff and was_released(archive, cutoff, target, context.sources) else None,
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


def _setup_requires(texts: dict[str, str]) -> Iterator[str]:
    """Yield the `setup_requires` of setup.cfg and setup.py, as far as they are literal values."""
    with suppress(configparser.Error):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(texts.get("setup.cfg", ""))
        yield from _lines(parser.get("options", "setup_requires", fallback=""))
    # Python's parser raises the last two for deep nesting.
    with suppress(SyntaxError, RecursionError, MemoryError):
        nodes = list(ast.walk(ast.parse(texts.get("setup.py", ""))))
        assigned = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg == "setup_requires":
                with suppress(ValueError):
                    yield from _lines(ast.literal_eval(assigned.get(ast.unparse(node.value), node.value)))


def _lines(value: str | Sequence[str]) -> list[str]:
    lines = value.splitlines() if isinstance(value, str) else value
    return [text for line in lines if (text := line.partition("#")[0].strip())]
