"""Choosing the files that describe a repository's environment."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from gpuenv.project.discovery.commands import InstallCommand
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.discovery.file_names import is_for_something_else, words_of
from gpuenv.project.discovery.repository import Repository

LOCKS = {
    "uv.lock": "pyproject.toml",
    "poetry.lock": "pyproject.toml",
    "pylock.toml": "pylock.toml",
    "pipfile.lock": "Pipfile",
}
"""Each lock, with the file that must be beside it."""

_FOLDER = r"(?:(?:envs?|environments?|conda|conda[_-]envs?|requirements|setup|install|docker|scripts|src|code)/)?"
_CONDA = re.compile(rf"{_FOLDER}[\w.-]+\.ya?ml", re.IGNORECASE)
_PIP = re.compile(rf"{_FOLDER}(?:[\w.-]*req(?:uirements?|s)[\w.-]*|(?<=requirements/)[\w.-]+)\.txt", re.IGNORECASE)
_PLAIN_WORDS = {"requirements", "requirement", "txt", "environment", "env", "conda", "yml", "yaml"}
_PREFERRED_WORDS = {"gpu", "cuda", "linux", "base", "main", "runtime", "core", "common", "default"}
_NOT_AN_ENVIRONMENT = {"all", "full", "constraints"}
_MAX_CANDIDATES = 50


def choose_files(repository: Repository, commands: Sequence[InstallCommand], decisions: Decisions) -> None:
    """Decide on the lock, or else the conda or requirements file. The README's commands come first."""
    named = _named_files(repository, commands)
    candidates = _candidates(repository, named)
    locks = (lock for name, beside in LOCKS.items() if repository.find(beside) and (lock := repository.find(name)))
    if lock := next(locks, None):
        decisions.take("requirements", lock, "the repository's lock")
    elif candidates:
        first = candidates[0]
        for file in (file for file in candidates if file in named and _installed_together(file, first, named)):
            decisions.take("requirements", file, f"{named[file].place} installs it")
        decisions.take("requirements", first, "a conda environment" if _is_conda(first) else "a requirements file")
    for file in candidates:
        decisions.ignore("requirements", file, f"another environment. {how_to_take(file)}")


def how_to_take(file: str) -> str:
    return f"To take it, remove gpuenv.yaml and add -r {shlex.quote(file)}"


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
    usual += ["Pipfile"] * ("Pipfile" in repository.files and not repository.find("Pipfile.lock"))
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
