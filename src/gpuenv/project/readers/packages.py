"""Reading what a Python package in the project needs, from its pyproject.toml, setup.cfg or setup.py."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.errors import InputError
from gpuenv.lock.model import LocalPackage
from gpuenv.lock.python.source_trees import BUILD_FILES
from gpuenv.model import digest_of
from gpuenv.net.urls import redact
from gpuenv.parsing.documents import parse_toml
from gpuenv.parsing.package_metadata import PackageMetadata, read_metadata
from gpuenv.project.pyproject import Pyproject, parse_requires_python, place_of
from gpuenv.project.readers.corrections import can_apply
from gpuenv.project.readers.entries import PathEntry, add_entry, add_path
from gpuenv.project.readers.tool_tables import ToolTables
from gpuenv.system.files import read_text, sha256_of
from gpuenv.text import shortened, some_of

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_PYPROJECT = "pyproject.toml"
_REQUIREMENTS_FILES = ("*requirements*.txt", "requirements/*.txt")
_MAX_PACKAGES = 100


def is_package(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in BUILD_FILES)  # noqa: PTH113  # Path's raises for a long name


def read_package_file(found: "Requirements", path: Path, extras: Collection[str], as_constraints: bool) -> None:
    """Add what the package of this file needs. The package itself is not installed."""
    package = _PackageFiles(found, path.parent, path if path.suffix.lower() == ".toml" else None)
    if package.metadata.requires is None or (path.suffix.lower() != ".toml" and path.name not in BUILD_FILES):
        raise InputError(
            f"{path} does not list `dependencies` or `install_requires` that can be read without running it.",
            "Name a requirements.txt, or install the package with `-e .` under `pip` in gpuenv.yaml.",
        )
    if missing := package.unknown_extras(extras):
        known = some_of(list(package.metadata.extras), 20) or "none"
        raise InputError(f"{path} states no extra {shortened(missing[0])}.", f"Its extras are: {known}.")
    package.add_requirements(extras, is_root=True, as_constraints=as_constraints)


def add_local_package(
    found: "Requirements", folder: Path, extras: Collection[str], place: str, name: str | None = None
) -> None:
    """Add a package in a folder of the project, with what it needs where its files state that."""
    path = folder.resolve().relative_to(found.folder.resolve()).as_posix()
    earlier = next((package for package in found.local if package.path == path), None)
    all_extras = tuple(sorted({*map(canonicalize_name, extras), *(earlier.extras if earlier else ())}))
    if earlier and earlier.extras == all_extras:
        return
    if len(found.local) > _MAX_PACKAGES:
        raise InputError(f"{place}: there are more than {_MAX_PACKAGES} local packages.", "Name fewer.")
    package = _PackageFiles(found, found.folder / path)
    if canonicalize_name(package.metadata.name or name or "") in found.dropped:
        return
    missing = package.unknown_extras(all_extras)
    is_known = package.metadata.requires is not None and not (missing and package.text_of("setup.py"))
    if is_known and missing:
        found.note(f"{place}: {path} has no extra {some_of(missing)}. As for pip, that adds nothing.")
    digests = {"metadata_digest": None if is_known else package.digest(), "build_digest": package.build_digest()}
    added = LocalPackage(path=path, extras=all_extras, **digests)
    found.local = [*(other for other in found.local if other is not earlier), added]
    if name := package.metadata.name or name:
        found.local_names[canonicalize_name(name)] = found.folder / path
    package.add_requirements(all_extras, is_root=path == ".")


def own_package_name(found: "Requirements") -> str | None:
    """Return the name of the package that the project's folder is, if its files state one."""
    with suppress(InputError):
        if name := _PackageFiles(found, found.folder).metadata.name:
            return canonicalize_name(name)
    return None


def expand_local_names(found: "Requirements") -> None:
    """Replace each requirement that names a local package, so that no index is asked for it."""
    while lines := [line for line in found.wanted if line.name in found.local_names]:
        found.wanted = [line for line in found.wanted if line.name not in found.local_names]
        for line in filter(can_apply, lines):
            add_local_package(found, found.local_names[line.name], line.extras, line.name)
    found.constraints = [line for line in found.constraints if line.name not in found.local_names]


