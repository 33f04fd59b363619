"""A layer that the host has written, and an image of such layers."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from gpuenv.download.blob_store import cached_path
from gpuenv.errors import HostError
from gpuenv.image_identity import ImageContent
from gpuenv.image_layout import EPOCH
from gpuenv.layers.pieces import read_pieces
from gpuenv.model import Digest, Model, Sha256
from gpuenv.oci.manifests import OCI_MANIFEST, Descriptor, Manifest
from gpuenv.system.paths import CacheFolder
from gpuenv.system.streams import chunks_of, joined, stream_of
from gpuenv.system.tar_reader import decompressed

OCI_CONFIG = "application/vnd.oci.image.config.v1+json"
_OCI_LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"
# The rest of what engines report describes the container that made an image, and differs between them.
_SETTINGS = ("User", "ExposedPorts", "Env", "Entrypoint", "Cmd", "Volumes", "WorkingDir", "Labels", "StopSignal")
_DOCKER_SETTINGS = ("Healthcheck", "Shell")

FileKind = Literal["file", "folder", "link"]


class BuiltLayer(Model):
    """A layer in the cache."""

    title: str
    diff_id: Digest
    """The digest of its tar archive."""
    tar_size: int
    digest: Digest
    """The digest of that archive in gzip, as a registry holds it."""
    size: int
    pieces: Sha256
    """The file that it is streamed from."""
    wheels: tuple[Sha256, ...] = ()
    """The downloads that this file points into."""
    files: Mapping[str, FileKind] = {}
    """Its paths, with no slash at either end. Whiteouts are among them."""
    packages: Mapping[str, tuple[str, ...]] = {}
    """The files of each Python package in it."""

    @property
    def pieces_path(self) -> Path:
        return pieces_path(self.pieces)

    @property
    def descriptor(self) -> Descriptor:
        return Descriptor(media_type=_OCI_LAYER, digest=self.digest, size=self.size)

    def compressed(self, start: int = 0) -> Iterator[bytes]:
        """Yield it in gzip, from byte `start` on."""
        try:
            yield from joined(read_pieces(self.pieces_path, [cached_path(wheel) for wheel in self.wheels], start))
        except OSError as error:
            # An HTTP client that is sending the layer would take this for a fault of its connection.
            raise HostError(f"Cannot read a layer from the cache: {error}.", "Run `gpuenv build` again.") from error

    def tar(self) -> Iterator[bytes]:
        """Yield its tar archive."""
        return chunks_of(decompressed(stream_of(self.compressed())))


class BuiltImage(Model):
    """Layers in the cache, from the bottom up, and how programs run in them."""

    layers: tuple[BuiltLayer, ...]
    settings: Mapping[str, Any]
    """The `config` object of the OCI image configuration."""

    def with_layer(self, layer: BuiltLayer) -> "BuiltImage":
        return BuiltImage(layers=(*self.layers, layer), settings=self.settings)

    @property
    def content(self) -> ImageContent:
        return ImageContent.of((layer.diff_id for layer in self.layers), self.settings)

    @property
    def config(self) -> bytes:
        """Its OCI image configuration."""
        created = f"{datetime.fromtimestamp(EPOCH, UTC):%Y-%m-%dT%H:%M:%SZ}"
        document = {
            "created": created,
            "architecture": "amd64",
            "os": "linux",
            "config": settings_of(self.settings),
            "rootfs": {"type": "layers", "diff_ids": self.content.diff_ids},
            "history": [{"created": created, "created_by": f"gpuenv: {layer.title}"} for layer in self.layers],
        }
        return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()

    @property
    def manifest(self) -> Manifest:
        layers = [layer.descriptor for layer in self.layers]
        return Manifest.of(OCI_MANIFEST, config=Descriptor.of(self.config, OCI_CONFIG), layers=layers)


def settings_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the part of an image's `config` object that every engine reports alike."""
    return {name: config[name] for name in (*_SETTINGS, *_DOCKER_SETTINGS) if config.get(name)}


def pieces_path(sha256: str) -> Path:
    """Return where the pieces of this hash are stored."""
    return CacheFolder.LAYERS.path / f"{sha256}.pieces"
