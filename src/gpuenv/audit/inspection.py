"""Taking an image's inventory in the fastest way that its engine allows, and caching it."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from gpuenv import __version__
from gpuenv.audit.find_frameworks import detection_rules
from gpuenv.audit.inventory import Inventory
from gpuenv.audit.rootfs import cached_entries, folder_entries, layer_entries, tar_entries
from gpuenv.audit.scan import take_inventory
from gpuenv.engine import ContainerSpec, Engine, ImageInfo
from gpuenv.errors import InputError, RefusedError
from gpuenv.image_identity import ImageContent
from gpuenv.layers.model import BuiltImage
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import digest_of
from gpuenv.progress import SILENT, Progress
from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.files import matches_checksum, write_with_checksum
from gpuenv.system.paths import CacheFolder

READER_VERSION = 3
"""Part of the cache key. Increase it when the same image would give another inventory."""

_CAP_SYS_ADMIN = 1 << 21


def inspect_image(
    engine: Engine, image: str, progress: Progress = SILENT, *, matrix: Matrix | None = None
) -> Inventory:
    """Return the inventory of an image in an engine. Nothing in the image is run.

    The result is cached by the image's content, and by the frameworks that `matrix` looks for. `matrix` defaults to the
    built-in matrices.
    """
    info, matrix = engine.image(image), matrix or builtin()
    if info.architecture != "amd64":
        raise RefusedError(
            f"{image} is for {info.architecture}, and gpuenv audits amd64.", "Use its linux/amd64 build."
        )
    return _cached(
        info.content,
        lambda: read_in_place(engine, info, progress, matrix=matrix) or read_export(engine, info, matrix=matrix),
        progress,
        matrix,
    )


def inspect_layers(image: BuiltImage, progress: Progress, matrix: Matrix) -> Inventory:
    """Return the inventory of an image whose layers are in the cache, as `inspect_image` would from an engine."""

    def read() -> Inventory:
        (scratch := CacheFolder.INVENTORIES.path).mkdir(parents=True, exist_ok=True)
        content = image.content
        env = dict(entry.partition("=")[::2] for entry in content.env)
        with reporting_full_disk(scratch):
            return take_inventory(cached_entries(image.layers, scratch), env, content.working_dir, matrix=matrix)

    return _cached(image.content, read, progress, matrix)


def _cached(content: ImageContent, read: Callable[[], Inventory], progress: Progress, matrix: Matrix) -> Inventory:
    key = digest_of([content.digest, READER_VERSION, __version__, detection_rules(matrix)]).removeprefix("sha256:")
    cache_file = CacheFolder.INVENTORIES.path / f"{key}.json"
    with suppress(OSError, ValidationError):
        if matches_checksum(cache_file):
            return Inventory.model_validate_json(cache_file.read_bytes())
    with progress.step("Reading the image's libraries"):
        inventory = read()
    with write_with_checksum(cache_file) as temporary:
        temporary.write_bytes(inventory.model_dump_json(exclude_unset=True).encode())
    return inventory


def inspect_folder(root: Path, env: Mapping[str, str] | None = None, *, matrix: Matrix | None = None) -> Inventory:
    """Return the inventory of an unpacked image, such as an Apptainer sandbox.

    `env` is the environment that its programs start with. `matrix` defaults to the built-in matrices.
    """
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.", "Give the root of an unpacked image.")
    return take_inventory(folder_entries(root), env or {}, matrix=matrix)


def read_in_place(
    engine: Engine, info: ImageInfo, progress: Progress = SILENT, *, matrix: Matrix | None = None
) -> Inventory | None:
    """Take the inventory straight from the engine's layer folders. Return None if they cannot be read."""
    layers = layer_folders(engine, info)
    try:
        if layers and _sees_overlay_marks(layers[0]):
            return take_inventory(layer_entries(layers), info.env, info.content.working_dir, matrix=matrix)
    except OSError as error:
        progress.detail(f"The layers cannot be read in place ({error}), so the engine exports the image.")
    return None


def read_export(engine: Engine, info: ImageInfo, *, matrix: Matrix | None = None) -> Inventory:
    """Take the inventory from the engine's export of the image. That is slower, but works with any engine."""
    scratch = CacheFolder.INVENTORIES.path
    scratch.mkdir(parents=True, exist_ok=True)
    # The container is never started, so its command need not exist.
    with engine.container(ContainerSpec(info.id, ("true",))) as container, reporting_full_disk(scratch):
        return take_inventory(
            tar_entries(container.export(), scratch), info.env, info.content.working_dir, matrix=matrix
        )


def layer_folders(engine: Engine, info: ImageInfo) -> list[Path]:
    """Return an image's layer folders, from the top layer down.

    The list is empty if the engine is remote or does not store layers as overlay folders.
    """
    return engine.overlay_folders(info.id) if engine.is_local and sys.platform == "linux" else []


def _sees_overlay_marks(layer: Path) -> bool:
    """Return whether this process can read the attribute that marks a replaced folder.

    In root's layers, the kernel silently hides it from unprivileged processes.
    """
    if layer.parent.stat().st_uid != 0:
        return True
    capabilities = re.search(r"^CapEff:\s*(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    return os.geteuid() == 0 and bool(capabilities and int(capabilities[1], 16) & _CAP_SYS_ADMIN)
