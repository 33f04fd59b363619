"""Running one stage that compiles CUDA code, and keeping its wheel."""

import re
import secrets
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gpuenv.download.blob_store import store_blob
from gpuenv.engine import ContainerSpec, Engine
from gpuenv.errors import HostError, RefusedError
from gpuenv.image.cuda_stages import CudaStage
from gpuenv.image.wheel_cache import CompiledWheel, keep_wheel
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


def compile_wheel(
    stage: CudaStage, sources: str | None, folder: Path, engine: Engine, progress: Progress, matrix: Matrix
) -> CompiledWheel:
    """Build a stage of the build folder's Dockerfile, and put its wheel in the cache.

    Raise RefusedError, with the first error and its likely cause, if the package does not compile.
    """
    name, output = f"localhost/gpuenv/wheel:{secrets.token_hex(6)}", _CompilerOutput(progress)
    with progress.step(f"Compile {stage.package} for compute capability {', '.join(stage.capabilities)}"):
        try:
            image = engine.build(folder, name, output, target=f"{stage.name}-wheel")
            file, sha256 = _store_wheel(image.id, engine)
        except HostError as error:
            if isinstance(error, DiskFullError) or not output.error:
                raise
            raise _failure(stage.package, list(output.error), matrix) from error
        finally:
            with suppress(HostError):
                engine.remove_image(name)
    keep_wheel(stage, wheel := CompiledWheel(file=file, sha256=sha256, sources=sources))
    return wheel


def _store_wheel(image_id: str, engine: Engine) -> tuple[str, str]:
    """Copy an image's wheel into the cache, and return its name and SHA-256."""
    # The container is never started, so its command need not exist.
    with engine.container(ContainerSpec(image_id, ("true",))) as container:
        for file, content in container.files("/wheels"):
            if file.name.endswith(".whl"):
                return PurePosixPath(file.name).name, store_blob(chunks_of(content))
    raise HostError(f"The compilation succeeded, but {engine.name} has no wheel of it.", "Run the same command again.")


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
