"""One pass over a file system's entries, which keeps only what an inventory needs."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from io import SEEK_END
from typing import IO, Any

from gpuenv.audit import find_frameworks, ldconfig, packages
from gpuenv.audit.elf import Elf, read_elf
from gpuenv.audit.inventory import Inventory, Package
from gpuenv.audit.rootfs import File, RootfsEntry
from gpuenv.audit.symbols import Symbols, read_symbols
from gpuenv.audit.tree import Tree
from gpuenv.errors import InputError
from gpuenv.image_layout import LOCK_PATH, WHOLE_LOCK_PATH
from gpuenv.lock.lockfile import parse_lock
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.libraries import matches
from gpuenv.system.files import MAX_TEXT_BYTES

MAX_FILES = 2_000_000
MAX_RECORD_BYTES = 32 << 20
MAX_KEPT_BYTES = 512 << 20
"""The limit on all paths, package records and library tables together."""

_SMALL_TEXT_BYTES = 64 << 10
_DPKG_STATUS = "/var/lib/dpkg/status"
# Files are chosen by the end of their path, so that a hard link's first name in a tar stream is chosen too.
_BINARY = re.compile(r".*\.so(\.\d[\w.-]*)?|python[\d.]*[mt]?")
_BULK = (".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh", ".gz")
"""The suffixes of most of an image's files. None of these is read."""
_NOT_BINARY = (*_BULK, ".debug", ".hmac", ".json", ".txt", ".conf", ".cache")


def take_inventory(
    entries: Iterable[RootfsEntry], env: Mapping[str, str], working_dir: str = "", *, matrix: Matrix | None = None
) -> Inventory:
    """Read a file system's entries into an inventory. Raise InputError if there is too much to keep."""
    scan = _Scan(env, matrix or builtin())
    for entry in entries:
        scan.add(entry)
    return scan.finish(working_dir or "/")


