"""Downloaded files, each stored under its SHA-256."""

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
    return CacheFolder.FILES.path / sha256[:2] / sha256


def is_cached(sha256: str) -> bool:
    """Reads the file, since one that was damaged on disk must not reach an image."""
    path = cached_path(sha256)
    return path.is_file() and sha256_of(path) == sha256


def temporary_blob() -> AbstractContextManager[Path]:
    """A path to write a file whose hash is not yet known. It is removed unless it is given to `admit`."""
    return temporary_file(CacheFolder.FILES.path, "incoming")


def add_to_store(file: Path, sha256: str) -> Path:
    """Moves a file of this hash to its place."""
    path = cached_path(sha256)
    path.parent.mkdir(exist_ok=True)
    return file.replace(path)


def mutex_path(name: str) -> Path:
    """The file that `exclusive` locks. Locking empties it, so its name is one that nobody else would choose."""
    return CacheFolder.LOCKS.path / f"{name}.gpuenv-mutex"


@contextmanager
def cache_mutex(name: str, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Holds off other threads and processes that use this cache and ask for the same name.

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


def store_blob(chunks: Iterable[bytes], expected: str | None = None) -> str:
    """Returns their SHA-256. They are not kept if that is not the one expected."""
    hashed = hashlib.sha256()
    with temporary_blob() as scratch:
        with scratch.open("wb") as file:
            for chunk in chunks:
                hashed.update(chunk)
                file.write(chunk)
        if expected in (None, hashed.hexdigest()):
            add_to_store(scratch, hashed.hexdigest())
    return hashed.hexdigest()
