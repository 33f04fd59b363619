"""The wheels of source archives and editable packages, for an image whose layers the host writes.

The engine runs the Dockerfile's own stages, on top of the layers so far.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import parse_wheel_filename
from pydantic import TypeAdapter, ValidationError

from gpuenv.download.blob_store import is_cached
from gpuenv.engine import Engine
from gpuenv.image.build_context import write_context
from gpuenv.image.build_folder import cached_build_folder
from gpuenv.image.compile_wheel import CudaWheels, run_stage
from gpuenv.image.dockerfile import render_stages
from gpuenv.image.editable_sources import write_sources
from gpuenv.image.layers import added_layers
from gpuenv.image.plan import InstallBuilt
from gpuenv.image.wheel_cache import CompiledWheel
from gpuenv.layers.model import BuiltImage
from gpuenv.layers.wheel_files import CachedWheel
from gpuenv.lock import Lock
from gpuenv.lock.context import Context
from gpuenv.lock.python.source_cache import recall, remember
from gpuenv.system.files import sha256_of
from gpuenv.text import some_of

_WHEELS = TypeAdapter(list[CompiledWheel])


@dataclass(frozen=True)
class StageRunner:
    """Runs the stages of a lock whose files are all in the cache."""

    lock: Lock
    engine: Engine
    project_folder: Path
    context: Context
    cuda: CudaWheels
    load: Callable[[BuiltImage], str]
    """Gives the engine an image, and returns its name there."""
    afresh: bool
    """Whether every stage runs, with no step from the engine's cache. The results are then not kept."""

    def wheels(self, steps: Sequence[InstallBuilt], below: BuiltImage, archives: Path) -> dict[str, list[CachedWheel]]:
        """Return the wheels of these steps' stages, by stage. The editable packages are copied into `archives`."""
        packages = {stage: names for step in steps for stage, names in step.packages.items()}
        of_the_stack = steps[0].kind == "stack"
        editable = () if of_the_stack else added_layers(self.lock, self.context.matrix.build_tools).editable
        write_sources(editable, self.project_folder, archives, self.context.progress)
        # An editable package's build may read the others' sources.
        sources = [build.commit.sha256 if build.commit else sha256_of(archives / build.archive) for build in editable]
        text = render_stages(self.lock, self.context.matrix, {}, "below", of_the_stack=of_the_stack)
        keys = {
            stage: ["stage", stage, below.content.digest, text, *(sources if step.kind == "editable" else ())]
            for step in steps
            for stage in step.packages
        }
        built = {} if self.afresh else self._cached(keys)
        if pending := [stage for stage in packages if stage not in built]:
            with cached_build_folder(self.lock.stack.framework) as folder:
                self._write_folder(folder, below, of_the_stack)
                # The project may have been edited since the keys were made.
                for build in editable:
                    shutil.copyfile(archives / build.archive, folder / build.archive)
                if self.cuda.pending and not (of_the_stack or self.afresh):
                    self.cuda.compile(folder, self.engine)
                for stage in pending:
                    built[stage] = self._run(stage, packages[stage], folder, keys[stage])
        return {stage: [_as_wheel(wheel) for wheel in built[stage]] for stage in packages}

    def _cached(self, keys: Mapping[str, list[str]]) -> dict[str, list[CompiledWheel]]:
        built = {stage: [wheel] for stage, wheel in self.cuda.by_stage.items()}
        for stage, key in keys.items():
            with suppress(ValidationError):
                wheels = _WHEELS.validate_json(recall(key) or "")
                if all(is_cached(wheel.sha256) for wheel in wheels):
                    built[stage] = wheels
        return built

    def _write_folder(self, folder: Path, below: BuiltImage, of_the_stack: bool) -> None:
        compiled = self.cuda.by_stage
        dockerfile = render_stages(
            self.lock, self.context.matrix, compiled, self.load(below), of_the_stack=of_the_stack
        )
        write_context(self.lock, folder, (), self.context.silent(), self.project_folder, compiled, dockerfile)

    def _run(self, stage: str, packages: Sequence[str], folder: Path, key: list[str]) -> list[CompiledWheel]:
        if stage in self.cuda.by_stage:
            return [self.cuda.by_stage[stage]]
        with self.context.progress.step(f"Build {some_of(packages)} from source"):
            wheels = run_stage(stage, folder, self.engine, self.context.progress, afresh=self.afresh)
        if not self.afresh:
            remember(key, _WHEELS.dump_json(wheels).decode())
        return wheels


def _as_wheel(wheel: CompiledWheel) -> CachedWheel:
    return CachedWheel(parse_wheel_filename(wheel.file)[0], wheel.file, wheel.sha256)
