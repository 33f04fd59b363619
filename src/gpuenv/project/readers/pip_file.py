"""Reading the lines of a requirements file as pip does."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv.errors import InputError
from gpuenv.lock.python.requirement import MAX_REQUIREMENT_CHARACTERS
from gpuenv.net.urls import redact, require_valid_urls
from gpuenv.parsing.user_yaml import without_odd_spaces
from gpuenv.project.readers.entries import add_entry
from gpuenv.project.readers.indexes import add_index
from gpuenv.system.secret_variables import PASSWORD_VARIABLE, SIGNING_KEY_VARIABLE
from gpuenv.text import shortened

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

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


def read_pip_line(found: "Requirements", line: str, path: Path, place: str, as_constraints: bool = False) -> None:
    """Add one line of the file at `path`: a requirement, or options."""
    parts = [part.strip() for part in _BEFORE_OPTION.split(line)]
    options = [_option(part, place) for part in parts if _OPTION.fullmatch(part)]
    editable = dict(options).get("--editable")
    text = editable if _OPTION.fullmatch(parts[0]) else parts[0]
    if text:
        # A lock keeps a URL as it is written, and a variable there often holds a secret.
        text = text if "://" in text else _expanded(text, place)
        add_entry(found, f"-e {text}" if editable else text, path.parent, place, as_constraints)
    # On one line, pip applies the main index first, wherever it stands.
    for option, value in sorted(options, key=lambda pair: pair[0] != "--index-url"):
        if option == "--hash":
            found.note(f"The hashes in {path} are not checked. gpuenv.lock has its own.")
        elif option in _WITHOUT_EFFECT:
            found.note(f"{place}: {option} has no effect in gpuenv.")
        elif text and option != "--editable":
            found.note(f"{place}: as for pip, {option} has no effect beside a requirement. Give it its own line.")
        elif option in _INCLUDES:
            _include(found, _expanded(value, place), path, place, as_constraints=option == "--constraint")
        elif option in _INDEX_OPTIONS:
            url = require_valid_urls(_expanded(value, place), place)
            add_index(found, option.removeprefix("--"), url, path.parent, place)


def _include(found: "Requirements", name: str, path: Path, place: str, as_constraints: bool) -> None:
    included = path.parent / name.removeprefix("file:").replace("\\", "/")  # conda's manual had `-r file:NAME`
    found.require_reachable(included, place, as_pip=True)
    if not os.path.isfile(included):  # noqa: PTH113  # Path's own raises for a name that is too long
        raise InputError(
            f"{place}: there is no file {shortened(redact(name))}.", f"Give its path relative to {path.parent}."
        )
    found.read(included, as_constraints)


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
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
