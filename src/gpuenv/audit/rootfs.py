"""A root file system as a sequence of entries: from a folder, from stacked overlay layers, or from a tar stream.

Links are reported and never followed, so nothing outside the image is read.
"""

import io
import os
import posixpath
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from gpuenv.engine.container import ENGINE_FILES
from gpuenv.engine.errors import reading_tar
from gpuenv.layers.file_tree import merged_files
from gpuenv.layers.model import BuiltLayer
from gpuenv.system.streams import stream_of
from gpuenv.system.tar_reader import OPAQUE_WHITEOUT, WHITEOUT_PREFIX, TarStream

_EXPORT = "The engine's export of the image"
# What an engine adds to a container or mounts over is no part of the image.
_ENGINES_FOLDERS = ("/dev/", "/proc/", "/sys/", "/run/")
_MAX_COPY_IN_MEMORY = 16 << 20
_CHUNK = 1 << 20


@dataclass(frozen=True, slots=True)
class File:
    """A regular file of an image."""

    path: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    """Opens it as a seekable file. It may be called once, before the next entry is taken."""


@dataclass(frozen=True, slots=True)
class Link:
    """A symbolic or hard link of an image."""

    path: str
    target: str
    hard: bool = False
    """A hard link's target is the absolute path of an earlier file."""


RootfsEntry = File | Link


class IndirectLayerError(OSError):
    """A layer that stores some content under another name, which only a mounted overlay can follow."""


def folder_entries(root: Path) -> Iterator[RootfsEntry]:
    """Yield the files and links under a folder."""
    return _walk([str(root)], layered=False)


def layer_entries(layers: Sequence[Path]) -> Iterator[RootfsEntry]:
    """Yield what an overlay mount of these folders would show. The top layer comes first."""
    return _walk(list(map(str, layers)), layered=True)


def tar_entries(chunks: Iterable[bytes], scratch: Path) -> Iterator[RootfsEntry]:
    """Yield the files and links of a tar stream.

    ELF is read out of order, so a large file that is opened is copied to an unnamed temporary file in `scratch`.
    """
    with reading_tar(_EXPORT):
        archive = TarStream(stream_of(chunks))
        for member in archive:
            path = _absolute(member.name)
            if not _belongs_to_image(path):
                continue
            if member.isfile():
                yield File(path, partial(_seekable_copy, archive, member, scratch))
            elif member.issym():
                yield Link(path, _clean(member.linkname))
            elif member.islnk():
                yield Link(path, _absolute(member.linkname), hard=True)
        archive.require_end()


def cached_entries(layers: Sequence[BuiltLayer], scratch: Path) -> Iterator[RootfsEntry]:
    """Yield what an image of the cache's layers would show. The bottom layer comes first in `layers`."""
    unseen = merged_files(layers)
    for layer in reversed(layers):
        entries = tar_entries(layer.tar(), scratch) if layer.files else ()
        yield from (entry for entry in entries if unseen.pop(entry.path[1:], "folder") != "folder")


def _walk(roots: list[str], layered: bool) -> Iterator[RootfsEntry]:
    pending = [("", roots)]
    while pending:
        folder, copies = pending.pop()
        for name, entries in (_merged(copies) if layered else _listed(copies[0])).items():
            path, top = f"{folder}/{_clean(name)}", entries[0]
            if top.is_dir(follow_symlinks=False):
                if _belongs_to_image(f"{path}/"):
                    pending.append((path, [entry.path for entry in entries]))
            elif not _belongs_to_image(path):
                continue
            elif top.is_symlink():
                yield Link(path, _clean(os.readlink(top)))  # noqa: PTH115  # Path would tidy the target
            elif top.is_file(follow_symlinks=False):
                yield File(path, partial(_in_place, top.path, layered))


def _listed(folder: str) -> dict[str, list[os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        return {entry.name: [entry] for entry in entries}


def _merged(copies: list[str]) -> dict[str, list[os.DirEntry[str]]]:
    """Map each name in one folder to the layers' entries that make it up. Only a folder has several."""
    merged: dict[str, list[os.DirEntry[str]]] = {}
    settled: set[str] = set()
    for copy in copies:
        listed = _listed(copy)
        whiteouts = [name for name in listed if name.startswith(WHITEOUT_PREFIX)]
        for name in whiteouts:
            del listed[name]
        is_opaque = _overlay_marks(copy).get("opaque") == b"y" or OPAQUE_WHITEOUT in whiteouts
        if len(copies) == 1:
            return listed
        for name, (entry,) in listed.items():
            if name in settled:
                continue
            if entry.is_dir(follow_symlinks=False):
                merged.setdefault(name, []).append(entry)
            else:
                # The kernel's whiteout is a device node: it hides what is below, and is itself never reported.
                merged.setdefault(name, [entry])
                settled.add(name)
        settled.update(name.removeprefix(WHITEOUT_PREFIX) for name in whiteouts)
        if is_opaque:
            break
    return merged


def _overlay_marks(path: str) -> dict[str, bytes]:
    names = (name for name in os.listxattr(path) if name.rpartition(".")[0].endswith(("overlay", "overlayfs")))
    marks = {name.rpartition(".")[2]: os.getxattr(path, name) for name in names}
    if "redirect" in marks or "metacopy" in marks:
        raise IndirectLayerError(f"{path} stands for something in a lower layer")
    return marks


@contextmanager
def _in_place(path: str, layered: bool) -> Iterator[IO[bytes]]:
    with io.FileIO(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(f"{path} changed while it was read")
        if layered:
            _overlay_marks(path)
        # Headers lie megabytes apart, and reading ahead would fetch all that is between them.
        if hasattr(os, "posix_fadvise"):
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
        yield file


@contextmanager
def _seekable_copy(archive: TarStream, member: tarfile.TarInfo, scratch: Path) -> Iterator[IO[bytes]]:
    with io.BytesIO() if member.size <= _MAX_COPY_IN_MEMORY else tempfile.TemporaryFile(dir=scratch) as copy:
        with reading_tar(_EXPORT):
            shutil.copyfileobj(archive.content(member), copy, _CHUNK)
        copy.seek(0)
        yield copy


def _belongs_to_image(path: str) -> bool:
    return not path.startswith(_ENGINES_FOLDERS) and path not in ENGINE_FILES


def _absolute(name: str) -> str:
    return posixpath.normpath("/" + _clean(name).lstrip("/"))


def _clean(name: str) -> str:
    """Replace the bytes of a file name that are not UTF-8, since a stored inventory must be valid UTF-8."""
    return name if name.isascii() else name.encode(errors="surrogateescape").decode(errors="replace")
