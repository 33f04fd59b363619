"""Uploading the cache's layers to a repository, several at a time. Those that the registry has are not sent."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, as_completed
from functools import partial
from typing import Self

from gpuenv.layers.model import OCI_CONFIG, BuiltImage, BuiltLayer
from gpuenv.layers.store import keep_repository, repository_with
from gpuenv.oci import Registry
from gpuenv.progress import Progress
from gpuenv.system.threads import in_background

_PARALLEL_UPLOADS = 4


class Uploader:
    """Uploads for the time of a `with` block. A repository shows nothing of them until it gets a manifest."""

    def __init__(self, registry: Registry, progress: Progress) -> None:
        self._registry, self._progress = registry, progress
        self._slots = threading.Semaphore(_PARALLEL_UPLOADS)
        self._uploads: dict[str, Future[None]] = {}
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Nothing waits for the uploads, since a registry that has stalled may hold one for minutes.
        self._stop.set()

    def start(self, layer: BuiltLayer) -> None:
        """Start to upload a layer, unless that has been done."""
        if layer.digest not in self._uploads:
            self._uploads[layer.digest] = in_background(partial(self._upload_in_turn, layer))

    def finish(self, image: BuiltImage) -> None:
        """Return once the repository has an image's layers and its configuration."""
        for layer in sorted(image.layers, key=lambda layer: -layer.size):
            self.start(layer)
        for upload in as_completed(self._uploads.values()):
            upload.result()
        self._registry.put_blob(image.config, OCI_CONFIG)

    def _upload_in_turn(self, layer: BuiltLayer) -> None:
        with self._slots:
            if not self._stop.is_set():
                self._upload(layer)

    def _upload(self, layer: BuiltLayer) -> None:
        registry, destination = self._registry, self._registry.reference
        if not (registry.has_blob(layer.digest) or self._mounted(layer)):
            with self._progress.transfer(layer.title, layer.size) as report:

                def read_from(position: int) -> Iterator[bytes]:
                    for chunk in layer.compressed(position):
                        if self._stop.is_set():
                            raise CancelledError
                        yield chunk
                        report(position := position + len(chunk))

                registry.put_layer(layer.descriptor, read_from)
        keep_repository(layer, destination.registry, destination.path)

    def _mounted(self, layer: BuiltLayer) -> bool:
        other = repository_with(layer, self._registry.reference.registry)
        return bool(other and other != self._registry.reference.path and self._registry.mount_blob(layer.digest, other))
