"""Saving a lock file's archive, and writing the lock file of a loaded archive.

The functions import the later stages themselves, so that showing or pruning the cache starts quickly.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from gpuenv.cache.archive import Loaded, load_archive, save_archive
from gpuenv.errors import InputError
from gpuenv.lock import Lock, Sources, read_lock, write_lock
from gpuenv.lock.compare import equal_except
from gpuenv.lock.lockfile import lock_if_readable, require_replaceable
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress

DEFAULT_LOCK = Path("gpuenv.lock")


def pack_lock_file(
    archive: Path,
    lock_file: Path = DEFAULT_LOCK,
    *,
    find_links: Sequence[Path] = (),
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Lock:
    """Write a lock file and all that it needs into a new archive, and return the lock."""
    from gpuenv.pipeline import optional_engine
    from gpuenv.project import ProjectOptions, load_project, read_inputs

    if os.path.lexists(archive):
        raise InputError(f"{archive} exists.", "Name a new file for the archive, or remove that one.")
    if lock_file.is_dir():
        raise InputError(f"{lock_file} is a folder, and an archive holds one lock.", "Save an archive for each lock.")
    if lock_file == DEFAULT_LOCK and not lock_file.exists():
        hint = "Make one with `gpuenv lock`, or name another lock file."
        raise InputError(f"There is no {lock_file} here.", hint, settings=("lock_file",))
    lock = read_lock(lock_file)
    # The lock's project may name an index in its requirements.
    project = load_project(ProjectOptions(lock_file=lock_file), progress=progress, matrix=matrix)
    sources = read_inputs(project, Sources(find_links=tuple(find_links)), matrix=matrix).sources
    with optional_engine() as engine:
        save_archive(
            lock,
            archive,
            sources=sources,
            engine=engine,
            progress=progress,
            matrix=matrix,
            project_folder=lock_file.parent,
        )
    return lock


def unpack_lock_file(
    archive: Path, lock_file: Path | None = None, *, progress: Progress = SILENT
) -> tuple[Loaded, Path]:
    """Fill the cache from an archive and write its lock. Returns what was loaded, and the lock's path.

    By default the lock goes to gpuenv.lock or, if that holds another lock, to gpuenv.offline.lock.
    """

    from gpuenv.pipeline import optional_engine

    with optional_engine() as engine:
        loaded = load_archive(archive, engine, progress)
    path = _write_named_lock(loaded.lock, lock_file) if lock_file else _write_default_lock(loaded.lock, progress)
    if loaded.base_renamed:
        progress.note(f"The engine cannot have the base under its locked name, so {path} names it as a local image.")
    if loaded.lock.base.kind == "bootstrapped" and not shutil.which("mmdebstrap"):
        progress.note("This lock's base is made with mmdebstrap, which this machine lacks. Install it before building.")
    return loaded, path


def _write_default_lock(lock: Lock, progress: Progress) -> Path:
    """Write the lock under a default name. An existing gpuenv.lock is the user's, and is never replaced."""
    from gpuenv.project.staleness import OFFLINE_LOCK_NAME

    if lock_if_readable(DEFAULT_LOCK) == lock:
        return DEFAULT_LOCK
    path = Path(OFFLINE_LOCK_NAME) if DEFAULT_LOCK.exists() else DEFAULT_LOCK
    require_replaceable(path)
    if path.exists() and lock_if_readable(path) != lock:
        progress.note(f"{path} held another lock, and is replaced. To keep one for each archive, add --lock FILE.")
    write_lock(lock, path)
    return path


def _write_named_lock(lock: Lock, path: Path) -> Path:
    """Write the lock to `path`. It may replace only the lock that was saved, whose base may have another name."""
    existing = lock_if_readable(path)
    if path.exists() and not (existing and equal_except(existing, lock, "base")):
        raise InputError(f"{path} exists, and is not the archive's lock.", "Name another file, or remove that one.")
    write_lock(lock, path)
    return path
