"""Running the stages that build wheels, and keeping the wheels of those that compile CUDA code."""

import re
import secrets
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gpuenv.download.blob_store import store_blob
from gpuenv.engine import ContainerSpec, Engine
from gpuenv.errors import HostError, RefusedError
from gpuenv.image.cuda_stages import CudaStage, cuda_stages
from gpuenv.image.wheel_cache import CompiledWheel, cached_wheels, keep_wheel, local_sources
from gpuenv.lock import Lock
from gpuenv.lock.context import Context
from gpuenv.matrix import Matrix
from gpuenv.progress import Progress
from gpuenv.system.disk_space import DiskFullError
from gpuenv.system.streams import chunks_of

# BuildKit puts the step's number and the time before each line.
_MARKED_LINE = re.compile(r"(?:#\d+ [\d.]+ )?gpuenv (progress|error): (.*)")


class _CompilerOutput(Progress):
    """Picks out the lines that templates/steps/compile_cuda.py marks."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.error: dict[str, None] = {}
        """Its lines, each once, since BuildKit repeats the end of a step that failed."""

    def detail(self, text: str) -> None:
        match = _MARKED_LINE.match(text)
        if match and match[1] == "progress":
            self._progress.update(match[2])
            return
        if match:
            self.error[match[2]] = None
        self._progress.detail(text)


class CudaWheels:
    """The wheels of a lock's CUDA stages. It starts with those that the cache has, and says that they are reused."""

    def __init__(self, lock: Lock, project_folder: Path, context: Context, *, afresh: bool = False) -> None:
        self._lock, self._project_folder, self._context = lock, project_folder, context
        self._stages = cuda_stages(lock, context.matrix)
        self._sources = local_sources(lock, project_folder, context.matrix)
        self.by_stage = {} if afresh else cached_wheels(self._stages, self._sources)
        for name in self.by_stage:
            package = self._stages[name].package
            context.progress.note(f"{package} was compiled from the same inputs before, so that wheel is reused.")

    @property
    def pending(self) -> list[CudaStage]:
        """The stages that have no wheel yet."""
        return [stage for name, stage in self._stages.items() if name not in self.by_stage]

    def compile(self, folder: Path, engine: Engine) -> None:
        """Run the pending stages of a build folder."""
        progress, matrix = self._context.progress, self._context.matrix
        if self._sources != local_sources(self._lock, self._project_folder, matrix):
            raise HostError("A local package's sources changed during the downloads.", "Run the same command again.")
        for stage in self.pending:
            self.by_stage[stage.name] = compile_wheel(
                stage, self._sources.get(stage.name), folder, engine, progress, matrix
            )


def compile_wheel(
    stage: CudaStage, sources: str | None, folder: Path, engine: Engine, progress: Progress, matrix: Matrix
) -> CompiledWheel:
    """Build a stage of the build folder's Dockerfile, and put its wheel in the cache.

    Raise RefusedError, with the first error and its likely cause, if the package does not compile.
    """
    output = _CompilerOutput(progress)
    with progress.step(f"Compile {stage.package} for compute capability {', '.join(stage.capabilities)}"):
        try:
            wheel = run_stage(stage.name, folder, engine, output)[0].model_copy(update={"sources": sources})
        except HostError as error:
            if isinstance(error, DiskFullError) or not output.error:
                raise
            raise _failure(stage.package, list(output.error), matrix) from error
    keep_wheel(stage, wheel)
    return wheel


def run_stage(
    stage: str, folder: Path, engine: Engine, progress: Progress, *, afresh: bool = False
) -> list[CompiledWheel]:
    """Build a stage of a build folder's Dockerfile, and copy its wheels into the cache."""
    name = f"localhost/gpuenv/wheel:{secrets.token_hex(6)}"
    try:
        image = engine.build(folder, name, progress, target=f"{stage}-wheel", afresh=afresh)
        # The container is never started, so its command need not exist.
        with engine.container(ContainerSpec(image.id, ("true",))) as container:
            wheels = [
                CompiledWheel(file=PurePosixPath(file.name).name, sha256=store_blob(chunks_of(content)))
                for file, content in container.files("/wheels")
                if file.name.endswith(".whl")
            ]
    finally:
        with suppress(HostError):
            engine.remove_image(name)
    if not wheels:
        raise HostError(f"The build succeeded, but {engine.name} has no wheel of it.", "Run the same command again.")
    return wheels


def _failure(package: str, lines: list[str], matrix: Matrix) -> RefusedError:
    known = next((row for row in matrix.toolchains.failures if re.search(row.match, "\n".join(lines))), None)
    excerpt = "".join(f"\n  {line}" for line in lines)
    cause = f"\nLikeliest cause: {known.cause}" if known else ""
    fix = known.fix if known else "Fix that error, or try another release of it."
    without = 'If it can do without its CUDA code, set `build_env: {CUDA_HOME: ""}`.'
    return RefusedError(
        f"{package} does not compile. The first error is:{excerpt}{cause}",
        f"{fix} {without} Wheels that were compiled before it are kept. Verbose output has more of the log.",
        settings=("verbose",),
    )
