"""The shared libraries that matter (libraries.yaml), and how each framework loads them (`audit` in its file)."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

from gpuenv._compat import keep_released_names
from gpuenv.matrix.fields import Format, Range, Words
from gpuenv.matrix.versions import number, within
from gpuenv.model import Model
from gpuenv.stack import Dotted


class LoadedParts(Model):
    """Libraries that another opens at run time, and that must be of its own version."""

    of: str
    versions: Range
    opens: Words


class NvidiaLibraries(Model):
    """The files and wheels of CUDA's libraries and cuDNN."""

    files: Words
    wheels: Words
    """The wheels whose version is that of the libraries in them."""
    core: Words
    opaque: Words
    cuda: Words
    cudnn: Words
    parts: tuple[LoadedParts, ...]
    sonames: dict[Range, dict[str, Dotted]]
    ptx_isa: dict[Dotted, Dotted]

    def soname(self, stem: str, cuda: str | None, cudnn: str | None) -> str:
        """Return the name by which a build for this CUDA and cuDNN opens a library, or a pattern if it is unknown."""
        if stem in self.cudnn:
            return f"{stem}.so.{number(cudnn)[0] if cudnn else '*'}"
        numbers = next((row for bounds, row in self.sonames.items() if cuda and within(cuda, bounds)), {})
        return f"{stem}.so.{numbers.get(stem, '*')}"

    def cuda_of_ptx(self, isa: tuple[int, int]) -> str:
        """Return the CUDA release that introduced a PTX ISA version."""
        first = max((row for row in self.ptx_isa if number(row) <= isa), key=number, default=min(self.ptx_isa))
        (first_major, first_minor), (major, minor) = number(first), number(self.ptx_isa[first])
        return f"{major + max(0, isa[0] - first_major)}.{minor + max(0, isa[1] - first_minor)}"


class DriverLibraries(Model):
    """The files of the NVIDIA driver."""

    files: Words
    opened: Words
    """The names by which CUDA reaches the driver."""
    kept_in: Words


class LibrarySearchPath(Model):
    """Folders from which a framework loads libraries by path, before or after asking the loader."""

    releases: Range = ""
    order: Literal["first", "last"]
    folders: Words
    """Patterns under site-packages or the program's folder, or absolute. They may use the image's $VARIABLES."""
    only_if: str | None = None
    """What the user must do for it to happen."""


class Program(Model):
    """How to recognise a framework that is not a Python package. Paths are relative to its folder."""

    command: str
    version_file: str
    version_pattern: str


class ExtensionSymbols(Model):
    """The symbols that compiled extensions take from a framework."""

    libraries: Words
    """The names of the libraries that define them."""
    namespaces: Words
    """Of C++."""
    prefixes: Words = ()
    """Of C functions."""

    @property
    def pattern(self) -> str:
        """A regular expression that matches the start of such a symbol, as the compiler spells it."""
        mangled = "|".join(f"{len(name)}{re.escape(name)}" for name in self.namespaces)
        return "|".join([f"_Z(?:T[VISHW]|GV)?N[KRO]*(?:{mangled})", *map(re.escape, self.prefixes)])


class FrameworkLibraries(Model):
    """The `audit` section of a framework's file: its libraries, and how it loads them."""

    program: Program | None = None
    core: Words
    """Patterns under site-packages or the program's folder, in the order of loading. A release need not have all."""
    optional: Words = ()
    """Libraries whose faults break only some operations."""
    opens: Words = ()
    """What it opens by name at run time. A name without .so is completed from `sonames`."""
    opens_releases: Range = ""
    may_lack: Words = ()
    """Libraries that only its rarely used parts need."""
    looks_in: tuple[LibrarySearchPath, ...] = ()
    symbols: ExtensionSymbols | None = None


class LibraryTable(Model):
    """The content of libraries.yaml."""

    format: Format
    nvidia: NvidiaLibraries
    driver: DriverLibraries


class AuditSection(Model):
    """The `audit` key of a framework's file."""

    audit: FrameworkLibraries


class KnownLibraries(LibraryTable):
    """The contents of libraries.yaml, with every framework's `audit` section."""

    frameworks: dict[str, FrameworkLibraries]


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


keep_released_names(__name__)
