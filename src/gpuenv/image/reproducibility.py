"""Checking that a build is reproducible: build the lock a second time, and name the files that differ."""

import hashlib
import posixpath
import secrets
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gpuenv.engine import ContainerSpec, Engine, ImageInfo
from gpuenv.engine.errors import reading_tar
from gpuenv.errors import HostError
from gpuenv.image.build import cache_in_use, fetch_and_render
from gpuenv.image.host_build import NeedsDockerfileError, host_build
from gpuenv.lock import Lock, Sources
from gpuenv.lock.context import Context
from gpuenv.matrix import Matrix
from gpuenv.model import Model
from gpuenv.progress import SILENT, Progress
from gpuenv.system.paths import cache_dir
from gpuenv.system.streams import stream_of
from gpuenv.system.tar_reader import TarStream
from gpuenv.system.tempfiles import temporary_folder


class Difference(Model):
    """A file that differs between two builds, and how."""

    path: str
    """Its path in the image."""
    how: str
    """Such as "other content"."""


class Reproduction(Model):
    """How a second build compares with the first."""

    same_id: bool
    """Whether the two images have one ID."""
    same_layers: bool
    """Whether their layers have the same digests."""
    differences: tuple[Difference, ...] = ()
    """Times are not compared: where only they differ, the layers do and this is empty."""


class _FileAttributes(NamedTuple):
    kind: bytes
    content: str
    mode: int
    owner: tuple[int, int]


def check_reproducible(
    lock: Lock,
    engine: Engine,
    name: str,
    *,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> Reproduction:
    """Build the lock again, and compare the result with the image called `name`.

    The second build uses no cached layer or step, and its image is removed afterwards. The other
    arguments are those of `build_image`.
    """
    first, tag = engine.image(name), f"localhost/gpuenv/second-build:{secrets.token_hex(6)}"
    try:
        with cache_in_use(lock):
            context = Context.of(sources, engine, progress, matrix)
            second = _build_again(lock, engine, tag, project_folder, context, use_dockerfile)
        if first.diff_ids == second.diff_ids:
            return Reproduction(same_id=first.id == second.id, same_layers=True)
        with progress.step("Compare the two builds' files"):
            differences = compare_files(first, second, engine)
        return Reproduction(same_id=False, same_layers=False, differences=differences)
    finally:
        with suppress(HostError):  # An engine that has died must not hide the first error.
            engine.remove_image(tag)


def _build_again(
    lock: Lock, engine: Engine, tag: str, project_folder: Path, context: Context, use_dockerfile: bool
) -> ImageInfo:
    with context.progress.step("Build a second time"):
        if not use_dockerfile:
            with (
                suppress(NeedsDockerfileError),
                host_build(lock, engine, project_folder, context, afresh=True) as build,
            ):
                return build.load(tag)
        with temporary_folder(cache_dir()) as folder:
            fetch_and_render(lock, folder, project_folder, context)
            return engine.build(folder, tag, context.progress, afresh=True)


def compare_files(one: ImageInfo, other: ImageInfo, engine: Engine) -> tuple[Difference, ...]:
    """Return the paths at which two images differ in anything but time."""
    first, second = _files_of(one, engine), _files_of(other, engine)

    def how(path: str) -> str:
        if path not in first or path not in second:
            return f"only in the {'first' if path in first else 'second'} build"
        compared = zip(_FileAttributes._fields, first[path], second[path], strict=True)
        return "other " + " and ".join(attribute for attribute, mine, theirs in compared if mine != theirs)

    paths = sorted(path for path in {*first, *second} if first.get(path) != second.get(path))
    return tuple(Difference(path=path, how=how(path)) for path in paths)


def _files_of(image: ImageInfo, engine: Engine) -> dict[str, _FileAttributes]:
    files: dict[str, _FileAttributes] = {}
    # The container is never started, so its command need not exist.
    spec = ContainerSpec(image.id, ("true",))
    with engine.container(spec) as container, reading_tar("The engine's export of the image"):
        archive = TarStream(stream_of(container.export()))
        for member in archive:
            files[_absolute(member.name)] = _attributes_of(member, archive, files)
        archive.require_end()
    return files


def _attributes_of(
    member: tarfile.TarInfo, archive: TarStream, earlier: Mapping[str, _FileAttributes]
) -> _FileAttributes:
    if member.islnk():
        return earlier[_absolute(member.linkname)]
    digest = hashlib.sha256(member.linkname.encode(errors="surrogateescape"))
    if member.isfile():
        content = archive.content(member)
        while chunk := content.read(1 << 20):
            digest.update(chunk)
    return _FileAttributes(member.type, digest.hexdigest(), member.mode, (member.uid, member.gid))


def _absolute(name: str) -> str:
    return posixpath.normpath("/" + name.lstrip("/"))
