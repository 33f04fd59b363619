"""Temporary things that a later command removes if their maker was killed.

Each has a claim: an empty file, named after it, that its maker keeps locked. The system unlocks that however a process
ends, so a claim that can be locked is abandoned. No process ID is trusted, and what has no claim is never touched.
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
"""Removes what bears this path's name, and says whether it is gone. If not, its claim stays, for a later sweep."""

# On some shared disks, another host's locks cannot be seen.
_ENDING = f".{zlib.crc32(platform.node().encode(errors='replace')):08x}{SUFFIX}"
_CLAIM = re.compile(rf"((\..+\.)?gpuenv-[0-9a-f]{{12}}(\.tmp)?){re.escape(_ENDING)}")


@contextmanager
def owner_lock(folder: Path, remove: Remove, *, becomes: str | None = None) -> Iterator[Path]:
    """Yields a new name in `folder`, which is removed afterwards. That of a file which `becomes` another is hidden."""
    while True:
        name = f"gpuenv-{secrets.token_hex(6)}"
        path = folder / (f".{becomes[:40]}.{name}.tmp" if becomes else name)
        with closing(_Claim(path, "xb")) as claim:
            # A sweep may come between making the file and locking it.
            if claim.is_anothers or (claim.is_held and not claim.path.exists()):
                continue
            try:
                yield path
            finally:
                if remove(path):
                    claim.drop()
            return


def remove_orphans(folder: Path, remove: Remove) -> None:
    """Removes what this user's ended processes on this host left in `folder`."""
    for path, claim in _abandoned(folder):
        if remove(path):
            claim.drop()


def has_orphans(folder: Path) -> bool:
    return bool(list(_abandoned(folder)))


class _Claim:
    """Opened and, if it can be, locked. On a disk that is read-only or takes no locks it is neither held nor another's.

    Not filelock: on Windows that deletes a file as it unlocks it, and on a disk without locks it trusts a process ID.
    """

    def __init__(self, of: Path, mode: str = "r+b") -> None:
        self.path = of.with_name(of.name + _ENDING)
        self.is_held = self.is_anothers = False
        self._opened = ExitStack()
        with suppress(OSError):
            self.is_held = _lock(self._opened.enter_context(self.path.open(mode)).fileno())
            self.is_anothers = not self.is_held

    def drop(self) -> None:
        if sys.platform == "win32":  # There, an open file cannot be removed.
            self.close()
        with suppress(OSError):
            self.path.unlink()

    def close(self) -> None:
        self._opened.close()


def _abandoned(folder: Path) -> Iterator[tuple[Path, _Claim]]:
    """Each is held until the next is asked for, so that two sweeps do not remove the same thing."""
    for path in _claimed_in(folder):
        with closing(_Claim(path)) as claim:
            if claim.is_held and _shuts_others_out(path):
                yield path, claim


def _shuts_others_out(path: Path) -> bool:
    """Some disks grant every lock."""
    with closing(_Claim(path)) as second:
        return second.is_anothers


def _claimed_in(folder: Path) -> Iterator[Path]:
    """By this user, on this host."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if (found := _CLAIM.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    if not hasattr(os, "geteuid") or entry.stat().st_uid == os.geteuid():
                        yield folder / found[1]


def _lock(descriptor: int) -> bool:
    """False if another holds it."""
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
