"""What the cache holds, and removing what can be made again.

The folder may be shared with the user's own files, so gpuenv's are known by their names, and no others are touched.
"""

import re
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
from gpuenv.system.paths import cache_dir, user_data_dir
from gpuenv.system.tempfiles import remove_orphaned_temporary_files

ARCHIVE_LOCK = "archive"
"""Held while an archive is saved or loaded."""
_DAY = 86400
_STILL_WRITTEN_SECONDS = 3600
_HASH = "[0-9a-f]{64}"
_RATTLERS = rf"(index/)?([0-9a-f]{{8}}\.(json|info\.json|shards-cache-v1)|shards-v1/{_HASH}\.msgpack)"


@dataclass(frozen=True)
class _Part:
    folder: str
    holds: str
    names: str | None
    """A pattern for the paths that gpuenv writes there. None: each folder lists its own."""
    pruned: bool = True
    builds_need_it: bool = False
    """A build relies on these staying once it has seen them. The rest it reads in one go, or makes again."""


_CONTEXTS = _Part("contexts", "build folders", None, builds_need_it=True)
_PARTS = (
    _Part("files", "downloads, whole and partial", r"([0-9a-f]{2})/\1[0-9a-f]{62}(\.part)?", builds_need_it=True),
    _Part("bases", "bootstrapped Debian systems", rf"{_HASH}\.tar(\.sha256)?", builds_need_it=True),
    _Part("tools", "unpacked installers", rf"{_HASH}(\.sha256)?", builds_need_it=True),
    _CONTEXTS,
    _Part("conda-forge", "conda-forge's index", _RATTLERS, builds_need_it=True),
    _Part("built", "which image each Dockerfile gave", _HASH, builds_need_it=True),
    _Part("inventories", "what audits read from images", rf"{_HASH}\.json(\.sha256)?"),
    _Part("rehearsals", "passed rehearsals", rf"{_HASH}\.json(\.sha256)?"),
    _Part("certificates", "certificates that are not in the data folder", rf"{_HASH}/.+\.json", pruned=False),
    _Part("homes", "HOME of `gpuenv run`, if it is not in the data folder", r"[0-9]+/.+", pruned=False),
)


class Usage(Model):
    folder: str
    holds: str
    files: int
    size: int
    pruned: bool
    """Whether `prune` covers it."""


class Pruned(Model):
    files: int
    size: int
    in_use: tuple[str, ...]
    """The folders that were left alone, since a build is running."""


def usage() -> tuple[Usage, ...]:
    sizes = {part: [entry.size for entry in _entries(part)] for part in _PARTS}
    return tuple(
        Usage(folder=part.folder, holds=part.holds, files=len(file_sizes), size=sum(file_sizes), pruned=part.pruned)
        for part, file_sizes in sizes.items()
    )


def prune(unused_days: float = 30) -> Pruned:
    """Removes what has not been used for that long, and what interrupted commands left behind."""
    removed: list[int] = []
    _sweep()
    with _builds_held_off() as idle:
        parts = [part for part in _PARTS if part.pruned and (idle or not part.builds_need_it)]
        for part in (part for part in parts if part is not _CONTEXTS):
            removed += _remove(entry for entry in _entries(part) if _is_stale(entry, part, unused_days))
        if idle:
            # A build removes its own, unless it is killed.
            removed += [entry.size for entry in _entries(_CONTEXTS)]
            for folder in _build_folders():
                remove_build_folder(folder)
    in_use = tuple(part.folder for part in _PARTS if part.pruned and part not in parts)
    return Pruned(files=len(removed), size=sum(removed), in_use=in_use)


def _sweep() -> None:
    """Whatever a killed command had claimed, at any age."""
    folders = [None, cache_dir(), *(cache_dir() / part.folder for part in _PARTS if part.pruned), *_build_folders()]
    for folder in (*folders, *user_data_dir().glob("certificates/*")):
        remove_orphaned_temporary_files(folder)
    for engine in ("docker", "podman"):
        if has_orphaned_containers():
            with suppress(NoEngineError), connect(engine):
                pass  # Connecting removes them.


@dataclass(frozen=True)
class _Entry:
    path: Path
    size: int
    idle_seconds: float


def _build_folders() -> list[Path]:
    return [path for path in (cache_dir() / _CONTEXTS.folder).glob("*") if not path.is_symlink()]


def _own_files(part: _Part) -> list[Path]:
    """Listed before any is removed, since one file may vouch for another."""
    top = cache_dir() / part.folder
    if part.names is None:
        return [path for folder in _build_folders() for path in written_files(folder)]
    named = (path for path in files_under(top) if re.fullmatch(part.names, path.relative_to(top).as_posix(), re.S))
    return [path for path in named if not (path.is_symlink() or _only_resembles_an_index(path))]


def _only_resembles_an_index(path: Path) -> bool:
    """rattler's 8 hex digits may as well be a date. Its own index has an .info.json beside it."""
    return bool(re.fullmatch(r"[0-9a-f]{8}\.json", path.name)) and not path.with_suffix(".info.json").exists()


def _entries(part: _Part) -> Iterator[_Entry]:
    """Other processes may be removing files meanwhile."""
    for path in _own_files(part):
        with suppress(FileNotFoundError):
            facts = path.lstat()
            # Most of a build folder is hard links to files that are counted already.
            size = 0 if part is _CONTEXTS and facts.st_nlink > 1 else facts.st_size
            yield _Entry(path, size, time.time() - max(facts.st_atime, facts.st_mtime))


def _is_stale(entry: _Entry, part: _Part, unused_days: float) -> bool:
    if part.folder == "conda-forge" and not entry.path.is_relative_to(cache_dir() / INDEX_FOLDER):
        return True  # An earlier gpuenv's, which kept a mirror's address with its password.
    # `gpuenv lock` and `gpuenv render` download too, and are not held off.
    if entry.path.suffix == ".part":
        return entry.idle_seconds > _STILL_WRITTEN_SECONDS
    return not unused_days or entry.idle_seconds > unused_days * _DAY


def _remove(entries: Iterable[_Entry]) -> Iterator[int]:
    for entry in entries:
        with suppress(FileNotFoundError):
            entry.path.unlink()
            yield entry.size


@contextmanager
def _builds_held_off() -> Iterator[bool]:
    """Yields whether no build is running. If so, none starts before the block ends."""
    pattern = mutex_path("context-*")
    pattern.parent.mkdir(parents=True, exist_ok=True)
    # A build holds its context's lock from before its first look at the cache to its end.
    names = (ARCHIVE_LOCK, STUBS_LOCK, *(f"context-{framework.name}" for framework in frameworks()))
    paths = {*map(mutex_path, names), *pattern.parent.glob(pattern.name)}
    with ExitStack() as held:
        idle = True
        try:
            for path in sorted(paths):
                # Long enough for another prune to finish.
                held.enter_context(FileLock(path, timeout=0.5))
        except Timeout:
            held.close()
            idle = False
        yield idle
