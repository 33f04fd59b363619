"""A pyproject.toml, and what the tables of uv, Poetry and PDM in it say of where packages come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError

from gpuenv.errors import InputError
from gpuenv.matrix import Matrix
from gpuenv.model import describe_problems
from gpuenv.parsing.documents import parse_toml
from gpuenv.project.pythons import RequiresPython
from gpuenv.system.files import read_text
from gpuenv.text import shortened

_T = TypeVar("_T")


class NamedIndex(BaseModel):
    """An index, as uv, Poetry, PDM or Pipenv lists it."""

    name: str = ""
    url: str = ""
    explicit: bool = False
    default: bool = False
    priority: str = ""
    format: str = ""
    type: str = ""

    @property
    def is_explicit(self) -> bool:
        """Whether only the packages that name it come from it."""
        return self.explicit or self.priority == "explicit"

    @property
    def is_flat(self) -> bool:
        return self.format == "flat" or self.type == "find_links"


class PackageSource(BaseModel):
    """Where one package comes from, as uv or Poetry states it."""

    git: str | None = None
    rev: str | None = None
    tag: str | None = None
    branch: str | None = None
    subdirectory: str | None = None
    url: str | None = None
    path: str | None = None
    workspace: bool = False
    index: str | None = None
    source: str | None = None
    """Poetry's word for `index`."""
    extra: str | None = None
    group: str | None = None
    marker: str | None = None
    markers: str | None = None


def _tables(value: object) -> list[object]:
    return [each for each in (value if isinstance(value, list) else [value]) if not isinstance(each, str)]


_Sources = dict[str, Annotated[list[PackageSource], BeforeValidator(_tables)]]


@dataclass(frozen=True)
class Pyproject:
    """A parsed pyproject.toml, or another TOML file that lists packages."""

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

    def requires_python(self) -> list[RequiresPython]:
        bounds = self._at("project.requires-python")
        return [] if bounds is None else [parse_requires_python(str(bounds), self.place("requires-python"))]

    def indexes(self) -> list[NamedIndex]:
        tables = ("tool.uv.index", "tool.poetry.source", "tool.pdm.source")
        listed = [index for table in tables for index in self.get(table, list[NamedIndex], [])]
        listed += [NamedIndex(url=url) for url in self.get("tool.uv.extra-index-url", list[str], [])]
        listed += [NamedIndex(url=url, format="flat") for url in self.get("tool.uv.find-links", list[str], [])]
        listed.append(NamedIndex(url=self.get("tool.uv.index-url", str, ""), default=True))
        return [index for index in listed if index.url]

    def sources(self) -> dict[str, list[PackageSource]]:
        """Return the sources of each package, by its normalised name."""
        tables = (self.get(table, _Sources, {}) for table in ("tool.poetry.dependencies", "tool.uv.sources"))
        return {canonicalize_name(name): sources for table in tables for name, sources in table.items()}

    def get(self, dotted: str, kind: type[_T], default: _T) -> _T:
        """Return the value of a dotted key. Raise InputError if it is not of this kind."""
        if (value := self._at(dotted)) is None:
            return default
        try:
            return TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            message = f"{self.place(dotted.rpartition('.')[2])}: `{dotted}` is not valid: {describe_problems(error)}."
            raise InputError(message, "Fix that value.") from None

    def place(self, fragment: str) -> str:
        """Return the file and line of a text, by searching for it. tomllib keeps no line numbers."""
        return place_of(fragment, self.path, self.text)

    def _at(self, dotted: str) -> Any:
        value: Any = self.tables
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


def place_of(fragment: str, path: Path, text: str) -> str:
    """Return the file and the line where a text first stands, for choice in quotes or at the start of a line."""
    forms = (f'"{fragment}"', f"'{fragment}'", f'"{fragment}', f"'{fragment}", f"\n{fragment}", fragment)
    start = next((offset for form in forms if (offset := text.find(form)) >= 0), None)
    return str(path) if start is None else f"{path}, line {text.count(chr(10), 0, start + 1) + 1}"


def parse_requires_python(bounds: str, place: str) -> RequiresPython:
    try:
        required = RequiresPython(SpecifierSet(bounds), place)
        required.allows_some("3.12")  # A number of thousands of digits fails only when it is used.
    except ValueError:
        message = f"{place}: '{shortened(bounds)}' is not a range of versions."
        raise InputError(message, 'Write it as in requires-python = ">=3.10".') from None
    return required
