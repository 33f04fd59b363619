"""Temporary folders and files. Making one first removes those that killed commands left in the same place."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.owner_locks import owner_lock, remove_orphans

_TMPDIR_HINT = "Free some space there, or set TMPDIR to a folder on a larger disk."


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new folder that only this user may enter, in `parent` or else the system's temporary folder."""
    location = (parent or Path(tempfile.gettempdir())).absolute()
    remove_orphaned_temporary_files(location)
    with reporting_full_disk(location, None if parent else _TMPDIR_HINT), owner_lock(location, _remove) as folder:
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def temporary_file(folder: Path, becomes: str) -> Iterator[Path]:
    """Yield a path to write and then rename to `becomes`. If it is still there afterwards, it is removed."""
    with reporting_full_disk(folder):
        folder.mkdir(parents=True, exist_ok=True)
        remove_orphaned_temporary_files(folder)
        with owner_lock(folder, _remove, becomes=becomes) as path:
            yield path


def remove_orphaned_temporary_files(folder: Path | None = None) -> None:
    """Remove what killed commands left in `folder`, or else in the system's temporary folder."""
    remove_orphans(folder or Path(tempfile.gettempdir()), _remove)


def _remove(path: Path) -> bool:
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif not _holds_a_mount(path):
            shutil.rmtree(path, ignore_errors=True)
            if path.exists():
                _make_removable(path)
                shutil.rmtree(path)
    return not os.path.lexists(path)


def _holds_a_mount(folder: Path) -> bool:
    """Return whether anything is mounted inside. A killed mmdebstrap can leave the host's /dev there."""
    try:
        table = Path("/proc/self/mounts").read_bytes()
    except OSError:
        return False
    unescaped = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), table)
    return b" " + os.fsencode(folder.resolve()) + b"/" in unescaped


def _make_removable(folder: Path) -> None:
    """Make all inside removable. An unpacked image has folders that even their owner may not change."""
    folder.chmod(0o700)
    for child in folder.iterdir():
        if child.is_symlink():
            continue
        if child.is_dir():
            _make_removable(child)
        elif os.name == "nt":  # There, a read-only file cannot be removed, and Git makes those.
            child.chmod(0o600)
