"""Reading a pyproject.toml as pip does, and refusing the tables of other tools that would change its meaning."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import is_distribution_of
from gpuenv.matrix import Matrix, builtin
from gpuenv.parsing.documents import parse_toml
from gpuenv.project.pythons import RequiresPython
from gpuenv.project.requirement import parse_requirement
from gpuenv.system.files import read_text
from gpuenv.text import shortened

FREEZE_HINT = "In that environment, `pip list --format=freeze > requirements.txt` writes one."
_POETRY_EXPORT = "Write a requirements.txt with `poetry export -o requirements.txt`, and name that."
_UNSUPPORTED_TABLES = {
    "tool.poetry.dependencies": _POETRY_EXPORT,
    "tool.poetry.source": _POETRY_EXPORT,
    "tool.pdm.source": "Write a requirements.txt with `pdm export -o requirements.txt`, and name that.",
}


@dataclass(frozen=True)
class Pyproject:
    """A parsed pyproject.toml."""

    path: Path
    text: str
    tables: dict[str, Any]
    matrix: Matrix | None = None

    @classmethod
    def read(cls, path: Path, matrix: Matrix | None = None) -> "Pyproject":
        text = read_text(path)
        try:
            return cls(path, text, parse_toml(text), matrix)
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML: {error}.", "Fix that line.") from error

    @property
    def describes_a_project(self) -> bool:
        """Return whether it describes a project. Many hold only the settings of tools."""
        return bool(self._at("project") or self._at("tool.poetry.dependencies"))

    def dependencies(self) -> list[str]:
        """Return the entries of `dependencies`. Raise InputError if another tool's table would change them."""
        for table, hint in _UNSUPPORTED_TABLES.items():
            content = self._at(table)
            if content and not (self._at("project") and isinstance(content, dict) and set(content) == {"python"}):
                raise InputError(f"{self._place(table)}: gpuenv does not read [{table}].", hint)
        dynamic = self._at("project.dynamic")
        if not isinstance(self._at("project"), dict) or (isinstance(dynamic, list | str) and "dependencies" in dynamic):
            raise InputError(
                f"{self.path} does not list `dependencies` under [project].", f"Name a requirements.txt. {FREEZE_HINT}"
            )
        listed = self.tables["project"].get("dependencies", [])
        if not (isinstance(listed, list) and all(isinstance(entry, str) for entry in listed)):
            raise InputError(
                f"{self._place('dependencies')}: `dependencies` is not a list of strings.",
                'Write dependencies = ["pandas"].',
            )
        return listed

    def requirement(self, text: str) -> Requirement:
        """Parse one of its dependencies."""
        place = self._place(text)
        requirement = parse_requirement(text, place)
        if requirement.name == canonicalize_name(str(self._at("project.name"))):
            raise InputError(
                f"{place}: {requirement.name} is this project itself, which an index would not give.",
                "List what those extras need under `dependencies`.",
            )
        if requirement.name in self._uv_sources and not self._comes_with_a_stack(requirement.name):
            raise InputError(
                f"{self._place('tool.uv.sources')}: gpuenv does not read [tool.uv.sources], "
                f"which says where {requirement.name} comes from.",
                f"Use a requirements.txt with {requirement.name} @ URL or an `--extra-index-url` line. "
                "Copy your own code with `files` in gpuenv.yaml.",
            )
        return requirement

    def requires_python(self) -> list[RequiresPython]:
        if (bounds := self._at("project.requires-python")) is None:
            return []
        place = self._place("requires-python")
        try:
            required = RequiresPython(SpecifierSet(str(bounds)), place)
            required.allows_some("3.12")  # A number of thousands of digits fails only when it is used.
        except ValueError:
            message = f"{place}: '{shortened(str(bounds))}' is not a range of versions."
            raise InputError(message, 'Write it as in requires-python = ">=3.10".') from None
        return [required]

    def notes(self) -> list[str]:
        """Return a note for each of uv's settings in it that gpuenv does not apply."""
        notes = [
            f"{self._place('tool.uv.sources')}: the source of {name} is skipped, since the stack says where it is."
            for name in self._uv_sources
            if self._comes_with_a_stack(name)
        ]
        tables = [key for key in ("index", "index-url", "extra-index-url", "find-links") if self._at(f"tool.uv.{key}")]
        if tables and not Path.cwd().resolve().is_relative_to(self.path.parent.resolve()):
            notes.append(f"uv's `{tables[0]}` in {self.path} applies only when gpuenv runs in that folder.")
        return notes

    @property
    def _uv_sources(self) -> list[str]:
        sources = self._at("tool.uv.sources")
        return [canonicalize_name(name) for name in sources] if isinstance(sources, dict) else []

    def _at(self, dotted: str) -> Any:
        value: Any = self.tables
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _place(self, fragment: str) -> str:
        """Return the file and line of a text, by searching for it. tomllib keeps no line numbers."""
        forms = (f'"{fragment}"', f"'{fragment}'", fragment)
        start = next((offset for form in forms if (offset := self.text.find(form)) >= 0), None)
        return str(self.path) if start is None else f"{self.path}, line {self.text.count(chr(10), 0, start) + 1}"

    def _comes_with_a_stack(self, name: str) -> bool:
        matrix = self.matrix or builtin()
        return name in matrix.companions or any(
            is_distribution_of(framework, name) for framework in matrix.frameworks()
        )