class _PackageFiles:
    def __init__(self, found: "Requirements", folder: Path, pyproject_path: Path | None = None) -> None:
        self._found, self._folder = found, folder
        self._paths = {_PYPROJECT: pyproject_path or folder / _PYPROJECT}
        self._pyproject = Pyproject.read(self._paths[_PYPROJECT]) if self.text_of(_PYPROJECT) else None
        self.metadata = self._read_metadata()

    def text_of(self, name: str) -> str | None:
        path = self._path_of(name)
        if not os.path.isfile(path):  # noqa: PTH113
            return None
        self._found.require_reachable(path, str(self._folder / name))
        return read_text(path)

    def unknown_extras(self, extras: Iterable[str]) -> list[str]:
        return [extra for extra in extras if canonicalize_name(extra) not in self.metadata.extras]

    def digest(self) -> str:
        """Return a digest of the files that are likely to decide what it needs."""
        listed = (path for pattern in (*BUILD_FILES, *_REQUIREMENTS_FILES) for path in self._folder.glob(pattern))
        files = (path for path in listed if path.is_file() and self._found.holds(path))
        return digest_of({path.relative_to(self._folder).as_posix(): sha256_of(path) for path in files})

    def build_digest(self) -> str:
        """Return a digest of its name and of what builds it, which the lock holds too."""
        build_system = parse_toml(self.text_of(_PYPROJECT) or "").get("build-system")
        return digest_of([self.metadata.name, str(build_system), self.metadata.has_extensions])

    def add_requirements(self, extras: Iterable[str], is_root: bool, as_constraints: bool = False) -> None:
        found, (texts, used_extras) = self._found, self._requirements(extras)
        is_new = self._folder.resolve() not in found.packages
        found.packages.setdefault(self._folder.resolve(), set()).update(used_extras)
        found.count(len(texts), self._folder)
        tables = ToolTables(found, self._pyproject, used_extras) if self._pyproject else None
        if is_new:
            self._add_python()
            self._note_unused_poetry_table()
        if is_new and tables:
            tables.add_settings(is_root)
        files = {self._path_of(name): self.text_of(name) or "" for name in self.metadata.read_from or BUILD_FILES}
        for text in texts:
            place = _place(text, files)
            for entry in tables.with_source(text) if tables and not as_constraints else [text]:
                if isinstance(entry, PathEntry):
                    add_path(found, entry, self._folder, place)
                else:
                    add_entry(found, entry, self._folder, place, as_constraints)

    def _requirements(self, extras: Iterable[str]) -> tuple[list[str], set[str]]:
        """Return its requirements and the extras in use. One that names the package itself stands for more extras."""
        own_name = canonicalize_name(self.metadata.name or "")
        used: set[str] = set(map(canonicalize_name, extras))
        pending = [*(self.metadata.requires or ())]
        pending += (text for extra in sorted(used) for text in self.metadata.extras.get(extra, ()))
        texts = []
        for text in pending:
            if canonicalize_name((line := Requirement(text)).name) != own_name:
                texts.append(text)
                continue
            for extra in sorted({*map(canonicalize_name, line.extras)} - used):
                used.add(extra)
                pending += self.metadata.extras.get(extra, ())
        return list(dict.fromkeys(texts)), used

    def _add_python(self) -> None:
        required = self._pyproject.requires_python() if self._pyproject else []
        if not required and self.metadata.requires_python:
            path = self._path_of((*self.metadata.read_from, "setup.py")[0])
            required = [parse_requires_python(self.metadata.requires_python, str(path))]
        self._found.requires_python += required

    def _note_unused_poetry_table(self) -> None:
        listed = self._pyproject.get("tool.poetry.dependencies", dict[str, object], {}) if self._pyproject else {}
        texts = chain(self.metadata.requires or (), *self.metadata.extras.values())
        stated = {"python", *(canonicalize_name(Requirement(text).name) for text in texts)}
        if unused := [name for name in listed if canonicalize_name(name) not in stated]:
            self._found.note(
                f"{self._paths[_PYPROJECT]}: these of [tool.poetry.dependencies] are skipped, "
                f"since a build of the package would not ask for them: {some_of(unused)}."
            )

    def _read_metadata(self) -> PackageMetadata:
        try:
            return read_metadata(self.text_of)
        except ValueError as error:
            # The reason begins with the name of a file in the package's folder.
            name, rest = re.split(r"(?=[,: ]|$)", redact(str(error)), maxsplit=1)
            where = self._path_of(name) if "." in name else f"{self._folder}: {name}"
            raise InputError(f"{where}{rest}.", "Fix that file.") from None

    def _path_of(self, name: str) -> Path:
        return self._paths.get(name, self._folder / name)


def _place(text: str, files: dict[Path, str]) -> str:
    name = Requirement(text).name
    path = next((path for path in reversed(files) if name in files[path]), next(iter(files)))
    return place_of(name, path, files[path])
