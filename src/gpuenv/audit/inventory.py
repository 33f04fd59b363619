"""The inventory: all that the audit needs to know about an image, for any GPU."""

from fnmatch import filter as matching
from functools import cached_property
from typing import Literal

from packaging.utils import canonicalize_name

from gpuenv.audit.elf import Elf
from gpuenv.audit.symbols import Symbols
from gpuenv.audit.tree import Tree
from gpuenv.lock.model import Lock
from gpuenv.model import Model


class Package(Model):
    """An installed Python, conda or Debian package."""

    kind: Literal["wheel", "conda", "deb"]
    """Which package manager's it is."""
    name: str
    """Normalised, for a wheel."""
    version: str
    """The installed version."""
    location: str = "/"
    """A wheel's site-packages, or a conda package's environment."""
    installer: str | None = None
    """Of a wheel: pip, uv, or conda where it only mirrors a conda package."""
    libraries: tuple[str, ...] = ()
    """The shared libraries that a wheel's RECORD lists."""
    build: str | None = None
    """A conda package's build string."""
    subdir: str | None = None
    """A conda package's platform."""
    channel: str | None = None
    """A conda channel's name, never its URL."""
    arch: str | None = None
    """A Debian package's architecture."""
    distro: str | None = None
    """Of a Debian package: ID-VERSION_ID of os-release, as in debian-12."""


class InstalledFramework(Model):
    """One copy of a framework in an image."""

    name: str
    """As in the matrices."""
    version: str
    """The installed version."""
    location: str
    """The site-packages that holds it, or the folder that a program is installed in."""
    python: str | None = None
    """The interpreter that imports it."""
    program: str | None = None
    """What starts a framework that is not a Python package."""
    distributions: tuple[str, ...] = ()
    """The Python packages that it consists of."""


class Inventory(Model):
    """An image's frameworks, packages, files and libraries. `audit` needs nothing else of the image."""

    frameworks: tuple[InstalledFramework, ...]
    """The one that the image's lock names comes first, then those of the Python on PATH."""
    packages: tuple[Package, ...]
    """Every installed package."""
    lock: Lock | None = None
    """The lock in the image, if gpuenv built it."""
    lock_problem: str | None = None
    """Why the image's lock could not be read."""
    env: dict[str, str]
    """The image's variables."""
    working_dir: str
    """Where its containers start."""
    files: tuple[str, ...]
    """The paths of its files."""
    links: dict[str, str]
    """The target of each symbolic link."""
    binaries: dict[str, Elf]
    """Every shared library and Python interpreter."""
    loader_cache: tuple[tuple[str, str], ...] = ()
    """The names and paths in ld.so.cache."""
    loader_folders: tuple[str, ...] = ()
    """The folders of ld.so.conf."""
    symbols: dict[str, Symbols] = {}
    """Of the libraries that define a framework's symbols, and of those that link to them."""

    def has_file(self, pattern: str) -> bool:
        """Return whether a file's or link's absolute path matches, as in `*/bin/ptxas`. `*` also matches slashes."""
        return bool(matching((*self.files, *self.links), pattern))

    def is_asked_for(self, framework: InstalledFramework) -> bool:
        """Return whether a framework is that of the lock's stack, or among the packages that the user named."""
        if not self.lock:
            return False
        named = self.lock.additions.package_names if self.lock.additions else set()
        return framework.name == self.lock.stack.framework or not named.isdisjoint(framework.distributions)

    def is_named(self, distribution: str) -> bool:
        """Return whether the image's project asks for a package itself, given its normalised name."""
        if not (self.lock and self.lock.additions):
            return False
        editable = (canonicalize_name(package.name) for package in self.lock.editable)
        return distribution in (*self.lock.additions.package_names, *editable)

    def is_excused(self, distribution: str) -> bool:
        """Return whether the image's project names a package under `skip_imports`, given its normalised name."""
        return bool(self.lock and self.lock.additions and self.lock.additions.excuses(distribution))

    def is_dependency(self, framework: InstalledFramework) -> bool:
        """Return whether a framework was locked only because another package needs it."""
        locked = {file.name for file in self.lock.pip} if self.lock else set()
        return not (self.is_asked_for(framework) or locked.isdisjoint(framework.distributions))

    @cached_property
    def tree(self) -> Tree:
        """The image's files and links, for looking up paths."""
        return Tree(self.files, self.links)
