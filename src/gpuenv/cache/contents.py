"""What the cache holds, and removing what can be made again.

The folder may be shared with the user's own files, so gpuenv's are known by their names, and no others are touched.
"""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gpuenv.download.blob_store import mutex_path
from gpuenv.engine import NoEngineError, connect
from gpuenv.engine.orphans import has_orphaned_containers
from gpuenv.image.build_folder import remove_build_folder, written_files
from gpuenv.lock.conda_forge.solve import INDEX_FOLDER
from gpuenv.lock.driver_stubs import STUBS_LOCK
from gpuenv.matrix import frameworks
from gpuenv.model import Model
from gpuenv.system.files import files_under
from gpuenv.system.paths import CacheFolder, cache_dir, user_data_dir
from gpuenv.system.tempfiles import remove_orphaned_temporary_files

ARCHIVE_LOCK = "archive"
"""The name of the mutex that is held while an archive is saved or loaded."""
_SECONDS_PER_DAY = 86400
_ABANDONED_DOWNLOAD_SECONDS = 3600
_HASH = "[0-9a-f]{64}"
_BLOB = r"([0-9a-f]{2})/\1[0-9a-f]{62}(\.part)?"
_LAYER = rf"{_HASH}\.(pieces|json|json\.sha256)"
_CONDA_INDEX = rf"(index/)?([0-9a-f]{{8}}\.(json|info\.json|shards-cache-v1)|shards-v1/{_HASH}\.msgpack)"
_APT_LISTS = rf"{_HASH}/(checksum|lists\.bin|lists/.+)"
_UV_CACHE = ".cache/uv"


@dataclass(frozen=True)
class _Part:
    """One folder of the cache, and how it is pruned."""

    folder: CacheFolder
    holds: str
    pattern: str | None
    """It matches the paths that gpuenv writes there. None: each folder in it lists its own files."""
    pruned: bool = True
    builds_need_it: bool = False
    """A build relies on these staying once it has seen them. The rest it reads in one go, or makes again."""
    subfolder: str = ""
    """The only place in the folder that is looked at. `pattern` is relative to it."""

    @property
    def path(self) -> Path:
        return self.folder.path / self.subfolder


_CONTEXTS = _Part(CacheFolder.CONTEXTS, "build folders", None, builds_need_it=True)
_TOOLS_HOME = _Part(CacheFolder.TOOLS_HOME, "uv's cache, for a user with no HOME", ".+", subfolder=_UV_CACHE)
_PARTS = (
    _Part(CacheFolder.FILES, "downloads, whole and partial, and compiled wheels", _BLOB, builds_need_it=True),
    _Part(CacheFolder.BASES, "bootstrapped Debian systems", rf"{_HASH}\.tar(\.sha256)?", builds_need_it=True),
    _Part(CacheFolder.LAYERS, "images' layers, without what their wheels hold", _LAYER, builds_need_it=True),
    _Part(CacheFolder.TOOLS, "unpacked installers", rf"{_HASH}(\.sha256)?", builds_need_it=True),
    _CONTEXTS,
    _Part(CacheFolder.CONDA_FORGE, "conda-forge's index", _CONDA_INDEX, builds_need_it=True),
    _Part(CacheFolder.APT, "apt's package lists", _APT_LISTS, builds_need_it=True),
    _Part(CacheFolder.BUILT, "which image each build gave, and what Git commits state", _HASH, builds_need_it=True),
    _Part(CacheFolder.INVENTORIES, "what audits read from images", rf"{_HASH}\.json(\.sha256)?"),
    _Part(CacheFolder.REHEARSALS, "passed rehearsals", rf"{_HASH}\.json(\.sha256)?"),
    _Part(CacheFolder.CERTIFICATES, "certificates that are not in the data folder", rf"{_HASH}/.+\.json", pruned=False),
    _Part(CacheFolder.RUN_HOMES, "HOME of `gpuenv run`, if it is not in the data folder", r"[0-9]+/.+", pruned=False),
    _TOOLS_HOME,
)


class Usage(Model):
    """How much one folder of the cache holds."""

    folder: str
    """Its name in the cache."""
    holds: str
    """What is in it, in words."""
    files: int
    """How many files it has."""
    size: int
    """In bytes."""
    pruned: bool
    """Whether `prune` covers it."""


class Pruned(Model):
    """What `prune` removed."""

    files: int
    """How many files."""
    size: int
    """In bytes."""
    in_use: tuple[str, ...]
    """The folders that were left alone, since a build is running."""


@dataclass(frozen=True)
class _CachedFile:
    path: Path
    size: int
    idle_seconds: float


def usage() -> tuple[Usage, ...]:
    """Return the number and size of gpuenv's files in each folder of the cache."""
    sizes = {part: [file.size for file in _cached_files(part)] for part in _PARTS}
    return tuple(
        Usage(
            folder=part.folder.value, holds=part.holds, files=len(file_sizes), size=sum(file_sizes), pruned=part.pruned
        )
        for part, file_sizes in sizes.items()
    )


