"""What a project's files ask for, and the choice of a reader for each file."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from gpuenv.errors import InputError
from gpuenv.lock.model import LocalPackage
from gpuenv.lock.python.requirement import MAX_REQUIREMENTS
from gpuenv.matrix import Matrix, builtin
from gpuenv.net.urls import redact
from gpuenv.project.pythons import RequiresPython
from gpuenv.project.readers.conda_file import is_conda_list, read_conda_list, read_environment
from gpuenv.project.readers.locks import is_lock, read_lock_file
from gpuenv.project.readers.packages import read_package_file
from gpuenv.project.readers.pip_file import logical_lines, read_pip_line
from gpuenv.project.readers.pipfile import read_pipfile
from gpuenv.system.files import read_text
from gpuenv.text import shortened

_MAX_FILES = 100
_WITH_EXTRAS = re.compile(r"(.+\.(?:toml|py|cfg|lock))\[([\w\s.,-]*)\]", re.IGNORECASE)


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
    """The project's folder. No local package may be outside it."""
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
    confined: bool = False
    """Whether the file being read is the repository's, so that no path in it may lead out of `folder`."""
    has_project_file: bool = False
    """Whether the user has named the files in a gpuenv.yaml. During `init`, gpuenv has picked them."""
    dropped: Collection[str] = ()
    """The packages that the project's `overrides` drop."""
    packages: dict[Path, set[str]] = field(default_factory=dict)
    """The real folders of the packages whose requirements have been read, with the extras that were asked for."""
    local_names: dict[str, Path] = field(default_factory=dict)
    """The folder of each local package whose name is known."""

    @property
    def matrices(self) -> Matrix:
        return self.matrix or builtin()

    @property
    def files(self) -> list[Path]:
        """The files that have been read."""
        return sorted({path for path, _ in self._seen})

    def read(self, path: Path, as_constraints: bool = False) -> None:
        """Add a file of any kind, with those that it includes. Its name may end in extras: pyproject.toml[gpu]."""
        name, extras = split_extras(path.name)
        path = path.with_name(name) if name != path.name else path
        text, suffix = read_text(path), path.suffix.lower()
        if (path.resolve(), as_constraints) in self._seen and not extras:
            return
        self._seen.add((path.resolve(), as_constraints))
        if len(self._seen) > _MAX_FILES:
            raise InputError(f"The requirements include more than {_MAX_FILES} files.", "Merge some of them.")
        if not text.strip():
            self.note(f"{path} is empty.")
        elif is_lock(name):
            read_lock_file(self, path, text, extras)
        elif suffix in (".toml", ".py", ".cfg"):
            read_package_file(self, path, extras, as_constraints)
        elif suffix in (".yml", ".yaml"):
            read_environment(self, path)
        elif name == "Pipfile":
            read_pipfile(self, path)
        elif is_conda_list(text):
            read_conda_list(self, path, logical_lines(text))
        else:
            for number, line in logical_lines(text):
                self.count(1, path)
                read_pip_line(self, line, path, f"{path}, line {number}", as_constraints)

    def count(self, entries: int, path: Path) -> None:
        """Count a file's entries against the limit, before they are read."""
        self._entries += entries
        if self._entries > MAX_REQUIREMENTS:
            too_many = f"With {path}, there are more than {MAX_REQUIREMENTS:,} requirements and options."
            raise InputError(too_many, "Check that this is the right file.")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def holds(self, path: Path) -> bool:
        """Return whether a path, with its links followed, is in the project's folder."""
        return "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(self.folder.resolve())

    def require_reachable(self, path: Path, place: str, *, as_pip: bool = False) -> None:
        """Refuse a path that leads from one of the repository's files out of the project's folder.

        With `as_pip`, it is one that pip would follow, and gets only a note once the user has a project file.
        """
        if self.confined and not self.holds(path):
            problem = f"{place}: {shortened(redact(str(path)))} leads outside the project's folder."
            if not (as_pip and self.has_project_file):
                hint = "Copy it into the project, or name the file yourself on the command line."
                raise InputError(problem, hint, settings=("requirements",))
            self.note(problem)


def split_extras(name: str) -> tuple[str, tuple[str, ...]]:
    """Split an entry of `requirements`, such as pyproject.toml[gpu,train], into the file's name and the extras."""
    match = _WITH_EXTRAS.fullmatch(name)
    return (match[1], tuple(match[2].replace(",", " ").split())) if match else (name, ())
