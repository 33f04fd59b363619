"""Deciding whether to install the repository itself, and whether to use its pyproject.toml."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from packaging.specifiers import SpecifierSet

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import without_tags
from gpuenv.project.discovery.commands import InstallCommand
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.discovery.environment_files import LOCKS, how_to_take
from gpuenv.project.discovery.file_names import is_for_something_else
from gpuenv.project.discovery.repository import Repository
from gpuenv.project.pyproject import Pyproject
from gpuenv.project.requirements_file import Requirements

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")

ReadEntries = Callable[[Sequence[str], Sequence[str]], Requirements]
"""A function that reads entries of `requirements` and of `pip`."""


def choose_own_package(
    repository: Repository,
    files: Sequence[str],
    commands: Sequence[InstallCommand],
    read: ReadEntries,
    decisions: Decisions,
) -> None:
    """Add `-e .` for a package, or else a pyproject.toml, unless `files` do so or contradict it."""
    stated = read(files, ())
    if any(package.path == "." for package in stated.local):
        return
    is_locked = any(file.lower() in LOCKS for file in files)
    try:
        if not (found := _entry(repository, commands)):
            return
        key, value, source = found
        own = read([value], ()) if key == "requirements" else read((), [value])
    except InputError as error:
        if is_locked or not files:
            raise
        decisions.ignore("pip", "-e .", f"{error.message} {error.hint}")
        return
    if not is_locked and source not in files and (package := _contradiction(stated, own)):
        decisions.ignore(key, value, f"it contradicts {files[0]} on {package}. {how_to_take(source)}")
    elif key == "pip":
        decisions.take(key, value, f"{source} makes the repository a package")
    elif source not in (file.partition("[")[0] for file in files):
        decisions.take(key, value, "the project's metadata")


def _entry(repository: Repository, commands: Sequence[InstallCommand]) -> tuple[str, str, str] | None:
    """Return the key and the value that stand for the project's own metadata, and the file that has it."""
    name = repository.find("pyproject.toml")
    pyproject = Pyproject.read(repository.folder / name) if name else None
    extras = _extras(commands)
    if package_file := _package_file(repository, pyproject, commands):
        return "pip", f"-e .{_bracketed(extras)}", package_file
    if name and pyproject and pyproject.describes_a_project:
        declared = pyproject.get("project.optional-dependencies", dict, {})
        return "requirements", name + _bracketed([extra for extra in extras if extra in declared]), name
    if re.search(r"^install_requires", _setup_cfg(repository), re.M):
        return "requirements", "setup.cfg", "setup.cfg"
    return None


def _setup_cfg(repository: Repository) -> str:
    return repository.text("setup.cfg") if "setup.cfg" in repository.files else ""


def _bracketed(extras: Sequence[str]) -> str:
    return f"[{','.join(extras)}]" if extras else ""


def _package_file(
    repository: Repository, pyproject: Pyproject | None, commands: Sequence[InstallCommand]
) -> str | None:
    """Return the file that makes the repository an installable package, if any."""
    if "setup.py" in repository.files and re.search(r"\bsetup\s*\(", repository.text("setup.py")):
        return "setup.py"
    if not pyproject or re.search(r"^package(?:-mode)? *= *false", pyproject.text, re.M):
        return None
    has_metadata = pyproject.describes_a_project or "[metadata]" in _setup_cfg(repository)
    can_build = "build-system" in pyproject.tables and not _has_ambiguous_layout(repository, pyproject)
    is_built = can_build or any(command.installs_project for command in commands)
    has_package = any(re.fullmatch(r"(?:(?:src|python|lib)/)?\w+/\w+\.py", file) for file in repository.files)
    return pyproject.path.name if has_metadata and is_built and has_package else None


def _has_ambiguous_layout(repository: Repository, pyproject: Pyproject) -> bool:
    """Return whether setuptools is left to find the package among several folders, which it refuses to do."""
    if not pyproject.get("build-system.build-backend", str, "setuptools").startswith("setuptools"):
        return False
    listed = pyproject.get("tool.setuptools", dict, {}).keys() & {"packages", "py-modules", "package-dir"}
    if listed or re.search(r"^(?:packages|py_modules|package_dir)\b", _setup_cfg(repository), re.M):
        return False
    folders = {file.partition("/")[0] for file in repository.files if "/" in file}
    return "src" not in folders and sum(name.isidentifier() and not is_for_something_else(name) for name in folders) > 1


def _extras(commands: Sequence[InstallCommand]) -> list[str]:
    """Return the extras of the first command that installs the project for its users."""
    own = (command for command in commands if (command.installs_project or command.extras) and not command.optional)
    first = next(own, None)
    return [extra for extra in first.extras if not is_for_something_else(extra)] if first else []


def _contradiction(first: Requirements, second: Requirements) -> str | None:
    """Return a package of which no version suits both."""
    ours, theirs = dict(_bounds(first)), dict(_bounds(second))
    return next((name for name in ours if name in theirs and (ours[name] & theirs[name]).is_unsatisfiable()), None)


def _bounds(requirements: Requirements) -> Iterator[tuple[str, SpecifierSet]]:
    yield from ((line.name, without_tags(line.specifier)) for line in requirements.wanted if not line.marker)
    yield "Python", reduce(SpecifierSet.__and__, (line.bounds for line in requirements.requires_python), SpecifierSet())
