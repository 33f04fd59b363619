"""Writing tar archives whose bytes depend on nothing but their members."""

import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Literal

from gpuenv.image_layout import EPOCH
from gpuenv.system.streams import chunks_of, read_exactly

_Format = Literal[1, 2]
"""tarfile.GNU_FORMAT or tarfile.PAX_FORMAT."""


@dataclass(frozen=True)
class Streamed:
    """Content of a known size that can be read once."""

    size: int
    chunks: Iterable[bytes]


@dataclass(frozen=True)
class TarMember:
    """One member of an archive, exactly as it is written. Root owns it."""

    name: str
    content: bytes | Path | Streamed = b""
    type: bytes = tarfile.REGTYPE
    mode: int = 0o644
    mtime: int = 0
    link: str = ""


@dataclass(frozen=True)
class TarEntry:
    """A file or symbolic link of this host, to be stored under `name` by `write_tar`."""

    name: str
    source: Path
    executable: bool = False
    link: str | None = None


def tar_chunks(members: Iterable[TarMember], tar_format: _Format = tarfile.PAX_FORMAT) -> Iterator[bytes]:
    """Yield an archive of the members, in their order. No chunk is empty, and no file is held in memory.

    tarfile can only write to a file, and engines take a stream. Nothing follows the end marker: Podman stops reading
    there, and padding would now and then fail the copy with a broken pipe.
    """
    for member in members:
        yield from filter(None, _member_chunks(member, tar_format))
    yield bytes(2 * tarfile.BLOCKSIZE)


def write_members(members: Iterable[TarMember], target: Path, tar_format: _Format = tarfile.PAX_FORMAT) -> None:
    """Write an archive of the members, in their order, with the bytes that tarfile would write."""
    with target.open("wb") as file:
        file.writelines(tar_chunks(members, tar_format))
        file.write(bytes(-file.tell() % tarfile.RECORDSIZE))


def write_tar(entries: Iterable[TarEntry], target: Path, *, existing: Iterable[str] = ()) -> None:
    """Write a reproducible archive of the entries and their parent folders.

    Its bytes do not depend on the entries' order, the host, the owner, the time or the umask. The `existing` folders
    get no member, so that unpacking follows them where they are links.
    """
    by_name = {entry.name: entry for entry in entries}
    folders = {str(parent) for name in by_name for parent in PurePosixPath(name).parents[:-1]} - set(existing)
    members = (_member_for(name, by_name.get(name)) for name in sorted({*by_name, *folders}))
    write_members(members, target, tarfile.GNU_FORMAT)


def _member_for(name: str, entry: TarEntry | None) -> TarMember:
    if not entry:
        return TarMember(name, type=tarfile.DIRTYPE, mode=0o755, mtime=EPOCH)
    mode = 0o755 if entry.executable else 0o644
    if entry.link:
        return TarMember(name, type=tarfile.SYMTYPE, mode=mode, mtime=EPOCH, link=entry.link)
    return TarMember(name, entry.source, mode=mode, mtime=EPOCH)


def _member_chunks(member: TarMember, tar_format: _Format) -> Iterator[bytes]:
    header, content = tarfile.TarInfo(member.name), member.content
    header.type, header.mode, header.mtime, header.linkname = member.type, member.mode, member.mtime, member.link
    if isinstance(content, bytes):
        content = Streamed(len(content), chunks_of(BytesIO(content)))  # Senders copy each chunk.
    elif isinstance(content, Path):
        content = Streamed(size := content.stat().st_size, _file_chunks(content, size))
    header.size = content.size
    yield header.tobuf(tar_format, encoding="utf-8")
    yield from content.chunks
    yield bytes(-header.size % tarfile.BLOCKSIZE)


def _file_chunks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from read_exactly(file, size)
