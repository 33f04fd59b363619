"""Layers from tar files: a base image's as they are, and gpuenv's own archives."""

import posixpath
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from gpuenv.engine.errors import reading_tar
from gpuenv.layers.model import BuiltLayer, FileKind
from gpuenv.layers.writer import LayerWriter, kind_of
from gpuenv.system.streams import chunks_of, stream_of
from gpuenv.system.tar_reader import TarStream, decompressed


def copy_layer(title: str, path: Path, writer: LayerWriter) -> BuiltLayer:
    """Write a layer with the very bytes of a tar file, which may be compressed. So it keeps its diff ID."""

    def written(file: IO[bytes]) -> Iterator[bytes]:
        for chunk in chunks_of(decompressed(file)):
            writer.write([chunk])
            yield chunk

    files: dict[str, FileKind] = {}
    with path.open("rb") as file, reading_tar("A layer of the base image"):
        chunks = written(file)
        if (stream := stream_of(chunks)).peek(1):  # type: ignore[attr-defined]
            files = {posixpath.normpath(f"/{member.name}").lstrip("/"): kind_of(member) for member in TarStream(stream)}
        for _ in chunks:
            pass
    return writer.finish_as_written(title, files)


def unpack_layer(title: str, path: Path, writer: LayerWriter) -> BuiltLayer:
    """Write a layer of the files in one of gpuenv's own archives, with every folder above them."""
    with tarfile.open(path, encoding="utf-8") as archive:
        for member in archive:
            if member.issym():
                member.mode = 0o777
            content = archive.extractfile(member) if member.isfile() else None
            writer.add(member, chunks_of(content) if content else ())
    return writer.finish(title)
