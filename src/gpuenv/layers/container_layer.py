"""A layer of what a command changes in a container.

The files are compared on the host, before and after, so the layer is the same on every engine.
"""

import hashlib
import posixpath
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO

from gpuenv.engine import ContainerSpec, Engine
from gpuenv.engine.container import ENGINE_FILES, Container
from gpuenv.engine.errors import reading_tar
from gpuenv.errors import HostError
from gpuenv.image_layout import EPOCH
from gpuenv.layers.file_tree import whiteout_of
from gpuenv.layers.writer import LayerWriter, header_of
from gpuenv.progress import Progress
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full
from gpuenv.system.paths import CacheFolder
from gpuenv.system.streams import chunks_of, read_exactly, stream_of
from gpuenv.system.tar import TarMember
from gpuenv.system.tar_reader import TarStream

_NOT_THE_IMAGES = ("/dev/", "/mnt/", "/proc/", "/sys/", "/run/.containerenv/", "/run/secrets/")
_CAPABILITY = "SCHILY.xattr.security.capability"
_DAY_SECONDS = 86400
_SHOWN_LINES = 20


@dataclass(frozen=True)
class Command:
    """A shell command, which runs as root with no network."""

    script: str
    inputs: Iterable[TarMember]
    """Files that are copied in first, and stay out of the layer."""
    writes: str = "/"
    """The folder that holds all its changes. The rest is not read. Podman tells owners only for /, so root owns the
    files of any other folder."""
    keeps_times: bool = False
    """Whether files keep their own times. Only whole seconds are the same everywhere: Podman rounds, Docker cuts."""


@dataclass(frozen=True, slots=True)
class _ChangedFile:
    kind: bytes
    mode: int
    owner: tuple[int, int]
    mtime: int
    content: str
    """A link's target, or a file's SHA-256."""
    size: int
    capability: str | None


@dataclass
class _Files:
    """The files under a folder of a container."""

    by_path: dict[str, _ChangedFile]
    offsets: dict[str, int]
    """Where each regular file is in the copy. Hard links to one file share that."""


def write_changes(engine: Engine, image: str, command: Command, writer: LayerWriter, progress: Progress) -> None:
    """Run a command in an image, and write what it changes. Raise HostError, with its output, if it fails."""
    copied: set[str] = set()

    def inputs() -> Iterator[TarMember]:
        for member in command.inputs:
            copied.add(member.name)
            yield member

    spec = ContainerSpec(image, ("/bin/sh", "-c", command.script))
    with engine.container(spec) as container, tempfile.TemporaryFile(dir=CacheFolder.LAYERS.path) as copy:
        before = _read(container, command, copied)
        container.unpack(inputs())
        result = container.run(_DAY_SECONDS)
        if not result.status:
            after = _read(container, command, copied, copy)
            _write(before.by_path, after, copied, copy, writer)
    lines = result.output.splitlines()
    for line in lines:
        progress.detail(line)
    if result.status:
        output = "\n".join(line[:300] for line in lines[-_SHOWN_LINES:])
        message = f"{engine.name} could not build the image:\n{output or f'a step ended with status {result.status}'}"
        if says_disk_is_full(output):
            raise DiskFullError(message, engine.how_to_free_space)
        hint = "Fix the cause above and run the same command again. Verbose output has the whole log."
        raise HostError(message, hint, settings=("verbose",))


def _read(container: Container, command: Command, skipped: set[str], copy: IO[bytes] | None = None) -> _Files:
    files, folder = _Files({}, {}), command.writes

    def path_of(name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(folder), name.lstrip("/")))[1:]

    chunks = container.export() if folder == "/" else container.archive(folder)
    if chunks is None:
        return files
    with reading_tar(f"The engine's copy of {folder}"):
        archive = TarStream(stream_of(chunks))
        for member in archive:
            path = path_of(member.name)
            if not path or path in skipped or f"/{path}" in ENGINE_FILES or f"/{path}/".startswith(_NOT_THE_IMAGES):
                continue
            if member.islnk():
                first = path_of(member.linkname)
                files.by_path[path], files.offsets[path] = files.by_path[first], files.offsets.get(first, 0)
                continue
            file = _file_of(member, command)
            if member.isfile():
                files.offsets[path], digest = copy.tell() if copy else 0, hashlib.sha256()
                for chunk in chunks_of(archive.content(member)):
                    digest.update(chunk)
                    if copy:
                        copy.write(chunk)
                file = replace(file, kind=tarfile.REGTYPE, content=digest.hexdigest(), size=member.size)
            files.by_path[path] = file
        archive.require_end()
    return files


def _file_of(member: tarfile.TarInfo, command: Command) -> _ChangedFile:
    # Engines disagree on the times of folders and links.
    mtime = int(member.mtime) if member.isfile() and command.keeps_times else EPOCH
    owner = (member.uid, member.gid) if command.writes == "/" else (0, 0)
    capability = member.pax_headers.get(_CAPABILITY)
    return _ChangedFile(member.type, member.mode & 0o7777, owner, mtime, member.linkname, 0, capability)


def _write(
    before: Mapping[str, _ChangedFile], after: _Files, inputs: set[str], copy: IO[bytes], writer: LayerWriter
) -> None:
    now, of_inputs = after.by_path, _folders_of(inputs)
    changed = {path for path, file in now.items() if file != before.get(path) and path not in of_inputs}
    gone = {path for path in before if path not in now and path not in inputs}
    folders = {"", *(path for path, file in now.items() if file.kind == tarfile.DIRTYPE)}
    hidden = {path for path in gone if posixpath.dirname(path) in folders}
    parents = (_folders_of(changed | hidden) & now.keys()) - of_inputs
    first_names: dict[int, str] = {}
    for path in sorted(changed | hidden | parents, key=lambda path: path.split("/")):
        if path in hidden:
            writer.add(whiteout_of(path))
            continue
        file, offset = now[path], after.offsets.get(path, 0)
        header = header_of(path, file.kind, file.mode, file.size)
        (header.uid, header.gid), header.mtime = file.owner, file.mtime
        header.pax_headers = {_CAPABILITY: file.capability} if file.capability else {}
        if header.issym():
            header.linkname = file.content
        elif file.size and first_names.setdefault(offset, path) != path:
            header.type, header.linkname, header.size = tarfile.LNKTYPE, first_names[offset], 0
        copy.seek(offset)
        writer.add(header, read_exactly(copy, header.size))


def _folders_of(paths: Iterable[str]) -> set[str]:
    nearest = {posixpath.dirname(path) for path in paths}
    return {str(parent) for folder in nearest for parent in PurePosixPath(folder, "file").parents[:-1]}
