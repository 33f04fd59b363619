"""Released functions of `gpuenv.image`'s modules that took no context and read the built-in matrices."""

from collections.abc import Sequence
from pathlib import Path

from gpuenv.image import build_context
from gpuenv.image.layers import AddedLayers, Layers, added_layers, stack_layers
from gpuenv.image.scripts import read_step_scripts
from gpuenv.lock import Lock
from gpuenv.lock.context import Context
from gpuenv.matrix import builtin
from gpuenv.progress import SILENT, Progress
from gpuenv.system.tar import TarEntry


def plan_layers(lock: Lock) -> Layers:
    return stack_layers(lock, builtin().build_tools)


def plan_added_layers(lock: Lock) -> AddedLayers:
    return added_layers(lock, builtin().build_tools)


def step_scripts(lock: Lock) -> dict[str, str]:
    return read_step_scripts(lock, builtin().build_tools)


def write_context(lock: Lock, folder: Path, progress: Progress = SILENT, own: Sequence[TarEntry] = ()) -> None:
    build_context.write_context(lock, folder, own, Context.of(progress=progress))