class _Scan:
    def __init__(self, env: Mapping[str, str], matrix: Matrix) -> None:
        self._env, self._matrix = dict(env), matrix
        programs = (known.program for known in matrix.libraries.frameworks.values())
        self._text_names = {
            "os-release",
            "ld.so.conf",
            "INSTALLER",
            *(program.version_file for program in programs if program),
        }
        self._files: list[str] = []
        self._links: dict[str, str] = {}
        self._binaries: dict[str, Elf] = {}
        self._symbols: dict[str, Symbols] = {}
        self._interfaces = [known.symbols for known in matrix.libraries.frameworks.values() if known.symbols]
        self._texts: dict[str, str] = {}
        self._metadata: dict[str, tuple[str, str] | None] = {}
        self._records: dict[str, tuple[str, ...]] = {}
        self._conda: dict[str, Package | None] = {}
        self._loader_cache: tuple[tuple[str, str], ...] = ()
        self._bytes_left = MAX_KEPT_BYTES

    def add(self, entry: RootfsEntry) -> None:
        if len(self._files) + len(self._links) >= MAX_FILES:
            raise InputError(
                f"The image has more than {MAX_FILES:,} files, which is more than gpuenv audits.",
                "Keep data sets in a volume, outside the image.",
            )
        self._count(entry.path if isinstance(entry, File) else entry.path + entry.target)
        if isinstance(entry, File):
            self._files.append(entry.path)
            if not entry.path.endswith(_BULK):
                self._read(entry)
                for table in (self._binaries, self._symbols, self._texts, self._metadata, self._records, self._conda):
                    if entry.path in table:
                        self._count(str(table[entry.path]))
        elif entry.hard:
            self._files.append(entry.path)
            self._share(entry.target, entry.path)
        else:
            self._links[entry.path] = entry.target

    def _count(self, text: str) -> None:
        self._bytes_left -= len(text)
        if self._bytes_left < 0:
            raise InputError(
                f"The image's paths and records take more than {MAX_KEPT_BYTES >> 20} MB, too much to audit.",
                "Keep data sets in a volume, outside the image.",
            )

    def _read(self, entry: File) -> None:
        path = entry.path
        folder, _, name = path.rpartition("/")
        if _is_binary(path):
            with entry.open() as file:
                elf = self._binaries[path] = read_elf(file)
                if symbols := self._read_symbols(file, name, elf):
                    self._symbols[path] = symbols
        elif name.endswith(".egg-info") or (name in ("METADATA", "PKG-INFO") and folder.endswith("-info")):
            self._metadata[path] = packages.read_metadata(_text(entry, _SMALL_TEXT_BYTES))
        elif name == "RECORD" and folder.endswith(".dist-info"):
            self._records[path] = packages.read_record(_text(entry, MAX_RECORD_BYTES))
        elif folder.endswith("/conda-meta") and name.endswith(".json"):
            self._conda[path] = packages.read_conda_record(_text(entry, MAX_RECORD_BYTES), path)
        elif path == "/etc/ld.so.cache":
            with entry.open() as file:
                self._loader_cache = ldconfig.read_cache(_read_start(file, MAX_TEXT_BYTES))
        elif path == _DPKG_STATUS or (folder == f"{_DPKG_STATUS}.d" and not name.endswith(".md5sums")):
            self._texts[path] = _text(entry, MAX_RECORD_BYTES)
        elif name in self._text_names or folder == "/etc/ld.so.conf.d":
            self._texts[path] = _text(entry, _SMALL_TEXT_BYTES)
        elif path in (LOCK_PATH, WHOLE_LOCK_PATH):
            self._texts[path] = _text(entry, MAX_TEXT_BYTES)

    def _read_symbols(self, file: IO[bytes], name: str, elf: Elf) -> Symbols | None:
        for interface in self._interfaces:
            if matches(name, interface.libraries):
                return read_symbols(file, None)
            if any(matches(needed, interface.libraries) for needed in elf.needed):
                return read_symbols(file, interface.pattern)
        return None

    def _share(self, target: str, path: str) -> None:
        tables: list[dict[str, Any]] = [self._texts, self._metadata, self._records]
        if _is_binary(path):
            tables += (self._binaries, self._symbols)
        for table in tables:
            if target in table:
                table[path] = table[target]

    def finish(self, working_dir: str) -> Inventory:
        tree = Tree(self._files, self._links)

        def text_of(path: str) -> str:
            return self._texts.get(tree.file(path) or "", "")

        distro = packages.read_distro(text_of("/etc/os-release") or text_of("/usr/lib/os-release"))
        statuses = (text for path, text in self._texts.items() if path.startswith(_DPKG_STATUS))
        debs = [package for text in statuses for package in packages.read_dpkg_status(text, distro)]
        installed = sorted(
            [*debs, *filter(None, self._conda.values()), *self._wheels(tree)],
            key=lambda package: (package.kind, package.location, package.name, package.version, package.arch or ""),
        )
        lock, problem = None, None
        if lock_path := next(filter(tree.file, (WHOLE_LOCK_PATH, LOCK_PATH)), None):
            try:
                lock = parse_lock(text_of(lock_path), lock_path)
            except InputError as error:
                problem = error.message
        return Inventory(
            frameworks=find_frameworks.installed_frameworks(
                installed, self._texts, tree, self._env, lock.stack.framework if lock else None, self._matrix
            ),
            packages=tuple(installed),
            lock=lock,
            lock_problem=problem,
            env=self._env,
            working_dir=working_dir,
            files=tuple(sorted(self._files)),
            links=dict(sorted(self._links.items())),
            binaries=dict(sorted(self._binaries.items())),
            loader_cache=self._loader_cache,
            loader_folders=ldconfig.configured_folders(tree, text_of),
            symbols=dict(sorted(self._symbols.items())),
        )

    def _wheels(self, tree: Tree) -> Iterator[Package]:
        for path, metadata in self._metadata.items():
            info = path if path.endswith(".egg-info") else posixpath.dirname(path)
            site = posixpath.dirname(info)
            if metadata and find_frameworks.is_site_packages(site, tree, self._env):
                recorded = self._records.get(f"{info}/RECORD", ())
                yield Package(
                    kind="wheel",
                    name=metadata[0],
                    version=metadata[1],
                    location=site,
                    installer=self._texts.get(f"{info}/INSTALLER", "").strip()[:40] or None,
                    libraries=tuple(posixpath.normpath(posixpath.join(site, library)) for library in recorded),
                )


def _is_binary(path: str) -> bool:
    name = path.rpartition("/")[2]
    if not (".so" in name or (name.startswith("python") and "/bin/" in path)):
        return False
    return bool(_BINARY.fullmatch(name)) and not name.endswith(_NOT_BINARY)


def _text(entry: File, limit: int) -> str:
    with entry.open() as file:
        return _read_start(file, limit).decode(errors="replace")


def _read_start(file: IO[bytes], limit: int) -> bytes:
    # Asking for `most` would allocate that much for every small file.
    size = file.seek(0, SEEK_END)
    file.seek(0)
    return file.read(min(size, limit))
