"""What a Python package's source files state about it. None of its code is run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

ReadFile = Callable[[str], str | None]
"""A function that returns the text of a file by its path in the package's folder, or None if there is no such file."""


@dataclass(frozen=True)
class PackageMetadata:
    """A package's name, version and needs. Each is None where only running its code would tell."""

    name: str | None = None
    version: str | None = None
    requires: tuple[str, ...] | None = None
    extras: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    requires_python: str | None = None
    read_from: tuple[str, ...] = ()
    """The files that `requires` comes from: pyproject.toml, setup.cfg or setup.py, then those that it reads."""


def read_metadata(read_file: ReadFile) -> PackageMetadata:
    """Read a package's pyproject.toml, setup.cfg and setup.py, as its build backend would. Raises ValueError."""
    raise NotImplementedError
