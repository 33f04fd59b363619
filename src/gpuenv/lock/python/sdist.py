"""What it takes to turn a source archive into a wheel, read from the archive without running it."""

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
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx")
# These write C as they build.
_GENERATORS = {"cffi", "cython", "mypy"}
_LARGEST_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class BuildRequirements:
    requirements: tuple[str, ...]
    compiler: bool


def read_build_requirements(
    archive: LockedFile, backend_requirements: Mapping[str, Sequence[str]] = MappingProxyType({})
) -> BuildRequirements:
    """The archive must be in the cache."""
    texts, has_code = {}, False
    for name, content in members(archive, "*"):
        inner = name.removeprefix("./").partition("/")[2]
        has_code = has_code or PurePosixPath(inner).suffix in _COMPILED
        if inner in (subdirectory(archive) + build_file for build_file in _BUILD_FILES):
            texts[PurePosixPath(inner).name] = content.read(_LARGEST_FILE_BYTES).decode(errors="replace")
    try:
        system = parse_toml(texts.get("pyproject.toml", "")).get("build-system", {})
        backend = system.get("build-backend", "setuptools").partition(".")[0]
        requirements = [
            *(system.get("requires", []) if "build-backend" in system else [*system.get("requires", []), backend]),
            *backend_requirements.get(backend, ()),
            *(_setup_requires(texts) if backend == "setuptools" else ()),
        ]
        names = {canonicalize_name(Requirement(text).name) for text in requirements}
    except (ValueError, TypeError, AttributeError) as error:
        raise RefusedError(
            f"{archive.file_name} does not say clearly what builds it: {str(error).splitlines()[0][:200]}.",
            f"Pin another release of {archive.name}.",
        ) from error
    return BuildRequirements(tuple(dict.fromkeys(requirements)), has_code or bool(names & _GENERATORS))


def solve_builders(archive: LockedFile, lock: Lock, target: PipTarget, context: Context) -> tuple[LockedFile, ...]:
    """They are installed over the image's own packages, so that an extension is compiled against those."""
    installed = {file.name: file for file in lock.pip if not file.is_source_archive}
    preferred = installed | {file.name: file for file in lock.builders.get(archive.name, ())}
    # New builders break old archives, and old ones cannot read new archives.
    day = lock.stack.recipe.released_before
    problem = PipProblem(
        read_build_requirements(archive, context.matrix.build_tools.backend_requirements).requirements,
        released_before=day if day and was_released(archive, day, target, context.sources) else None,
        undated=set(preferred),
        date_yields=True,
        preferred=preferred,
        wheels_only=True,
    )
    try:
        return tuple(file for file in solve_pip(problem, target, context.sources) if file != installed.get(file.name))
    except NoSolutionError as error:
        raise RefusedError(
            f"{archive.name} {archive.version} has no wheel, and what builds it cannot be had. {error.message}",
            f"Pin a release of {archive.name} that has a wheel for Python {target.python}.",
        ) from error


def _setup_requires(texts: dict[str, str]) -> Iterator[str]:
    """As far as they are written out."""
    with suppress(configparser.Error):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(texts.get("setup.cfg", ""))
        yield from _lines(parser.get("options", "setup_requires", fallback=""))
    # Python's parser answers deep nesting with the last two.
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
