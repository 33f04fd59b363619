"""Offline archives: all that a lock needs as one tar file. An index with the lock comes first, then each file."""

import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import IO, Literal

from gpuenv.cache.base_image import SavedBase, restore_base, save_from_engine, save_from_registry
from gpuenv.cache.contents import ARCHIVE_LOCK
from gpuenv.download.blob_store import cache_mutex, cached_path, is_cached, store_blob
from gpuenv.engine import Engine, NoEngineError
from gpuenv.errors import InputError
from gpuenv.image.cuda_stages import cuda_stages
from gpuenv.image.wheel_cache import CompiledWheel, cached_wheels, keep_wheel, local_sources
from gpuenv.lock import BootstrappedBase, Lock, RegistryBase, Sources, fetch, format_lock, parse_lock
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import Model
from gpuenv.parsing.documents import parse_json, validate_stored
from gpuenv.progress import SILENT, Progress
from gpuenv.system.disk_space import require_free_space
from gpuenv.system.files import MAX_TEXT_BYTES, atomic_write
from gpuenv.system.paths import cache_dir
from gpuenv.system.streams import chunks_of
from gpuenv.system.tar import TarMember, write_members
from gpuenv.system.tar_reader import CheckedHeader

FORMAT = 2
_INDEX = "gpuenv-archive.json"
_HINT = "Copy the archive again, or make a new one with `gpuenv cache save`."


class Archive(Model):
    """The index of an archive, which is its first member."""

    format: Literal[1, 2] = 1
    """2 has `wheels`."""
    lock: str
    """The lock's own text, which has its own format."""
    base: SavedBase | None = None
    """None for a bootstrapped base, whose packages are among the lock's files."""
    wheels: dict[str, CompiledWheel] = {}
    """What gpuenv has compiled for the lock, by the name of each one's stage."""

    def blobs(self, lock: Lock) -> dict[str, str]:
        """Return the SHA-256 of each file that the archive must hold, with a name for messages."""
        base_blobs = dict.fromkeys(self.base.blobs if self.base else (), "a part of the base image")
        wheels = {wheel.sha256: wheel.file for wheel in self.wheels.values()}
        return base_blobs | wheels | {file.sha256: file.file_name for file in (*lock.files(), *lock.stubs)}


@dataclass(frozen=True)
class Loaded:
    """What `load_archive` loaded."""

    lock: Lock
    """The lock to build here."""
    base_renamed: bool
    """Whether `lock` differs from the one that was saved: it has the same base, as an image of this engine."""
    files: int
    """How many files the archive holds."""


def save_archive(
    lock: Lock,
    path: Path,
    *,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    project_folder: Path = Path(),
) -> None:
    """Write a lock and all of its files, base image and compiled wheels included, to one tar file.

    What the cache lacks is downloaded first, but nothing is compiled. `engine` is needed only for a base that is an
    engine's own image. `project_folder` has the lock's local packages.
    """
    with cache_mutex(ARCHIVE_LOCK):
        wheels = _compiled_wheels(lock, project_folder, progress, matrix or builtin())
        base = _save_base(lock, engine, progress)
        index = Archive(format=2 if wheels else 1, lock=format_lock(lock), base=base, wheels=wheels)
        fetch(lock, [*lock.files(), *lock.stubs], sources=sources, engine=engine, progress=progress, matrix=matrix)
        paths = {f"files/{sha256}": cached_path(sha256) for sha256 in index.blobs(lock)}
        require_free_space(path.absolute().parent, sum(blob.stat().st_size for blob in paths.values()))
        text = index.model_dump_json(indent=2, exclude=None if wheels else {"wheels"})
        contents: dict[str, bytes | Path] = {_INDEX: text.encode(), **paths}
        with progress.step(f"Write {path}"), atomic_write(path) as temporary:
            write_members(starmap(TarMember, contents.items()), temporary)


