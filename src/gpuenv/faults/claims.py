"""Temporary things that a later command removes if their maker was killed.

Each has a claim: an empty file, named after it, that its maker keeps locked. The system unlocks that however a process
ends, so a claim that can be locked is abandoned. No process ID is trusted, and what has no claim is never touched.
"""

import os
import platform
import re
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".claim"
Remove = Callable[[Path], bool]
"""Removes what bears this path's name, and says whether it is gone. If not, its claim stays, for a later sweep."""

# On some shared disks, another host's locks cannot be seen.
_ENDING = f".{zlib.crc32(platform.node().encode(errors='replace')):08x}{SUFFIX}"
_CLAIM = re.compile(rf"((\..+\.)?gpuenv-[0-9a-f]{{12}}(\.tmp)?){re.escape(_ENDING)}")


@contextmanager
def claimed(folder: Path, remove: Remove, *, becomes: str | None = None) -> Iterator[Path]:
    """Yields a new name in `folder`, which is removed afterwards. That of a file which `becomes` another is hidden."""
    while True:
        name = f"gpuenv-{secrets.token_hex(6)}"
        path = folder / (f".{becomes[:40]}.{name}.tmp" if becomes else name)
        claim = path.with_name(path.name + _ENDING)
        with _locking(claim) as taken:
            # A sweep may come between making the file and locking it.
            if taken is False or (taken and not claim.exists()):
                continue
            try:
                yield path
            finally:
                if remove(path):
                    _drop(claim)
            return


def sweep(folder: Path, remove: Remove) -> None:
    """Removes what this user's ended processes on this host left in `folder`."""
    for claim, name in _abandoned(folder):
        if remove(folder / name):
            _drop(claim)


def any_abandoned(folder: Path) -> bool:
    return bool(list(_abandoned(folder)))


def _abandoned(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each is held until the next is asked for, so that two sweeps do not remove the same thing."""
    for claim, name in _own_claims(folder):
        with _locking(claim) as taken:
            if taken:
                yield claim, name


def _own_claims(folder: Path) -> Iterator[tuple[Path, str]]:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if (found := _CLAIM.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    if not hasattr(os, "geteuid") or entry.stat().st_uid == os.geteuid():
                        yield Path(entry), found[1]


@contextmanager
def _locking(claim: Path) -> Iterator[bool | None]:
    """Yields whether it was free. None: this disk takes no locks, so nothing is swept there."""
    from filelock import FileLock, Timeout

    lock = FileLock(claim, timeout=0, thread_local=False)
    taken: bool | None = True
    try:
        lock.acquire()
    except Timeout:
        taken = False
    except (OSError, NotImplementedError):
        taken = None
    try:
        yield taken
    finally:
        lock.release()


def _drop(claim: Path) -> None:
    with suppress(OSError):
        claim.unlink()
