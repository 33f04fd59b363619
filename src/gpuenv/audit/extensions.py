"""What is wrong with a library that a package loads beside a framework."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from gpuenv.audit.checks import gpu_code
from gpuenv.audit.checks.linking import failure_cause
from gpuenv.audit.find_frameworks import interpreter_of
from gpuenv.audit.inventory import Inventory, Package
from gpuenv.audit.load_simulation import Startup
from gpuenv.audit.loader import Process
from gpuenv.audit.report import AuditFinding, error
from gpuenv.audit.symbols import DefinedSymbols
from gpuenv.matrix import Driver, Gpu, Matrix
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import agrees
from gpuenv.text import count_of, shortened, some_of

_CUDA_RUNTIME = re.compile(r"libcudart\b.*\.so\.(\d+)")


class Extensions:
    """Finds the faults of an image's libraries, as errors. The caller knows whether a library is loaded."""

    def __init__(self, inventory: Inventory, started: Sequence[Startup], driver: Driver | None, matrix: Matrix) -> None:
        self.inventory, self.matrix = inventory, matrix
        self._started, self._driver = started, driver
        self._defined: dict[Startup, DefinedSymbols | None] = {}

    @property
    def has_cuda_alone(self) -> bool:
        """Whether the image was built with no framework."""
        return any(startup.framework.is_cuda_alone for startup in self._started)

    def framework_of(self, path: str) -> Startup | None:
        """Return the framework that a library links to: the copy beside it, or else the image's first."""
        needed = self.inventory.binaries[path].needed
        linked = [
            startup
            for startup in self._started
            if startup.known.symbols and any(matches(name, startup.known.symbols.libraries) for name in needed)
        ]
        return min(linked, key=lambda startup: not path.startswith(f"{startup.installed.location}/"), default=None)

    def process_for(self, path: str, site: str) -> Process:
        """Return a new process, as it is just before a package in `site` loads this library."""
        beside = (startup for startup in self._started if startup.installed.location == site)
        # PyTorch may preload any CUDA runtime among NVIDIA's wheels, but that serves only what is loaded after it.
        if startup := (extended := self.framework_of(path)) or next(beside, None):
            return startup.process.fork(with_own_search=bool(extended))
        process = Process(self.inventory, matrix=self.matrix)
        process.start(interpreter_of(site, self.inventory.tree, self.inventory.env) or "")
        return process

    def missing_symbols(self, path: str) -> Iterator[AuditFinding]:
        startup, symbols = self.framework_of(path), self.inventory.symbols.get(path)
        if not (startup and symbols and symbols.needed and (defined := self._defined_by(startup))):
            return
        # The framework's own optional libraries are of its release, and may take symbols from each other.
        if (wheel := self._wheel_of(path)) and wheel.name in startup.installed.distributions:
            return
        absent = [name for name in symbols.needed if name not in defined]
        # A package's libraries may add to the framework's namespaces for each other.
        siblings = DefinedSymbols(self.inventory.symbols[other] for other in self._siblings(path)) if absent else ()
        if absent := [name for name in absent if name not in siblings]:
            yield error(
                "extension-mismatch",
                f"{path} needs {count_of(len(absent), 'symbol')} that {startup.label} lacks, such as "
                f"{shortened(min(absent, key=len))}. It was built for another release.",
            )

    def missing_libraries(self, path: str) -> Iterator[AuditFinding]:
        """Report only what no file of the image is named, since a package may load its dependencies by path."""
        needed = map(posixpath.basename, self.inventory.binaries[path].needed)
        driver = self.matrix.libraries.driver.files
        if missing := sorted(name for name in needed if name not in self._present and not matches(name, driver)):
            cause = failure_cause(missing[0], self.matrix)
            yield error(cause, f"{path} cannot be loaded: the image has no {some_of(missing)}.")

    def other_cuda(self, path: str) -> Iterator[AuditFinding]:
        startup = self.framework_of(path)
        major = startup and startup.cuda.version and startup.cuda.version.partition(".")[0]
        for match in filter(None, map(_CUDA_RUNTIME.match, self.inventory.binaries[path].needed)):
            if startup and major and match[1] != major:
                message = f"{path} was built for CUDA {match[1]}, and {startup.label} for CUDA {major}."
                yield error("extension-mismatch", message)

    def for_the_frameworks_cuda(self, paths: Sequence[str], site: str) -> list[str]:
        """Return those libraries that link no other major CUDA than the framework in a site-packages has."""
        beside = (startup for startup in self._started if startup.installed.location == site and startup.is_for_gpu)
        cuda = next((startup.cuda.version for startup in beside), None)

        def agrees_with_it(path: str) -> bool:
            linked = filter(None, map(_CUDA_RUNTIME.match, self.inventory.binaries[path].needed))
            return not cuda or all(agrees(cuda, match[1]) for match in linked)

        return list(filter(agrees_with_it, paths))

    def missing_code(self, paths: Sequence[str], gpus: Sequence[Gpu]) -> Iterator[AuditFinding]:
        """Report libraries that cannot run on a GPU, and warn of those that have only PTX for it."""
        kernels = gpu_code.extension_kernels(paths, self.inventory, self.matrix, is_core=True)
        return gpu_code.check_kernels(kernels, gpus, self._driver)

    @cached_property
    def _present(self) -> set[str]:
        files = map(posixpath.basename, (*self.inventory.binaries, *self.inventory.links))
        return {*files, *(library.elf.soname or "" for startup in self._started for library in startup.process.loaded)}

    def _defined_by(self, startup: Startup) -> DefinedSymbols | None:
        """Return the framework's symbols, or None if those of one of its libraries could not be read."""
        if startup not in self._defined:
            names = startup.known.symbols.libraries if startup.known.symbols else ()
            loaded = [library.real for library in startup.process.loaded]
            own = [path for path in loaded if matches(posixpath.basename(path), names)]
            folders = tuple({f"{posixpath.dirname(path)}/" for path in own})
            tables = self.inventory.symbols
            defining = (table for path, table in tables.items() if path in loaded or path.startswith(folders))
            self._defined[startup] = DefinedSymbols(defining) if own and tables.keys() >= set(own) else None
        return self._defined[startup]

    def _siblings(self, path: str) -> Iterator[str]:
        """Yield the libraries with symbols that this one names, or that came in its wheel or lie beside it."""
        needed, folder = self.inventory.binaries[path].needed, posixpath.dirname(path)
        in_its_wheel = wheel.libraries if (wheel := self._wheel_of(path)) else ()
        for other in self.inventory.symbols:
            if other in in_its_wheel or posixpath.dirname(other) == folder or posixpath.basename(other) in needed:
                yield other

    def _wheel_of(self, path: str) -> Package | None:
        return next((package for package in self.inventory.packages if path in package.libraries), None)
