"""What the cache holds, and removing what can be made again."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gpuenv.engine import NoEngineError, connect
from gpuenv.engine.leftovers import containers_were_left
from gpuenv.faults import claims
from gpuenv.faults.scratch import sweep_scratch
from gpuenv.lock.conda import INDEX_FOLDER
from gpuenv.lock.stubs import STUBS_LOCK
from gpuenv.matrix import frameworks
from gpuenv.model import Model
from gpuenv.paths import cache_dir

ARCHIVE_LOCK = "archive"
"""Held while an archive is saved or loaded."""
_DAY = 86400
_STILL_WRITTEN_SECONDS = 3600


@dataclass(frozen=True)
class _Part:
    folder: str
    holds: str
    pruned: bool = True
    builds_need_it: bool = False
    """A build relies on these staying once it has seen them. The rest it reads in one go, or makes again."""


_PARTS = (
    _Part("files", "downloaded packages, whole and partial", builds_need_it=True),
    _Part("bases", "bootstrapped Debian systems", builds_need_it=True),
    _Part("tools", "unpacked installers", builds_need_it=True),
    _Part("contexts", "build folders", builds_need_it=True),
    _Part("conda-forge", "conda-forge's index", builds_need_it=True),
    _Part("built", "which image each Dockerfile gave", builds_need_it=True),
    _Part("inventories", "what audits read from images"),
    _Part("rehearsals", "passed rehearsals"),
    _Part("certificates", "certificates", pruned=False),
    _Part("homes", "HOME of `gpuenv run`, with its JIT caches", pruned=False),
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
    sizes = {part: [each.size for each in _entries(part)] for part in _PARTS}
    return tuple(
        Usage(folder=part.folder, holds=part.holds, files=len(each), size=sum(each), pruned=part.pruned)
        for part, each in sizes.items()
    )


def prune(unused_days: float = 30) -> Pruned:
    """Removes what has not been used for that long, and what interrupted commands left behind."""
    removed: list[int] = []
    _sweep()
    with _builds_held_off() as idle:
        parts = [part for part in _PARTS if part.pruned and (idle or not part.builds_need_it)]
        for part in parts:
            removed += _remove(each for each in _entries(part) if _is_stale(each, part, unused_days))
        if idle:
            shutil.rmtree(cache_dir() / "contexts", ignore_errors=True)
    in_use = tuple(part.folder for part in _PARTS if part.pruned and part not in parts)
    return Pruned(files=len(removed), size=sum(removed), in_use=in_use)


def _sweep() -> None:
    """Whatever a killed command had claimed, at any age."""
    in_parts = (each.path for part in _PARTS if part.pruned for each in _entries(part))
    with_claims = {path.parent for path in in_parts if path.suffix == claims.SUFFIX}
    for folder in (None, cache_dir(), *with_claims, *(cache_dir() / "certificates").glob("*")):
        sweep_scratch(folder)
    for engine in ("docker", "podman"):
        if containers_were_left():
            with suppress(NoEngineError), connect(engine):
                pass  # Connecting removes them.


@dataclass(frozen=True)
class _Entry:
    path: Path
    size: int
    idle_seconds: float


def _entries(part: _Part) -> Iterator[_Entry]:
    """Links are not followed. Other processes may be removing files meanwhile."""
    pending = [cache_dir() / part.folder]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            for path in list(pending.pop().iterdir()):
                if path.is_dir() and not path.is_symlink():
                    pending.append(path)
                    continue
                with suppress(FileNotFoundError):
                    facts = path.lstat()
                    # Most of a build folder is hard links to files that are counted already.
                    size = 0 if part.folder == "contexts" and facts.st_nlink > 1 else facts.st_size
                    yield _Entry(path, size, time.time() - max(facts.st_atime, facts.st_mtime))


def _is_stale(entry: _Entry, part: _Part, unused_days: float) -> bool:
    if part.folder == "contexts":
        return True  # A build removes its own, unless it is killed.
    if part.folder == "conda-forge" and not entry.path.is_relative_to(cache_dir() / INDEX_FOLDER):
        return True  # An earlier gpuenv's, which kept a mirror's address with its password.
    # `gpuenv lock` and `gpuenv render` write these too, and are not held off.
    if entry.path.suffix in (".part", ".tmp", claims.SUFFIX):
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
    folder = cache_dir() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    # A build holds its context's lock from before its first look at the cache to its end.
    names = {f"context-{each.name}" for each in frameworks()} | {each.name for each in folder.glob("context-*")}
    with ExitStack() as held:
        idle = True
        try:
            for name in sorted({*names, ARCHIVE_LOCK, STUBS_LOCK}):
                # Long enough for another prune to finish.
                held.enter_context(FileLock(folder / name, timeout=0.5))
        except Timeout:
            held.close()
            idle = False
        yield idle
