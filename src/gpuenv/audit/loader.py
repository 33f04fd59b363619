"""A model of glibc's dynamic loader that works on an inventory."""

import copy
import posixpath
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import chain

from gpuenv._compat import keep_released_names
from gpuenv.audit.elf import Elf
from gpuenv.audit.inventory import Inventory
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.libraries import matches

_DEBIAN_FOLDERS = ("/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib", "/usr/lib")
_OTHER_FOLDERS = ("/lib64", "/usr/lib64")
_ORIGIN = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}")
_UNREAD = Elf.model_construct()
"""For a link to a file that is not named like a library, and so was not read."""


@dataclass(frozen=True)
class Route:
    """A step of the library search, such as LD_LIBRARY_PATH or a library's RUNPATH."""

    name: str
    folders: Sequence[str] = ()
    only_if: str | None = None
    """What must happen first, for a route that does not work by itself."""


@dataclass(frozen=True, eq=False)
class LoadedLibrary:
    """A library that the loader found, and how it found it."""

    path: str
    """The path as it was found, with links unresolved. $ORIGIN is taken from it."""
    real: str
    elf: Elf
    route: Route
    needed_by: "LoadedLibrary | None" = None
    """None for what was opened at run time: that inherits no RPATH from its caller."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


@dataclass
class LoadResult:
    """The libraries that one request loaded, and those that it could not."""

    loaded: list[LoadedLibrary] = field(default_factory=list)
    missing: list[tuple[str, LoadedLibrary]] = field(default_factory=list)
    """Each name, with the library that asked for it."""
    too_old: list[tuple[LoadedLibrary, str, LoadedLibrary]] = field(default_factory=list)
    """A library, the symbol version that it lacks, and the library that needs that."""


class Process:
    """The libraries of one process. The driver's count as present, since the host provides them."""

    def __init__(
        self,
        inventory: Inventory,
        first: Sequence[Route] = (),
        last: Sequence[Route] = (),
        *,
        matrix: Matrix | None = None,
    ) -> None:
        """`first` and `last` are where the program itself looks, before and after the loader."""
        self._inventory, self._tree = inventory, inventory.tree
        self._known = (matrix or builtin()).libraries
        self._first, self._last = first, last
        self._main: LoadedLibrary | None = None
        self._by_name: dict[str, LoadedLibrary] = {}
        self._by_file: dict[str, LoadedLibrary] = {}
        self._search_paths: dict[LoadedLibrary | None, list[Route]] = {}
        variable = inventory.env.get("LD_LIBRARY_PATH")
        self._variable = re.split("[:;]", variable) if variable else []
        self._cache: dict[str, str] = dict(reversed(inventory.loader_cache))
        self._system = _DEBIAN_FOLDERS if self._tree.has_folder(_DEBIAN_FOLDERS[1]) else _OTHER_FOLDERS

    @property
    def loaded(self) -> list[LoadedLibrary]:
        return list(self._by_file.values())

    def fork(self, *, with_own_search: bool) -> "Process":
        """Return a copy in which more can be loaded. `with_own_search` keeps the folders where the program looks."""
        child = copy.copy(self)
        if not with_own_search:
            child._first = child._last = ()
        child._by_name, child._by_file = dict(self._by_name), dict(self._by_file)
        return child

    def start(self, program: str) -> LoadResult:
        """Load a program, with LD_PRELOAD and all that they need."""
        result, real = LoadResult(), self._tree.file(program)
        if real and real in self._inventory.binaries:
            self._main = self._add(LoadedLibrary(real, real, self._inventory.binaries[real], Route("its path")), result)
            # The loader skips a preload that it cannot find.
            for name in re.findall(r"[^: ]+", self._inventory.env.get("LD_PRELOAD", "")):
                if preload := self.find(name, self._main):
                    self._add(LoadedLibrary(preload.path, preload.real, preload.elf, Route("LD_PRELOAD")), result)
            self._link(result)
        return result

    def open(self, library: LoadedLibrary) -> LoadResult:
        """Load what `find` returned, with all that it needs, as dlopen does."""
        result = LoadResult()
        self._add(library, result)
        self._link(result)
        return result

    def find(self, name: str, caller: LoadedLibrary | None = None) -> LoadedLibrary | None:
        """Return the library that dlopen would choose for a name or a path. A name may be a pattern."""
        if "/" in name:
            return self._at(self._expand(name, caller), Route("its path"))
        already_loaded = (
            (library for key, library in self._by_name.items() if fnmatchcase(key, name)) if "*" in name else iter(())
        )
        on_disk = (self._at(path, route) for path, route in self._candidates(name, caller))
        return self._by_name.get(name) or next(filter(None, chain(already_loaded, on_disk)), None)

    def _link(self, result: LoadResult) -> None:
        driver = self._known.driver.files
        queue = deque(result.loaded)
        while queue:
            library = queue.popleft()
            for name in library.elf.needed:
                if name not in self._by_name and matches(name, driver):
                    continue
                if not (dependency := self.find(name, library)):
                    result.missing.append((name, library))
                    continue
                if dependency.real not in self._by_file:
                    queue.append(
                        self._add(
                            LoadedLibrary(dependency.path, dependency.real, dependency.elf, dependency.route, library),
                            result,
                        )
                    )
                dependency = self._by_name[name] = self._by_file[dependency.real]
                # The loader does not check a library that defines no versions at all.
                lacking = [
                    version
                    for version in library.elf.needed_versions.get(name, ())
                    if version not in dependency.elf.versions
                ]
                if lacking and dependency.elf.versions:
                    result.too_old.append((dependency, lacking[0], library))

    def _add(self, library: LoadedLibrary, result: LoadResult) -> LoadedLibrary:
        if library.real not in self._by_file:
            self._by_file[library.real] = library
            self._by_name.setdefault(library.elf.soname or library.path, library)
            result.loaded.append(library)
        return self._by_file[library.real]

    def _at(self, path: str, route: Route) -> LoadedLibrary | None:
        if not (real := self._tree.file(path)):
            return None
        elf = self._inventory.binaries.get(real, _UNREAD)
        return None if elf.foreign else self._by_file.get(real) or LoadedLibrary(path, real, elf, route)

    def _candidates(self, name: str, caller: LoadedLibrary | None) -> Iterator[tuple[str, Route]]:
        def within(routes: Sequence[Route]) -> Iterator[tuple[str, Route]]:
            for route in routes:
                for folder in route.folders:
                    paths = self._tree.glob(folder, name) if "*" in name else [f"{folder}/{name}"]
                    yield from ((path, route) for path in paths)

        # A Python framework preloads only NVIDIA's libraries. A program's launcher puts its folders first for all.
        yield from within(self._first if self._main is None or matches(name, self._known.nvidia.files) else ())
        yield from within(self._search_path(caller))
        cached = [key for key in self._cache if fnmatchcase(key, name)] if "*" in name else [name]
        yield from ((self._cache[key], Route("ld.so.cache")) for key in cached if key in self._cache)
        yield from within([Route("the system's folders", self._system), *self._last])
        # NVIDIA's Container Toolkit runs ldconfig as a container starts. Other ways to pass a GPU do not.
        yield from within([Route("ld.so.conf", self._inventory.loader_folders, "ldconfig is run first")])

    def _search_path(self, caller: LoadedLibrary | None) -> list[Route]:
        caller = caller or self._main
        if caller not in self._search_paths:
            self._search_paths[caller] = list(self._routes(caller))
        return self._search_paths[caller]

    def _routes(self, caller: LoadedLibrary | None) -> Iterator[Route]:
        def route(name: str, folders: Sequence[str], owner: LoadedLibrary | None) -> Route:
            return Route(name, list(filter(self._tree.has_folder, (self._expand(folder, owner) for folder in folders))))

        if caller and not caller.elf.runpath:
            for ancestor in dict.fromkeys([*_ancestry(caller), *_ancestry(self._main)]):
                if ancestor.elf.rpath and not ancestor.elf.runpath:
                    yield route(f"the RPATH of {ancestor.name}", ancestor.elf.rpath, ancestor)
        yield route("LD_LIBRARY_PATH", self._variable, self._main)
        if caller:
            yield route(f"the RUNPATH of {caller.name}", caller.elf.runpath, caller)

    def _expand(self, path: str, owner: LoadedLibrary | None) -> str:
        if owner and "$" in path:
            path = _ORIGIN.sub(lambda _: posixpath.dirname(owner.path), path)
        return path if path.startswith("/") else f"{self._inventory.working_dir}/{path}"


def _ancestry(library: LoadedLibrary | None) -> Iterator[LoadedLibrary]:
    while library:
        yield library
        library = library.needed_by


keep_released_names(__name__)
