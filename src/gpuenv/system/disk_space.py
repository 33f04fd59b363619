"""Full disks: checking for free space where the size is known, and saying which disk filled up where it is not."""

import errno
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuenv.errors import HostError
from gpuenv.system.paths import cache_dir
from gpuenv.text import format_size

_FULL_DISK_ERRNOS = (errno.ENOSPC, errno.EDQUOT)
_FULL_DISK_MESSAGES = ("no space left on device", "disk quota exceeded")


class DiskFullError(HostError, OSError):
    """A disk is full. It is also an OSError, for callers that catch the system's own error."""

    def __init__(self, message: str, hint: str, number: int | None = errno.ENOSPC) -> None:
        super().__init__(message, hint)
        self.errno = number


def says_disk_is_full(output: str) -> bool:
    """Return whether a program's output mentions a full disk or quota."""
    lowered = output.lower()
    return any(message in lowered for message in _FULL_DISK_MESSAGES)


def raise_if_disk_was_full(program: str, lines: Iterable[str]) -> None:
    """Raise DiskFullError if the output of a program that failed mentions a full disk."""
    if line := next(filter(says_disk_is_full, lines), None):
        raise DiskFullError(
            f"{program} found a disk full: {line.strip()[-300:]}",
            f"Free some space there. Temporary files go to {tempfile.gettempdir()}; TMPDIR moves them.",
        )


def describe_space_shortage(folder: Path, size: int, needs: str) -> str | None:
    """Return a sentence that begins with `needs` if the folder has less than `size` bytes free, or else None.

    A disk that reports no size, as some mounted buckets do, always has enough.
    """
    disk = shutil.disk_usage(folder)
    if disk.total and size > disk.free:
        return f"{needs} {format_size(size)}, and {folder} has {format_size(disk.free)} free."
    return None


def require_free_space(folder: Path, size: int, needs: str = "This needs") -> None:
    """Make the folder, and raise DiskFullError unless it has `size` bytes free."""
    folder.mkdir(parents=True, exist_ok=True)
    if shortage := describe_space_shortage(folder, size, needs):
        raise DiskFullError(shortage, _hint_for(folder))


@contextmanager
def reporting_full_disk(folder: Path, remedy: str | None = None) -> Iterator[None]:
    """Turn the system's error for a full disk, which does not say where, into a DiskFullError that names `folder`."""
    try:
        yield
    except OSError as error:
        if error.errno not in _FULL_DISK_ERRNOS or isinstance(error, DiskFullError):
            raise
        message = f"Cannot write in {folder.absolute()}: {error.strerror}."
        raise DiskFullError(message, remedy or _hint_for(folder), error.errno) from error


def _hint_for(folder: Path) -> str:
    if folder.is_relative_to(cache_dir()):
        return "Free some space (`gpuenv cache prune` may), or set GPUENV_CACHE_DIR to a folder on a larger disk."
    return "Free some space there, or use a larger disk."
