"""The blob store: the cache's downloaded files, each under its SHA-256, and the mutexes that its users share."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.files import sha256_of
from gpuenv.system.paths import CacheFolder
from gpuenv.system.tempfiles import temporary_file


def cached_path(sha256: str) -> Path:
    """Return where the file of this hash is stored, whether or not it is there."""
    return CacheFolder.FILES.path / sha256[:2] / sha256


def is_cached(sha256: str) -> bool:
    """Return whether the store has the file. It is hashed, since one damaged on disk must not reach an image."""
    path = cached_path(sha256)
    return path.is_file() and sha256_of(path) == sha256


def store_blob(chunks: Iterable[bytes], expected: str | None = None) -> str:
    """Store the chunks as one file, and return its SHA-256. It is discarded if that is not the `expected` one."""
    digest = hashlib.sha256()
    with temporary_blob() as temporary:
        with temporary.open("wb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        if expected in (None, digest.hexdigest()):
            add_to_store(temporary, digest.hexdigest())
    return digest.hexdigest()


def temporary_blob() -> AbstractContextManager[Path]:
    """Yield a path for a file whose hash is not yet known. It is removed unless it is given to `add_to_store`."""
    return temporary_file(CacheFolder.FILES.path, "incoming")


def add_to_store(file: Path, sha256: str) -> Path:
    """Move a file that has this hash into the store, and return its new path."""
    path = cached_path(sha256)
    path.parent.mkdir(exist_ok=True)
    return file.replace(path)


@contextmanager
def cache_mutex(name: str, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the mutex of this name, which all threads and processes that use this cache share.

    While another holds it, `waiting` is called now and then. It may raise, to give up.
    """
    path = mutex_path(name)
    lock = FileLock(path, timeout=0.25)
    with reporting_full_disk(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                waiting()
    try:
        yield
    finally:
        lock.release()


def mutex_path(name: str) -> Path:
    """Return the file that `cache_mutex` locks. Locking empties it, so its name is one that nobody else would use."""
    return CacheFolder.LOCKS.path / f"{name}.gpuenv-mutex"
