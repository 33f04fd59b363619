"""Applying the sources, indexes, constraints and overrides that a pyproject.toml gives to uv, Poetry or PDM."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.errors import InputError
from gpuenv.lock.model import DROP
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.matrix.versions import number
from gpuenv.net.urls import redact, require_valid_urls
from gpuenv.parsing.poetry import poetry_requirements
from gpuenv.project.pyproject import NamedIndex, PackageSource, Pyproject
from gpuenv.project.readers.corrections import add_requirement, can_apply, comes_with_a_stack
from gpuenv.project.readers.entries import PathEntry
from gpuenv.project.readers.indexes import add_index, add_index_of, cuda_in, is_pypi
from gpuenv.system.paths import expand_home

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_URL_KEYS = {"git", "rev", "tag", "branch", "subdirectory", "url"}


class ToolTables:
    """The tables of one pyproject.toml, for the extras that are in use."""

    def __init__(self, found: "Requirements", pyproject: Pyproject, extras: Collection[str]) -> None:
        self._found, self._pyproject, self._extras = found, pyproject, extras
        self._folder = pyproject.path.parent
        self._sources, self._indexes = pyproject.sources(), pyproject.indexes()

    def add_settings(self, is_root: bool) -> None:
        """Add the indexes. As for uv, constraints and overrides count only in the project's own file."""
        add_named_indexes(self._found, self._indexes, self._pyproject)
        if not is_root:
            return
        for line, place in self._listed("constraint-dependencies"):
            add_requirement(self._found, line, place, as_constraint=True)
        overrides = [line for line, _ in self._listed("override-dependencies")]
        # An override whose marker never holds is uv's way to leave a package out.
        dropped = [line.name for line in (*overrides, *(line for line, _ in self._listed("exclude-dependencies")))]
        self._found.overrides |= dict.fromkeys(dropped, DROP)
        self._found.overrides |= {line.name: str(line) for line in overrides if can_apply(line)}

    def with_source(self, text: str) -> Iterator[str | PathEntry]:
        """Yield a requirement as its source changes it. If that is an index, add the index."""
        line = Requirement(text)
        name = canonicalize_name(line.name)
        sources = [source for source in self._sources.get(name, ()) if self._can_apply(source)]
        in_use = [source for source in sources if not source.extra or canonicalize_name(source.extra) in self._extras]
        if line.url or not sources:
            yield text
        elif comes_with_a_stack(name, self._found.matrices):
            self._follow_stack(name, in_use, sources)
            yield text
        else:
            yield self._from(in_use[0], line) if in_use else text

    def _follow_stack(self, name: str, in_use: list[PackageSource], sources: list[PackageSource]) -> None:
        """Take the CUDA of a framework's source. Where an extra chooses between CPU and GPU, the GPU's side counts."""
        for choices in (in_use, sources):
            cudas = filter(None, (cuda_in(self._index_url(source) or source.url or "") for source in choices))
            self._found.cuda = self._found.cuda or max(cudas, key=number, default=None)
        self._found.note(
            f"{self._pyproject.path}: the source of {name} is skipped, since the stack says where its GPU build is."
        )

    def _from(self, source: PackageSource, line: Requirement) -> str | PathEntry:
        name, extras, marker = canonicalize_name(line.name), sorted(line.extras), str(line.marker or "")
        if source.path or source.workspace:
            return PathEntry(source.path or self._member(name), tuple(extras), marker, name)
        if source.git or source.url:
            table = source.model_dump(include=_URL_KEYS, exclude_none=True) | {"extras": extras, "markers": marker}
            return requirements_of(name, table, self._pyproject)[0]
        if url := self._index_url(source):
            index = next(index for index in self._indexes if index.url == url)
            place = self._pyproject.place(url)
            if index.is_explicit and index.is_flat:
                _add_index(self._found, "find-links", url, self._pyproject)
            elif index.is_explicit and not is_pypi(url):
                add_index_of(self._found, name, require_valid_urls(url, place), self._folder, place)
        return str(line)

    def _member(self, name: str) -> str:
        """Return the folder of a workspace's member, relative to this file's."""
        root = self._found.folder / "pyproject.toml"
        for workspace in (self._pyproject, *([Pyproject.read(root)] if self._is_readable(root) else [])):
            patterns = workspace.get("tool.uv.workspace.members", list[str], [])
            relative = (p for p in patterns if p[:1] not in "/" and ".." not in p and "**" not in p)
            files = (path for p in (".", *relative) for path in workspace.path.parent.glob(f"{p}/pyproject.toml"))
            for path in filter(self._is_readable, files):
                if canonicalize_name(Pyproject.read(path).get("project.name", str, "")) == name:
                    return os.path.relpath(path.parent, self._folder)
        raise InputError(
            f"{self._pyproject.place('tool.uv.sources')}: no member of the workspace is named {name}.",
            "Check `members`. If it is in a Git submodule, run `git submodule update --init --recursive`.",
        )

    def _is_readable(self, path: Path) -> bool:
        return path.is_file() and self._found.holds(path)

    def _index_url(self, source: PackageSource) -> str | None:
        name = source.index or source.source
        return next((index.url for index in self._indexes if index.name == name), None)

    def _can_apply(self, source: PackageSource) -> bool:
        marker = source.marker or source.markers
        if source.group or source == PackageSource():
            return False
        return not marker or can_apply(parse_requirement(f"source ; {marker}", self._pyproject.place(marker)))

    def _listed(self, key: str) -> Iterator[tuple[Requirement, str]]:
        texts = self._pyproject.get(f"tool.uv.{key}", list[str], [])
        self._found.count(len(texts), self._pyproject.path)
        for text in texts:
            place = self._pyproject.place(text)
            yield parse_requirement(text, place), place


def add_named_indexes(found: "Requirements", indexes: list[NamedIndex], file: Pyproject) -> None:
    """Add the indexes that serve every package. PyPI is left to the host's settings, which may name a mirror."""
    for index in sorted(indexes, key=lambda index: not index.default):
        if not index.is_explicit and not is_pypi(index.url):
            option = "find-links" if index.is_flat else "index-url" if index.default else "extra-index-url"
            _add_index(found, option, index.url, file)


def _add_index(found: "Requirements", option: str, url: str, file: Pyproject) -> None:
    place = file.place(url)
    if "://" not in url:
        found.require_reachable(file.path.parent / expand_home(url), place)
    add_index(found, option, require_valid_urls(url, place), file.path.parent, place)


def requirements_of(name: str, value: object, file: Pyproject) -> list[str]:
    """Return a dependency in Poetry's form, which uv's and Pipenv's tables resemble, as requirements."""
    try:
        return poetry_requirements(name, value)
    except ValueError as error:
        raise InputError(f"{file.place(name)}: {redact(str(error))}.", "Fix that entry.") from None
