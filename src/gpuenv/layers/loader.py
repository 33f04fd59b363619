"""Loading the cache's layers into an engine. Those that it has already are not sent."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Self

from gpuenv.engine import Engine, ImageInfo
from gpuenv.engine.archives import ImageRejectedError, docker_archive, oci_archive, require_loaded, send_archive
from gpuenv.engine.store import uses_containerd
from gpuenv.errors import HostError
from gpuenv.layers.early_load import EarlyLoad
from gpuenv.layers.model import BuiltImage, BuiltLayer
from gpuenv.layers.store import find_image
from gpuenv.layers.wheel_layer import WheelLayer
from gpuenv.layers.writer import LayerWriter
from gpuenv.system.tar import Streamed, TarMember

LARGE_LAYER_BYTES = 32 << 20
"""A layer of this size is worth a load of its own."""

_MOST_EARLY_LOADS = 64
_Chain = tuple[str, ...]
"""The diff IDs of a layer and of all below it."""


class Loader:
    """Loads images under temporary names, which it removes at the end of a `with` block. Threads may share it.

    The names begin with `prefix`, which one build at a time may use. So a rerun removes those that a kill left.
    `present` are images of the engine that may have some of the layers.
    """

    def __init__(self, engine: Engine, prefix: str, present: Iterable[ImageInfo], stop: threading.Event) -> None:
        self._engine, self._prefix, self._stop = engine, prefix, stop
        self._keeps_blobs = engine.name == "docker" and uses_containerd(engine.info())
        self._chains = {chain for image in present if self._can_reuse(image) for chain in _chains_of(image.diff_ids)}
        self._locks: defaultdict[_Chain, threading.Lock] = defaultdict(threading.Lock)
        self._numbers = count(1)
        self._senders = ThreadPoolExecutor(_MOST_EARLY_LOADS)
        self._early: dict[str, EarlyLoad] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._senders.shutdown()
        with suppress(HostError):  # An engine that has died must not hide the first error.
            for name in self._engine.names_starting(self._prefix):
                self._engine.remove_image(name)

    def has_layers_of(self, image: BuiltImage) -> bool:
        """Return whether the engine is known to have all of an image's layers."""
        return image.content.diff_ids in self._chains

    def write_and_send(self, wheels: WheelLayer, writer: LayerWriter) -> BuiltLayer:
        """Write a layer that is going to be loaded. If that saves time, the engine gets it meanwhile."""
        if self._keeps_blobs or not self._engine.is_local or (size := wheels.tar_size) < LARGE_LAYER_BYTES:
            return wheels.write(writer)
        early = EarlyLoad(self._engine, size, self._senders, self._stop)
        writer.on_tar = early.write
        layer = wheels.write(writer)
        self._early[layer.diff_id] = early
        return layer

    def load(self, image: BuiltImage) -> str:
        """Load an image, and return its temporary name."""
        name, content = f"{self._prefix}{next(self._numbers)}", image.content
        chains = _chains_of(content.diff_ids)
        with self._locks[content.diff_ids]:
            skipped = sum(chain in self._chains for chain in chains)
            try:
                require_loaded(self._engine, name, content, self._send(image, name, skipped))
            except ImageRejectedError:
                if not skipped:
                    raise
                # The image that had those layers may have been removed meanwhile.
                require_loaded(self._engine, name, content, self._send(image, name, 0))
            self._chains.update(chains)
        return name

    def _can_reuse(self, image: ImageInfo) -> bool:
        """Docker's containerd store needs the compressed layers too, and has ours only for an image that we loaded."""
        if not self._keeps_blobs:
            return True
        ours = find_image(image.content, image.config)
        return bool(ours and ours.manifest.digest == image.id)

    def _send(self, image: BuiltImage, name: str, skipped: int) -> str | None:
        lacking = image.layers[skipped:]
        if self._keeps_blobs:
            blobs = {layer.digest: self._streamed(layer, compressed=True) for layer in lacking}
            return send_archive(self._engine, oci_archive(name, image.manifest.raw, image.config, blobs))
        # gpuenv inflates twice as fast as the engines do, but a network is slower than either.
        contents = [self._streamed(layer, compressed=not self._engine.is_local) for layer in lacking]
        layers = [TarMember(f"{number}.tar") for number in range(skipped)]
        layers += [TarMember(f"{number}.tar", content) for number, content in enumerate(contents, skipped)]
        if lacking and (early := self._early.pop(lacking[-1].diff_id, None)):
            return early.finish(docker_archive(name, image.config, [*layers[:-1], early.member], sent=early.member))
        return send_archive(self._engine, docker_archive(name, image.config, layers))

    def _streamed(self, layer: BuiltLayer, *, compressed: bool) -> Streamed:
        def chunks() -> Iterator[bytes]:
            for chunk in layer.compressed() if compressed else layer.tar():
                if self._stop.is_set():
                    raise CancelledError
                yield chunk

        return Streamed(layer.size if compressed else layer.tar_size, chunks())


def _chains_of(diff_ids: Sequence[str]) -> list[_Chain]:
    return [tuple(diff_ids[:end]) for end in range(1, len(diff_ids) + 1)]
