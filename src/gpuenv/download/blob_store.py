"""Downloaded files, each stored under its SHA-256."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gpuenv.faults.disk import writing_in
from gpuenv.faults.scratch import scratch_file
from gpuenv.files import sha256_of
from gpuenv.paths import cache_dir


def cached_path(sha256: str) -> Path:
    return cache_dir() / "files" / sha256[:2] / sha256


def is_whole(sha256: str) -> bool:
    """Reads the file, since one that was damaged on disk must not reach an image."""
    path = cached_path(sha256)
    return path.is_file() and sha256_of(path) == sha256


def incoming() -> AbstractContextManager[Path]:
    """A path to write a file whose hash is not yet known. It is removed unless it is given to `admit`."""
    return scratch_file(cache_dir() / "files", "incoming")


def admit(file: Path, sha256: str) -> Path:
    """Moves a file of this hash to its place."""
    path = cached_path(sha256)
    path.parent.mkdir(exist_ok=True)
    return file.replace(path)


def mutex_path(name: str) -> Path:
    """The file that `exclusive` locks. Locking empties it, so its name is one that nobody else would choose."""
    return cache_dir() / "locks" / f"{name}.gpuenv-mutex"


@contextmanager
def exclusive(name: str, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Holds off other threads and processes that use this cache and ask for the same name.

    While another holds it, `waiting` is called now and then. It may raise, to give up.
    """
    path = mutex_path(name)
    lock = FileLock(path, timeout=0.25)
    with writing_in(path.parent):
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
