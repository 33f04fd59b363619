"""The wheels that gpuenv has compiled, kept by a digest of their inputs."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints, ValidationError

from gpuenv.download.blob_store import is_cached
from gpuenv.image.cuda_stages import CudaStage
from gpuenv.image.editable_sources import fingerprint_compiled_sources
from gpuenv.image.layers import added_layers
from gpuenv.lock import Lock
from gpuenv.lock.python.source_cache import recall, remember
from gpuenv.matrix import Matrix
from gpuenv.model import Digest, Model, Sha256


class CompiledWheel(Model):
    """A wheel in the cache."""

    file: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9._+!-]*\.whl$")]
    sha256: Sha256
    sources: Digest | None = None
    """For a local package: the digest of the sources that it was compiled from."""


def local_sources(lock: Lock, project_folder: Path, matrix: Matrix) -> dict[str, str]:
    """Return the digest of the sources of each local package that compiles CUDA code, by the name of its stage."""
    editable = added_layers(lock, matrix.build_tools).editable
    return {
        build.layer.name: fingerprint_compiled_sources(build, editable, project_folder)
        for build in editable
        if not build.commit and build.package.name in lock.cuda_builds
    }


def cached_wheels(stages: Mapping[str, CudaStage], sources: Mapping[str, str]) -> dict[str, CompiledWheel]:
    """Return the wheels of those stages that need not run again. `sources` is the result of `local_sources`."""
    wheels = {}
    for name, stage in stages.items():
        with suppress(ValidationError):
            wheel = CompiledWheel.model_validate_json(recall(_key(stage, sources.get(name))) or "")
            if is_cached(wheel.sha256):
                wheels[name] = wheel
    return wheels


def keep_wheel(stage: CudaStage, wheel: CompiledWheel) -> None:
    """Record that a file in the cache is what a stage gives."""
    remember(_key(stage, wheel.sources), wheel.model_dump_json())


def _key(stage: CudaStage, sources: str | None) -> list[str]:
    return ["wheel", stage.inputs, sources or ""]
