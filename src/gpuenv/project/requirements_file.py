"""Reading requirements files as pip does."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import Requirement

from gpuenv.errors import InputError
from gpuenv.lock import Sources
from gpuenv.lock.model import LocalPackage
from gpuenv.matrix import Matrix, builtin
from gpuenv.net.urls import redact, require_valid_urls, without_credentials
from gpuenv.parsing.user_yaml import without_odd_spaces
from gpuenv.project.pyproject import FREEZE_HINT, Pyproject
from gpuenv.project.pythons import RequiresPython
from gpuenv.project.requirement import MAX_REQUIREMENT_CHARACTERS, MAX_REQUIREMENTS, parse_requirement
from gpuenv.system.files import read_text
from gpuenv.system.paths import expand_home
from gpuenv.system.secret_variables import PASSWORD_VARIABLE, SIGNING_KEY_VARIABLE
from gpuenv.text import shortened

_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)", re.IGNORECASE | re.DOTALL)
_BEFORE_OPTION = re.compile(r"\s(?=--[a-z]|-[a-z])", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-i": "--index-url", "-f": "--find-links", "-e": "--editable"}
_INCLUDES = ("--requirement", "--constraint")
_INDEX_OPTIONS = ("--index-url", "--extra-index-url", "--find-links", "--trusted-host", "--no-index")
_WITHOUT_EFFECT = (
    *("--pre", "--all-releases", "--only-final", "--prefer-binary", "--only-binary", "--no-binary"),
    *("--require-hashes", "--no-require-hashes", "--use-feature", "--config-settings"),
)
_OPTIONS = (*_INCLUDES, *_INDEX_OPTIONS, *_WITHOUT_EFFECT, "--editable", "--hash")
_FLAGS = ("--no-index", "--pre", "--prefer-binary", "--require-hashes", "--no-require-hashes")
_MAX_FILES = 100


@dataclass
class Requirements:
    """The requirements, constraints and options of the files that have been read so far."""

    wanted: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    pip_options: list[tuple[str, str]] = field(default_factory=list)
    link_folders: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _seen: set[tuple[Path, bool]] = field(default_factory=set)
    _entries: int = 0
    requires_python: list[RequiresPython] = field(default_factory=list)
    matrix: Matrix | None = None
    folder: Path = Path()
    """The project's folder. No path in a file may lead out of it."""
    local: list[LocalPackage] = field(default_factory=list)
    """What they need is in `wanted`, where their files state it."""
    editable: list[str] = field(default_factory=list)
    """The names of the editable Git requirements in `wanted`."""
    conda: list[str] = field(default_factory=list)
    apt: list[str] = field(default_factory=list)
    cuda: str | None = None
    """The CUDA that the files name for the framework, as in cudatoolkit=11.3 or an index that ends in cu118."""
    overrides: dict[str, str] = field(default_factory=dict)
    """The files' own overrides, in the form of `Additions.overrides`."""

    def read(self, path: Path, as_constraints: bool = False) -> None:
        """Add a requirements.txt, with the files that it includes, or a pyproject.toml."""
        text = read_text(path)
        if (path.resolve(), as_constraints) in self._seen:
            return
        self._seen.add((path.resolve(), as_constraints))
        if len(self._seen) > _MAX_FILES:
            raise InputError(f"The requirements include more than {_MAX_FILES} files.", "Merge some of them.")
        if not text.strip():
            self._note(f"{path} is empty.")
        elif path.suffix.lower() == ".toml":
            self._read_pyproject(Pyproject.read(path, self.matrix), as_constraints)
        elif path.suffix.lower() in (".yml", ".yaml", ".py", ".cfg", ".lock") or path.name == "Pipfile":
            raise InputError(f"{path} is not a requirements.txt or a pyproject.toml.", FREEZE_HINT)
        else:
            for number, line in _lines(text):
                self._count(1, path)
                self._read_line(line, path, f"{path}, line {number}", as_constraints)

    def _count(self, entries: int, path: Path) -> None:
        self._entries += entries
        if self._entries > MAX_REQUIREMENTS:
            too_many = f"With {path}, there are more than {MAX_REQUIREMENTS:,} requirements and options."
            raise InputError(too_many, "Check that this is the right file.")

    def _read_pyproject(self, pyproject: Pyproject, as_constraints: bool) -> None:
        listed = pyproject.dependencies()
        self._count(len(listed), pyproject.path)
        (self.constraints if as_constraints else self.wanted).extend(map(pyproject.requirement, listed))
        self.requires_python += pyproject.requires_python()
        self.notes += pyproject.notes()

    def _read_line(self, line: str, path: Path, place: str, as_constraints: bool) -> None:
        parts = [part.strip() for part in _BEFORE_OPTION.split(line)]
        options = [_option(part, place) for part in parts if _OPTION.fullmatch(part)]
        text = dict(options).get("--editable") if _OPTION.fullmatch(parts[0]) else parts[0]
        if text:
            self._read_requirement(text, place, as_constraints)
        # On one line, pip applies the main index first, wherever it stands.
        for option, value in sorted(options, key=lambda pair: pair[0] != "--index-url"):
            if option == "--hash":
                self._note(f"The hashes in {path} are not checked. gpuenv.lock has its own.")
            elif option in _WITHOUT_EFFECT:
                self._note(f"{place}: {option} has no effect in gpuenv.")
            elif text and option != "--editable":
                self._note(f"{place}: as for pip, {option} has no effect beside a requirement. Give it its own line.")
            elif option in _INCLUDES:
                self._include(_expanded(value, place), path, place, as_constraints=option == "--constraint")
            elif option in _INDEX_OPTIONS:
                url = require_valid_urls(_expanded(value, place), place)
                self._read_index(option.removeprefix("--"), url, path, place)

    def _read_requirement(self, text: str, place: str, as_constraint: bool) -> None:
        # A lock keeps a URL as it is written, and a variable there often holds a secret.
        requirement = parse_requirement(text if "://" in text else _expanded(text, place), place)
        if as_constraint and requirement.extras:
            self._note(f"{place}: a constraint's extras are not installed. pip refuses such a line.")
        (self.constraints if as_constraint else self.wanted).append(requirement)

    def _include(self, name: str, path: Path, place: str, as_constraints: bool) -> None:
        included = path.parent / name.replace("\\", "/")
        if not os.path.isfile(included):  # noqa: PTH113  # Path's own raises for a name that is too long
            raise InputError(
                f"{place}: there is no file {shortened(redact(name))}.", f"Give its path relative to {path.parent}."
            )
        self.read(included, as_constraints)

    def _read_index(self, name: str, value: str, path: Path, place: str) -> None:
        if name == "find-links" and "://" not in value:
            self._read_local_links(value.replace("\\", "/"), path, place)
        elif _is_a_frameworks_index(value, self.matrix or builtin()):
            self._note(f"{place}: that index is skipped, since the stack says where the framework comes from.")
        else:
            if name == "index-url" and "extra-index-url" in dict(self.pip_options):
                self._note(f"{place}: as for pip, --index-url takes the place of the extra indexes above it.")
            self.pip_options.append((name, value or "true"))

    def _read_local_links(self, name: str, path: Path, place: str) -> None:
        """Add a local --find-links. pip looks beside the file first, and then in the current folder."""
        target = next(filter(os.path.exists, (path.parent / name, expand_home(name))), None)
        if not target:
            raise InputError(
                f"{place}: there is no folder {shortened(name)}.", f"Give its path relative to {path.parent}."
            )
        if target.is_dir():
            self.link_folders.append(target)
        else:
            self.pip_options.append(("find-links", target.absolute().as_uri()))

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, without comments, and joined to the next where it ends in a backslash."""
    parts: list[str] = []
    for number, raw in enumerate([*without_odd_spaces(text).splitlines(), ""], 1):
        line = _COMMENT.split(raw, maxsplit=1)[0].rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield number + 1 - len(parts), joined
            parts = []


def _option(text: str, place: str) -> tuple[str, str]:
    """Return an option's full name and its value. As in pip, any unambiguous prefix of the name will do."""
    if len(text) > MAX_REQUIREMENT_CHARACTERS:
        raise InputError(f"{place}: an option has more than {MAX_REQUIREMENT_CHARACTERS:,} characters.", "Shorten it.")
    match = _OPTION.fullmatch(text)
    assert match
    written, value = _SHORT.get(match[1].lower(), match[1].lower()), _unquoted(match[2])
    names = [written] if written in _OPTIONS else [name for name in _OPTIONS if name.startswith(written)]
    if len(names) != 1:
        raise InputError(f"{place}: {shortened(written)} is not an option of a requirements file.", "Remove it.")
    takes_several_words = names[0] in (*_INCLUDES, "--editable") or (names[0] == "--find-links" and "://" not in value)
    if (names[0] in _FLAGS) == bool(value) or (len(value.split()) > 1 and not takes_several_words):
        count = "no" if names[0] in _FLAGS else "one"
        raise InputError(f"{place}: {names[0]} takes {count} value.", "Write one option or requirement a line.")
    return names[0], value


def _is_a_frameworks_index(url: str, matrix: Matrix) -> bool:
    page, mirror = without_credentials(url), Sources().torch_index
    if mirror and page.startswith(f"{without_credentials(mirror)}/"):
        return True
    with suppress(ValueError):
        parts = urlsplit(page)
        return any(
            fnmatchcase(f"{parts.hostname}{parts.path}", pattern) for pattern in matrix.build_tools.framework_indexes
        )
    return False


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in ("'", '"') and value[-1] == value[0] else value


def _expanded(value: str, place: str) -> str:
    """Replace each ${NAME} with the environment variable, as pip does."""
    for name in re.findall(r"\$\{([A-Z0-9_]+)\}", value):
        if name in (SIGNING_KEY_VARIABLE, PASSWORD_VARIABLE):
            raise InputError(f"{place} would send {name} to an index.", "Remove that line.")
        if name not in os.environ:
            raise InputError(f"{place} uses the variable {shortened(name)}, which is not set.", "Export it.")
        value = value.replace(f"${{{name}}}", os.environ[name])
    return value
