"""Choosing the files that describe a repository's environment."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from packaging.specifiers import SpecifierSet

from gpuenv.lock.python.conflicts import without_tags
from gpuenv.project.discovery.commands import InstallCommand
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.discovery.file_names import is_for_something_else, words_of
from gpuenv.project.discovery.repository import Repository
from gpuenv.project.pyproject import Pyproject
from gpuenv.project.requirements_file import Requirements

PYPROJECT = "pyproject.toml"
PACKAGE_FILES = (PYPROJECT, "setup.cfg", "setup.py")
LOCKS = ("uv.lock", "poetry.lock", "pylock.toml")

Read = Callable[[Sequence[str], Sequence[str]], Requirements]
"""A function that reads files and `pip` entries."""

_FOLDER = r"(?:(?:envs?|environments?|conda|conda[_-]envs?|requirements|setup|install|docker|scripts|src|code)/)?"
_CONDA = re.compile(rf"{_FOLDER}[\w.-]+\.ya?ml", re.IGNORECASE)
_PIP = re.compile(rf"{_FOLDER}(?:[\w.-]*req(?:uirements?|s)[\w.-]*|(?<=requirements/)[\w.-]+)\.txt", re.IGNORECASE)
_PLAIN_WORDS = {"requirements", "requirement", "txt", "environment", "env", "conda", "yml", "yaml"}
_PREFERRED_WORDS = {"gpu", "cuda", "linux", "base", "main", "runtime", "core", "common", "default"}
_NOT_AN_ENVIRONMENT = {"all", "full", "constraints"}
_MAX_CANDIDATES = 50


def choose_files(repository: Repository, commands: Sequence[InstallCommand], read: Read, decisions: Decisions) -> None:
    """Decide on `requirements`, and on `-e .`. `commands` are the README's and then the Dockerfile's."""
    name = repository.find(PYPROJECT)
    pyproject = Pyproject.read(repository.folder / name) if name else None
    project_file = name if pyproject and pyproject.describes_a_project else None
    named = _named_files(repository, commands)
    candidates = _candidates(repository, named)
    lock = next(filter(None, map(repository.find, LOCKS)), None)
    package_file = _package_file(repository, pyproject, commands)

    if lock and (project_file or lock.lower() == "pylock.toml"):
        files = {lock: "the repository's lock"}
    elif candidates:
        first = candidates[0]
        together = [file for file in named if file in candidates and _installed_together(file, first, named)]
        files = {file: f"{named[file].place} installs it" for file in together}
        files = files or {first: "a conda environment" if _is_conda(first) else "a requirements file"}
    else:
        files = {}
    for file, reason in files.items():
        decisions.take("requirements", file, reason)
    for file in candidates:
        decisions.ignore("requirements", file, f"another environment. To take it: gpuenv init -r {file}")

    stated = read(list(files), ())
    if any(package.path == "." for package in stated.local):
        return
    extras = _extras(commands)
    entry = f"-e .[{','.join(extras)}]" if extras else "-e ."
    as_files, as_pip = (
        [project_file] if project_file and not (package_file and files) else [],
        [entry] * bool(package_file),
    )
    if not (as_files or as_pip):
        return
    if files and not lock and (conflict := _contradiction(stated, read(as_files, as_pip))):
        key, value = ("pip", entry) if as_pip else ("requirements", as_files[0])
        source = package_file or project_file
        decisions.ignore(
            key, value, f"it contradicts {next(iter(files))} on {conflict}. To take it: gpuenv init -r {source}"
        )
        return
    for file in as_files:
        decisions.take("requirements", file, "the project's metadata")
    if package_file:
        decisions.take("pip", entry, f"{package_file} makes the repository a package")


def _is_conda(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def _named_files(repository: Repository, commands: Sequence[InstallCommand]) -> dict[str, InstallCommand]:
    """Return the repository's files that the commands install, each with its first command."""
    named: dict[str, InstallCommand] = {}
    for command in commands:
        for written in () if command.optional else command.files:
            # A command may run in another folder: /app/requirements.txt, or repository/requirements.txt.
            parts = posixpath.normpath(written).split("/")
            endings = ("/".join(parts[start:]) for start in range(len(parts)))
            if (file := next(filter(None, map(repository.find, endings)), None)) and (
                command.installer == "pip" or _is_conda(file)
            ):
                named.setdefault(file, command)
    return named


def _candidates(repository: Repository, named: dict[str, InstallCommand]) -> list[str]:
    """Return the conda and requirements files, the likeliest first."""
    usual = [file for file in repository.files if _PIP.fullmatch(file) or _CONDA.fullmatch(file)][:_MAX_CANDIDATES]
    found = [
        file
        for file in dict.fromkeys([*named, *usual])
        if not is_for_something_else(file) and (not _is_conda(file) or _lists_dependencies(repository, file))
    ]

    def rank(file: str) -> tuple[object, ...]:
        other_words = words_of(file) - _PLAIN_WORDS
        is_plain = "/" not in file and not other_words - _PREFERRED_WORDS
        # A plain file at the top wins over one that a command names for a tool in some folder.
        is_meant = file in named and (is_plain or posixpath.dirname(file) in ("", "requirements", "envs", "env"))
        return (
            not is_meant,
            not is_plain,
            file not in named,
            not _is_conda(file),
            list(named).index(file) if file in named else 0,
            not other_words & {"gpu", "cuda"},
            len(other_words - _PREFERRED_WORDS) + len(other_words & _NOT_AN_ENVIRONMENT),
            file.count("/"),
        )

    return sorted(found, key=rank)


def _lists_dependencies(repository: Repository, file: str) -> bool:
    has_the_name = bool(words_of(file) & {"environment", "env", "conda"})
    text = repository.text(file, 4_000)
    return bool(re.search(r"^dependencies *:", text, re.M) and (has_the_name or re.search(r"^channels *:", text, re.M)))


def _installed_together(file: str, first: str, named: dict[str, InstallCommand]) -> bool:
    """Return whether one command installs both, or pip installs this one straight after conda made the environment."""
    if first not in named:
        return False
    command, first_command = named[file], named[first]
    follows = command.file == first_command.file and 0 <= command.line - first_command.line <= 3
    return command is first_command or (follows and _is_conda(first) and not _is_conda(file))


def _package_file(
    repository: Repository, pyproject: Pyproject | None, commands: Sequence[InstallCommand]
) -> str | None:
    """Return the file that makes the repository an installable package, if any."""
    if "setup.py" in repository.files and re.search(r"\bsetup\s*\(", repository.text("setup.py")):
        return "setup.py"
    if not pyproject or re.search(r"^package(?:-mode)? *= *false", pyproject.text, re.M):
        return None
    has_metadata = pyproject.describes_a_project or "[metadata]" in repository.text(repository.find("setup.cfg") or "")
    is_built = "build-system" in pyproject.tables or any(command.installs_project for command in commands)
    has_package = any(re.fullmatch(r"(?:(?:src|python|lib)/)?\w+/\w+\.py", file) for file in repository.files)
    return pyproject.path.name if has_metadata and is_built and has_package else None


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