def prune(unused_days: float = 30) -> Pruned:
    """Remove what has not been used for `unused_days`, and what interrupted commands left behind."""
    removed_sizes: list[int] = []
    _remove_orphans()
    with _blocking_builds() as no_build_runs:
        parts = [part for part in _PARTS if part.pruned and (no_build_runs or not part.builds_need_it)]
        for part in parts:
            if part is _CONTEXTS:
                removed_sizes += _remove_build_folders()
            elif part is _TOOLS_HOME:
                removed_sizes += _remove_uv_cache(unused_days)
            else:
                removed_sizes += _remove(file for file in _cached_files(part) if _is_stale(file, part, unused_days))
    in_use = tuple(part.folder.value for part in _PARTS if part.pruned and part not in parts)
    return Pruned(files=len(removed_sizes), size=sum(removed_sizes), in_use=in_use)


def _remove_orphans() -> None:
    """Remove the temporary files and containers of killed commands, at any age."""
    folders = [None, cache_dir(), *(part.path for part in _PARTS if part.pruned), *_build_folders()]
    for folder in (*folders, *(user_data_dir() / CacheFolder.CERTIFICATES).glob("*")):
        remove_orphaned_temporary_files(folder)
    for engine in ("docker", "podman"):
        if has_orphaned_containers():
            with suppress(NoEngineError), connect(engine):
                pass  # Connecting removes them.


def _remove_build_folders() -> list[int]:
    """Remove them at any age, since a build removes its own unless it is killed. Return the files' sizes."""
    sizes = [file.size for file in _cached_files(_CONTEXTS)]
    for folder in _build_folders():
        remove_build_folder(folder)
    return sizes


def _remove_uv_cache(unused_days: float) -> list[int]:
    """Remove all of it or none, since uv trusts a folder that has lost some files. Return the files' sizes."""
    files, folder = list(_cached_files(_TOOLS_HOME)), _TOOLS_HOME.path
    if files and not folder.is_symlink() and all(_is_unused(file, unused_days) for file in files):
        # A running uv holds this lock.
        with suppress(Timeout), FileLock(folder / ".lock", timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
            return [file.size for file in files]
    return []


def _remove(files: Iterable[_CachedFile]) -> Iterator[int]:
    for file in files:
        with suppress(FileNotFoundError):
            file.path.unlink()
            yield file.size


def _build_folders() -> list[Path]:
    return [path for path in _CONTEXTS.path.glob("*") if not path.is_symlink()]


def _cached_files(part: _Part) -> Iterator[_CachedFile]:
    for path in _paths_written_by_gpuenv(part):
        with suppress(FileNotFoundError):  # Another process may be removing files meanwhile.
            stat = path.lstat()
            # Most of a build folder is hard links to files that are counted already.
            size = 0 if part is _CONTEXTS and stat.st_nlink > 1 else stat.st_size
            yield _CachedFile(path, size, time.time() - max(stat.st_atime, stat.st_mtime))


def _paths_written_by_gpuenv(part: _Part) -> list[Path]:
    """List them all before any is removed, since one file may be the proof that another is gpuenv's."""
    if part.pattern is None:
        return [path for folder in _build_folders() for path in written_files(folder)]
    top, pattern = part.path, re.compile(part.pattern, re.DOTALL)
    matching = (path for path in files_under(top) if pattern.fullmatch(path.relative_to(top).as_posix()))
    return [path for path in matching if not (path.is_symlink() or _only_resembles_an_index(path))]


def _only_resembles_an_index(path: Path) -> bool:
    """Tell a file named by a date from rattler's index, which also has 8 hex digits but has an .info.json beside it."""
    return bool(re.fullmatch(r"[0-9a-f]{8}\.json", path.name)) and not path.with_suffix(".info.json").exists()


def _is_stale(file: _CachedFile, part: _Part, unused_days: float) -> bool:
    if part.folder is CacheFolder.CONDA_FORGE and not file.path.is_relative_to(cache_dir() / INDEX_FOLDER):
        return True  # An earlier gpuenv wrote it, and it may hold a mirror's URL with its password.
    # `gpuenv lock` and `gpuenv render` download too, and pruning does not block them.
    if file.path.suffix == ".part":
        return file.idle_seconds > _ABANDONED_DOWNLOAD_SECONDS
    return _is_unused(file, unused_days)


def _is_unused(file: _CachedFile, days: float) -> bool:
    return not days or file.idle_seconds > days * _SECONDS_PER_DAY


@contextmanager
def _blocking_builds() -> Iterator[bool]:
    """Yield True if no build is running. Then none starts before the block ends."""
    pattern = mutex_path("context-*")
    pattern.parent.mkdir(parents=True, exist_ok=True)
    # A build holds its context's lock from before its first look at the cache to its end.
    names = (ARCHIVE_LOCK, STUBS_LOCK, *(f"context-{framework.name}" for framework in frameworks()))
    paths = {*map(mutex_path, names), *pattern.parent.glob(pattern.name)}
    with ExitStack() as locks:
        no_build_runs = True
        try:
            for path in sorted(paths):
                # Long enough for another prune to finish.
                locks.enter_context(FileLock(path, timeout=0.5))
        except Timeout:
            locks.close()
            no_build_runs = False
        yield no_build_runs
