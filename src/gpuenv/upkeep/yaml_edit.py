"""Putting rows into the matrices' files, and leaving every other line as it is."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gpuenv.errors import InputError
from gpuenv.matrix import Build, Matrix, builtin
from gpuenv.matrix.addon_builds import ADDON_BUILDS, AddonBuild
from gpuenv.matrix.overlays import Document, build_key, rows_of, without_certificates
from gpuenv.matrix.versions import Number, padded
from gpuenv.parsing.documents import MATRIX, compose_yaml, parse_yaml
from gpuenv.system.files import read_text, write_text
from gpuenv.upkeep.report import Row

_REMEDY = "Fix the file."
_PLAIN = re.compile(r"\w([\w ./+'-]*\w)?")


@dataclass(frozen=True)
class Edit:
    """A change to one file, not yet written."""

    path: Path
    """The file."""
    before: str
    """Empty: the file is new."""
    after: str
    """Its new text."""

    @property
    def diff(self) -> str:
        """Return the change as a unified diff, which `git apply` takes."""
        name = self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path
        old, new = (f"{side}/{name.as_posix().lstrip('/')}" for side in "ab")
        sides = (self.before.splitlines(), self.after.splitlines())
        return "\n".join(difflib.unified_diff(*sides, old if self.before else "/dev/null", new, n=1, lineterm=""))

    def write(self) -> None:
        """Write the new text to the file, atomically."""
        write_text(self.path.resolve(), self.after)


def edits(rows: Sequence[Row], matrix: Matrix | None = None) -> tuple[Edit, ...]:
    """Return the edits that put these rows into the matrix's last folder, which is the site's if there is one.

    Nothing is written.
    """
    *lower, folder = (matrix or builtin()).folders
    changes = []
    for name in dict.fromkeys(_file_of(row) for row in rows if row.values):
        paths = filter(Path.is_file, (base / name for base in lower))
        inherited = [row for path in paths for row in rows_of(_load(read_text(path), path), "builds")]
        text = before = read_text(folder / name) if (folder / name).is_file() else ""
        for row in (row for row in rows if _file_of(row) == name and row.values):
            text = _apply(row, text or "format: 1\n", inherited, folder / name)
        changes.append(Edit(folder / name, before, text))
    return tuple(changes)


def _file_of(row: Row) -> str:
    return ADDON_BUILDS if row.addon else f"frameworks/{row.framework}.yaml"


def _apply(row: Row, text: str, inherited: Iterable[Document], path: Path) -> str:
    def key_of(line: Document) -> object:
        return (line.get("package"), line.get("version"), line.get("variant", "")) if row.addon else build_key(line)

    def place_of(line: Document) -> tuple[str, Number]:
        return str(line.get("package")) if row.addon else "", padded(line["version"])

    named: Document = ({"package": row.framework} if row.addon else {}) | {"version": row.version}
    named |= {"variant": row.variant} if row.variant else {}
    order = list((AddonBuild if row.addon else Build).model_fields)
    document = _load(text, path)
    rows_in_file = rows_of(document, "builds")
    place = next((at for at, line in reversed(list(enumerate(rows_in_file))) if key_of(line) == key_of(named)), None)
    text = text if text.endswith("\n") else f"{text}\n"
    if place is None:
        inherited_row = {key_of(existing): existing for existing in inherited}.get(key_of(named), named)
        line = _updated(without_certificates(inherited_row), row.values, order)
        place = sum(place_of(existing) <= place_of(named) for existing in rows_in_file)
        edited, expected = (
            _insert(text, _builds_node(text, path), place, line),
            [*rows_in_file[:place], line, *rows_in_file[place:]],
        )
    else:
        line = _updated(rows_in_file[place], row.values, order)
        edited = _replace(text, _builds_node(text, path).value[place], line)
        expected = [*rows_in_file[:place], line, *rows_in_file[place + 1 :]]
    if not _loads_as(edited, document | {"builds": expected}, path):
        raise InputError(
            f"{path} is laid out so that the row of {row.version} cannot be edited without loss.",
            "Write each build on one line, as `- {version: ...}`, with any comment after it.",
        )
    return edited


def _updated(row: Document, values: Mapping[str, str], order: Sequence[str]) -> Document:
    """Return a row with new values. A new key goes before the first that follows it in the schema."""
    keys = list(row)
    for key in (key for key in values if key not in row):
        later = (at for at, existing in enumerate(keys) if existing in order[order.index(key) :])
        keys.insert(next(later, len(keys)), key)
    return {key: values.get(key, row.get(key)) for key in keys if values.get(key) != ""}


def _replace(text: str, node: yaml.Node, row: Document) -> str:
    start, end = node.start_mark.index, _end(node)
    return text if " #" in text[start:end] else text[:start] + _line(row) + text[end:]


def _insert(text: str, builds: Any, place: int, row: Document) -> str:
    if builds is None:
        return f"{text}\nbuilds:\n  - {_line(row)}\n"
    if builds.flow_style or not builds.value:
        return text
    at = text.index("\n", _end(builds.value[place - 1])) if place else text.rindex("\n", 0, builds.start_mark.index)
    return f"{text[:at]}\n{' ' * builds.start_mark.column}- {_line(row)}{text[at:]}"


def _builds_node(text: str, path: Path) -> Any:
    root = compose_yaml(text, str(path), _REMEDY, MATRIX)[0]
    return next((value for key, value in root.value if key.value == "builds"), None)


def _end(node: Any) -> int:
    """Return where a node's text ends. A block's own end mark lies beyond the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    last = node.value[-1]
    return _end(last[1] if isinstance(node, yaml.MappingNode) else last)


def _line(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_line(key)}: {_line(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_line, value))}]"
    return str(value) if _PLAIN.fullmatch(str(value)) else json.dumps(value)


def _load(text: str, path: Path) -> Document:
    document = parse_yaml(text, str(path), _REMEDY, MATRIX)
    if not isinstance(document, dict):
        raise InputError(f"{path} is not a file of the matrices.", "Begin it with `format: 1`.")
    return document


def _loads_as(text: str, expected: Document, path: Path) -> bool:
    try:
        return _load(text, path) == expected
    except InputError:
        return False
