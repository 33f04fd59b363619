"""Reading a requirements.txt or a pyproject.toml."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from gpuenv.errors import InputError
from gpuenv.files import read_text
from gpuenv.lock.addresses import require_readable
from gpuenv.model import shortened
from gpuenv.process import PASSWORD_VARIABLE, SIGNING_KEY_VARIABLE, redact
from gpuenv.project.requirement import MAX_REQUIREMENT_CHARACTERS, MAX_REQUIREMENTS, parse_requirement
from gpuenv.stored import parse_toml
from gpuenv.written import plain

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-i": "--index-url", "-f": "--find-links", "-e": "--editable"}
_INDEX_OPTIONS = ("--index-url", "--extra-index-url", "--find-links", "--trusted-host", "--no-index")
_WITHOUT_EFFECT = ("--pre", "--prefer-binary", "--only-binary", "--no-binary", "--require-hashes", "--use-feature")
# The pages of PyTorch's and JAX's own builds, as their installation guides name them.
_FRAMEWORK_INDEX = re.compile(r"/whl/(nightly/)?(cu\d+|cpu|torch_stable\.html)|/jax_\w*releases\.html")
_MOST_FILES = 100
_FREEZE = "In that environment, `pip list --format=freeze > requirements.txt` writes one."


@dataclass
class Requirements:
    """What has been read so far."""

    wanted: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    pip_options: list[tuple[str, str]] = field(default_factory=list)
    link_folders: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _seen: set[tuple[Path, bool]] = field(default_factory=set)
    _entries: int = 0

    def read(self, path: Path, as_constraints: bool = False) -> None:
        text = read_text(path)
        if (path.resolve(), as_constraints) in self._seen:
            return
        self._seen.add((path.resolve(), as_constraints))
        if len(self._seen) > _MOST_FILES:
            raise InputError(f"The requirements include more than {_MOST_FILES} files.", "Gather them in fewer.")
        if not text.strip():
            self._note(f"{path} is empty.")
        elif path.suffix.lower() == ".toml":
            listed = _dependencies(text, path)
            self._count(len(listed), path)
            self.wanted += (parse_requirement(each, str(path)) for each in listed)
        elif path.suffix.lower() in (".yml", ".yaml", ".py", ".cfg", ".lock") or path.name == "Pipfile":
            raise InputError(f"{path} is not a requirements.txt or a pyproject.toml.", _FREEZE)
        else:
            for number, line in _lines(text):
                self._count(1, path)
                self._read_line(line, path, f"{path}, line {number}", as_constraints)

    def _count(self, entries: int, path: Path) -> None:
        self._entries += entries
        if self._entries > MAX_REQUIREMENTS:
            too_many = f"With {path}, there are more than {MAX_REQUIREMENTS:,} requirements and options."
            raise InputError(too_many, "Check that this is the right file.")

    def _read_line(self, line: str, path: Path, place: str, as_constraints: bool) -> None:
        found = _OPTION.fullmatch(line)
        option, value = (_SHORT.get(found[1].lower(), found[1].lower()), _unquoted(found[2])) if found else ("", "")
        if not found or option == "--editable":
            if re.search(r"\s--hash[=\s]", line):
                self._note(f"The hashes in {path} are not checked. gpuenv.lock has its own.")
            requirement = parse_requirement(re.sub(r"\s--hash[=\s]\s*\S+", "", line), place)
            (self.constraints if as_constraints else self.wanted).append(requirement)
        elif len(line) > MAX_REQUIREMENT_CHARACTERS:
            raise InputError(f"{place}: an option has more than {MAX_REQUIREMENT_CHARACTERS:,} characters.", "Mend it.")
        elif option in ("--requirement", "--constraint"):
            included = path.parent / value.replace("\\", "/")
            if not os.path.isfile(included):  # noqa: PTH113  # Path's own raises for a name that is too long
                raise InputError(
                    f"{place}: there is no file {shortened(redact(value))}.", f"Name a file, from {path.parent}."
                )
            self.read(included, as_constraints or option == "--constraint")
        elif option in _INDEX_OPTIONS:
            self._read_index(option.removeprefix("--"), require_readable(_expanded(value, place), place), path, place)
        elif option in _WITHOUT_EFFECT:
            self._note(f"{place}: {option} has no effect in gpuenv.")
        else:
            raise InputError(
                f"{place}: {shortened(option)} is not an option of a requirements file.", "Remove that line."
            )

    def _read_index(self, name: str, value: str, path: Path, place: str) -> None:
        if name == "find-links" and "://" not in value:
            self.link_folders.append(path.parent / value.replace("\\", "/"))
        elif _FRAMEWORK_INDEX.search(value):
            self._note(f"{place}: that index is passed over, since the stack says where the framework comes from.")
        else:
            self.pip_options.append((name, value or "true"))

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, and joined where one ends in a backslash."""
    parts: list[str] = []
    for number, raw in enumerate([*plain(text).split("\n"), ""], 1):
        line = _COMMENT.split(raw, maxsplit=1)[0].strip()
        parts.append(line.removesuffix("\\").strip())
        if not line.endswith("\\"):
            if joined := " ".join(filter(None, parts)):
                yield number + 1 - len(parts), joined
            parts = []


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in ("'", '"') and value[-1] == value[0] else value


def _expanded(value: str, place: str) -> str:
    """${NAME}, as pip has it for logins."""
    for name in re.findall(r"\$\{([A-Z0-9_]+)\}", value):
        if name in (SIGNING_KEY_VARIABLE, PASSWORD_VARIABLE):
            raise InputError(f"{place} would send {name} to an index.", "Remove that line.")
        if name not in os.environ:
            raise InputError(f"{place} uses the variable {shortened(name)}, which is not set.", "Export it.")
        value = value.replace(f"${{{name}}}", os.environ[name])
    return value


def _dependencies(text: str, path: Path) -> list[str]:
    try:
        project = parse_toml(text).get("project")
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Mend that line.") from error
    dynamic = project.get("dynamic") if isinstance(project, dict) else None
    if not isinstance(project, dict) or (isinstance(dynamic, list | str) and "dependencies" in dynamic):
        raise InputError(f"{path} does not list `dependencies` under [project].", f"Name a requirements.txt. {_FREEZE}")
    listed = project.get("dependencies", [])
    if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
        raise InputError(f"`dependencies` in {path} is not a list of texts.", 'Write dependencies = ["pandas"].')
    return listed
