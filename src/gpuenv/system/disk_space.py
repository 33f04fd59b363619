"""A full disk: foreseen where the size is known, and named where it is met."""

import errno
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuenv.errors import HostError
from gpuenv.system.paths import cache_dir
from gpuenv.text import format_size

_FULL = (errno.ENOSPC, errno.EDQUOT)
_WORDS = ("no space left on device", "disk quota exceeded")


class DiskFullError(HostError, OSError):
    """Also an OSError, for callers that look for the system's own."""

    def __init__(self, message: str, hint: str, number: int | None = errno.ENOSPC) -> None:
        super().__init__(message, hint)
        self.errno = number


def says_disk_is_full(output: str) -> bool:
    lowered = output.lower()
    return any(words in lowered for words in _WORDS)


def raise_if_disk_was_full(program: str, lines: Iterable[str]) -> None:
    """Going by what a program printed before it failed."""
    if said := next(filter(says_disk_is_full, lines), None):
        raise DiskFullError(
            f"{program} found a disk full: {said.strip()[-300:]}",
            f"Free some space there. Temporary files go to {tempfile.gettempdir()}; TMPDIR moves them.",
        )


def describe_space_shortage(folder: Path, size: int, needs: str) -> str | None:
    """In words. A disk that states no size, as some that stand for a bucket do, lacks none."""
    disk = shutil.disk_usage(folder)
    if disk.total and size > disk.free:
        return f"{needs} {format_size(size)}, and {folder} has {format_size(disk.free)} free."
    return None


def require_free_space(folder: Path, size: int, needs: str = "This needs") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if lack := describe_space_shortage(folder, size, needs):
        raise DiskFullError(lack, _remedy(folder))


@contextmanager
def reporting_full_disk(folder: Path, remedy: str | None = None) -> Iterator[None]:
    """The system's own error for a write that found no room does not say where."""
    try:
        yield
    except OSError as error:
        if error.errno not in _FULL or isinstance(error, DiskFullError):
            raise
        message = f"Cannot write in {folder.absolute()}: {error.strerror}."
        raise DiskFullError(message, remedy or _remedy(folder), error.errno) from error


def _remedy(folder: Path) -> str:
    if folder.is_relative_to(cache_dir()):
        return "Free some space (`gpuenv cache prune` may), or set GPUENV_CACHE_DIR to a folder on a larger disk."
    return "Free some space there, or use a larger disk."
