"""The layers of each kind of step in an image's plan: from the cache if possible, or else written now."""

import tarfile
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.image.plan import ContainerStep, CreateVenv
from gpuenv.image.step_commands import bytecode_command, command_of, files_needed
from gpuenv.layers.archive_layer import unpack_layer
from gpuenv.layers.container_layer import Command, write_changes
from gpuenv.layers.loader import Loader
from gpuenv.layers.model import BuiltImage, BuiltLayer
from gpuenv.layers.store import cached_layer
from gpuenv.layers.wheel_layer import WheelLayer
from gpuenv.layers.writer import LayerWriter, writing_layer
from gpuenv.lock import Lock, LockedFile
from gpuenv.lock.background_fetch import BackgroundFetch
from gpuenv.lock.context import Context
from gpuenv.progress import SILENT
from gpuenv.system.files import sha256_of


@dataclass(frozen=True)
class LayerMaker:
    """Makes single layers, each as soon as its downloads have arrived. Threads may share it."""

    lock: Lock
    engine: Engine
    context: Context
    downloads: BackgroundFetch
    loader: Loader
    stop: threading.Event
    afresh: bool
    """Whether the cache's layers are neither used nor replaced."""

    def of_wheels(self, layer: WheelLayer, files: Iterable[LockedFile], *, for_engine: bool) -> BuiltLayer:
        """Return a layer of wheels. It waits for `files` even if it is cached, since it is streamed from them."""

        def write(writer: LayerWriter) -> BuiltLayer:
            return self.loader.write_and_send(layer, writer) if for_engine else layer.write(writer)

        self.downloads.wait_for(files)
        return self._layer(["wheels", layer.inputs], write, f"Write a layer: {layer.title}")

    def of_bytecode(self, layers: Sequence[WheelLayer], files: Iterable[LockedFile], python: BuiltImage) -> BuiltLayer:
        """Return the bytecode of these layers' modules, as the image `python` compiles it."""
        command = bytecode_command(layers, self.lock, self.context.matrix)
        inputs = [layer.inputs for layer in layers]
        return self._of_command("Bytecode", command, python, files, inputs, "Compile bytecode")

    def of_container_step(self, step: ContainerStep, below: BuiltImage) -> BuiltLayer:
        """Return what a step changes in the image `below`."""
        title = "A virtual environment" if isinstance(step, CreateVenv) else step.layer.title
        command, files = command_of(step, self.lock, self.context.matrix), files_needed(step, self.lock)
        return self._of_command(title, command, below, files, [file.sha256 for file in files], f"Install: {title}")

    def of_archive(self, title: str, path: Path) -> BuiltLayer:
        """Return a layer of the files in one of gpuenv's own tar files."""
        return self._layer(["archive", title, sha256_of(path)], lambda writer: unpack_layer(title, path, writer))

    def of_headers(self, title: str, headers: Sequence[tarfile.TarInfo]) -> BuiltLayer:
        """Return a layer of entries that have no content, such as links and whiteouts."""

        def write(writer: LayerWriter) -> BuiltLayer:
            for header in headers:
                writer.add(header)
            return writer.finish(title)

        return self._layer(["headers", title, [(header.name, header.linkname) for header in headers]], write)

    def _of_command(
        self, title: str, command: Command, below: BuiltImage, files: Iterable[LockedFile], inputs: object, doing: str
    ) -> BuiltLayer:
        def write(writer: LayerWriter) -> BuiltLayer:
            image = self.loader.load(below)
            self.downloads.wait_for(files)
            write_changes(self.engine, image, command, writer, self.context.progress)
            return writer.finish(title)

        return self._layer(["command", title, command.script, below.content.digest, inputs], write, doing)

    def _layer(self, inputs: object, write: Callable[[LayerWriter], BuiltLayer], doing: str = "") -> BuiltLayer:
        def make() -> BuiltLayer:
            progress = self.context.progress if doing else SILENT
            with progress.step(doing), writing_layer(self.stop) as writer:
                return write(writer)

        return make() if self.afresh else cached_layer(inputs, make)
