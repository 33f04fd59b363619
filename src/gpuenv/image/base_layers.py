"""A lock's base image, as layers in the cache."""

import secrets
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from gpuenv.engine import Engine, ImageInfo
from gpuenv.engine.archives import save_image
from gpuenv.errors import HostError
from gpuenv.image.plan import DEFAULT_PATH
from gpuenv.layers.archive_layer import copy_layer
from gpuenv.layers.model import BuiltImage, BuiltLayer, settings_of
from gpuenv.layers.store import cached_layer
from gpuenv.layers.writer import writing_layer
from gpuenv.lock import BootstrappedBase
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.progress import Progress
from gpuenv.system.paths import cache_dir
from gpuenv.system.tempfiles import temporary_folder

_TITLE = "The base"


def bootstrapped_layers(base: BootstrappedBase, progress: Progress, stop: threading.Event) -> BuiltImage:
    """Return a base that is made from its packages, which must be in the cache."""
    archive = bootstrapped_tar(base, progress)

    def write() -> BuiltLayer:
        with writing_layer(stop) as writer:
            return copy_layer(_TITLE, archive, writer)

    layer = cached_layer(["bootstrapped", archive.name], write)
    return BuiltImage(layers=(layer,), settings={"Env": [f"PATH={DEFAULT_PATH}"], "Cmd": ["bash"]})


def engine_layers(image: ImageInfo, engine: Engine, stop: threading.Event) -> BuiltImage:
    """Return a base that the engine has. Its layers keep their diff IDs, and are read from the engine only once."""
    with ExitStack() as cleanup:

        @cache
        def saved() -> list[Path]:
            folder = cleanup.enter_context(temporary_folder(cache_dir()))
            return save_image(engine, image.id, partial(_store, folder))[1]

        def write(position: int) -> BuiltLayer:
            with writing_layer(stop) as writer:
                layer = copy_layer(_TITLE, saved()[position], writer)
            if layer.diff_id != image.diff_ids[position]:
                raise HostError(f"{engine.name}'s copy of the base image is damaged.", "Remove it, and get it again.")
            return layer

        layers = [cached_layer(["base", diff_id], partial(write, n)) for n, diff_id in enumerate(image.diff_ids)]
    return BuiltImage(layers=tuple(layers), settings=settings_of(image.config))


def _store(folder: Path, chunks: Iterable[bytes]) -> Path:
    with (path := folder / secrets.token_hex(8)).open("wb") as file:
        file.writelines(chunks)
    return path