def load_archive(
    path: Path, engine: Engine | None = None, progress: Progress = SILENT, *, matrix: Matrix | None = None
) -> Loaded:
    """Fill the cache from an archive, and load its base image, if any, into `engine`. This needs no network."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "Check the path.")
    with cache_mutex(ARCHIVE_LOCK):
        try:
            with progress.step(f"Read {path}"), tarfile.open(path, "r:", tarinfo=CheckedHeader) as archive:
                index = _read_index(archive, path)
                lock = parse_lock(index.lock, f"The lock in {path}")
                blobs = index.blobs(lock)
                _read_files(archive, blobs, path)
        except tarfile.TarError as error:
            raise InputError(f"{path} is damaged, compressed, or no archive at all: {error}.", _HINT) from error
        for name, stage in cuda_stages(lock, matrix or builtin()).items():
            if name in index.wheels:
                keep_wheel(stage, index.wheels[name])
        if isinstance(lock.base, BootstrappedBase):
            return Loaded(lock, False, len(blobs))
        if not index.base:
            raise InputError(f"{path} lacks the base image.", _HINT)
        with progress.step("Load the base image"):
            base = restore_base(index.base, lock.base, _require_engine(engine, lock.base.image))
    return Loaded(lock.model_copy(update={"base": base}), base != lock.base, len(blobs))


def _compiled_wheels(lock: Lock, project_folder: Path, progress: Progress, matrix: Matrix) -> dict[str, CompiledWheel]:
    stages = cuda_stages(lock, matrix)
    wheels = cached_wheels(stages, local_sources(lock, project_folder, matrix))
    if missing := ", ".join(stage.package for name, stage in stages.items() if name not in wheels):
        progress.note(f"The other machine will compile {missing}. To spare it that, build the image here first.")
    return wheels


def _save_base(lock: Lock, engine: Engine | None, progress: Progress) -> SavedBase | None:
    if isinstance(lock.base, BootstrappedBase):
        return None
    with progress.step(f"Copy {lock.base.image}"):
        if isinstance(lock.base, RegistryBase):
            return save_from_registry(lock.base)
        return save_from_engine(lock.base, _require_engine(engine, lock.base.image))


def _require_engine(engine: Engine | None, base: str) -> Engine:
    if not engine:
        raise NoEngineError(f"The base image {base} needs an engine, and none answers.", "Start it, then try again.")
    return engine


def _read_index(archive: tarfile.TarFile, path: Path) -> Archive:
    member = archive.next()
    if not member or member.name != _INDEX or member.size > 2 * MAX_TEXT_BYTES:
        raise InputError(f"{path} is not an archive that `gpuenv cache save` wrote.", "Check the path.")
    data = parse_json(_member_content(archive, member, path).read(), f"The index of {path}", _HINT)
    return validate_stored(Archive, data, newest_format=FORMAT, source=str(path), remedy=_HINT)


def _read_files(archive: tarfile.TarFile, blobs: Mapping[str, str], path: Path) -> None:
    """Store the archive's files. Each goes where its own hash says; its name only picks the hash to expect."""
    pending = {f"files/{sha256}": sha256 for sha256 in blobs}
    while member := archive.next():
        sha256 = pending.pop(member.name, None)
        if not sha256:
            raise InputError(f"{path} holds {member.name[:80]!r}, which its lock does not need.", _HINT)
        if is_cached(sha256):
            continue
        if member.size <= path.stat().st_size:  # Otherwise the read reports the damage.
            require_free_space(cache_dir(), member.size)
        if store_blob(chunks_of(_member_content(archive, member, path)), sha256) != sha256:
            raise InputError(f"In {path}, {blobs[sha256]} does not have the SHA-256 that is recorded for it.", _HINT)
    if pending:
        first = blobs[next(iter(pending.values()))]
        raise InputError(f"{path} is cut short: it lacks {len(pending)} of its files, such as {first}.", _HINT)


def _member_content(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> IO[bytes]:
    content = archive.extractfile(member) if member.isfile() and not member.issparse() else None
    if not content:
        raise InputError(f"In {path}, {member.name} is not a plain file.", _HINT)
    return content
