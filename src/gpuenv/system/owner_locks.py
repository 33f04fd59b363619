"""Owner locks, which let a later command remove the temporary things of a process that was killed.

An owner lock is an empty file, named after the thing, that its owner keeps locked. The system unlocks it however the
process ends, so a thing whose lock can be taken is an orphan. No process ID is trusted, and a thing that has no owner
lock is never touched.
"""

import os
import platform
import re
import secrets
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

SUFFIX = ".claim"
Remove = Callable[[Path], bool]
"""Removes the thing of this name, and returns whether it is gone. If not, its lock file stays for a later try."""

# On some shared disks, another host's locks cannot be seen.
_HOST_SUFFIX = f".{zlib.crc32(platform.node().encode(errors='replace')):08x}{SUFFIX}"
_LOCK_NAME = re.compile(rf"((\..+\.)?gpuenv-[0-9a-f]{{12}}(\.tmp)?){re.escape(_HOST_SUFFIX)}")


@contextmanager
def owner_lock(folder: Path, remove: Remove, *, becomes: str | None = None) -> Iterator[Path]:
    """Yield a new path in `folder`, which this process owns, and `remove` it afterwards.

    `becomes` is the name that a file will be renamed to. Its temporary name is then a hidden one.
    """
    while True:
        name = f"gpuenv-{secrets.token_hex(6)}"
        path = folder / (f".{becomes[:40]}.{name}.tmp" if becomes else name)
        with closing(_LockFile(path, "xb")) as lock:
            # `remove_orphans` may run between making the file and locking it.
            if lock.is_held_elsewhere or (lock.is_held and not lock.path.exists()):
                continue
            try:
                yield path
            finally:
                if remove(path):
                    lock.delete()
            return


def remove_orphans(folder: Path, remove: Remove) -> None:
    """Remove what this user's ended processes on this host left in `folder`."""
    for path, lock in _orphans_in(folder):
        if remove(path):
            lock.delete()


def has_orphans(folder: Path) -> bool:
    return bool(list(_orphans_in(folder)))


class _LockFile:
    """An open lock file, locked if possible.

    On a disk that is read-only or has no locks, it is neither held nor held elsewhere. This does not use filelock: on
    Windows that deletes a file as it unlocks it, and on a disk without locks it trusts a process ID.
    """

    def __init__(self, owned: Path, mode: str = "r+b") -> None:
        self.path = owned.with_name(owned.name + _HOST_SUFFIX)
        self.is_held = self.is_held_elsewhere = False
        self._opened = ExitStack()
        with suppress(OSError):
            self.is_held = _try_lock(self._opened.enter_context(self.path.open(mode)).fileno())
            self.is_held_elsewhere = not self.is_held

    def delete(self) -> None:
        if sys.platform == "win32":  # There, an open file cannot be removed.
            self.close()
        with suppress(OSError):
            self.path.unlink()

    def close(self) -> None:
        self._opened.close()


def _orphans_in(folder: Path) -> Iterator[tuple[Path, _LockFile]]:
    """Yield each orphan with its lock, which is held meanwhile so that two commands do not remove the same thing."""
    for path in _owned_paths(folder):
        with closing(_LockFile(path)) as lock:
            if lock.is_held and _lock_is_exclusive(path):
                yield path, lock


def _lock_is_exclusive(path: Path) -> bool:
    """Return whether a second lock is refused while the first is held. Some disks grant every lock."""
    with closing(_LockFile(path)) as second:
        return second.is_held_elsewhere


def _owned_paths(folder: Path) -> Iterator[Path]:
    """Yield the paths that have an owner lock of this user and this host."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if (match := _LOCK_NAME.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    if not hasattr(os, "geteuid") or entry.stat().st_uid == os.geteuid():
                        yield folder / match[1]


def _try_lock(descriptor: int) -> bool:
    """Lock a file without waiting. Return False if it is locked already."""
    if sys.platform == "win32":
        import msvcrt

        with suppress(PermissionError):
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
    else:
        import fcntl

        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
