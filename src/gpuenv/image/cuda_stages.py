"""The Dockerfile's stages that compile CUDA code, and the digest of all that decides each one's wheel."""

from collections.abc import Mapping
from dataclasses import dataclass

from gpuenv.image.layers import EditableBuild, SourceBuild, added_layers
from gpuenv.image.scripts import read_cuda_scripts, read_wheel_scripts
from gpuenv.lock import Additions, Lock
from gpuenv.lock.model import CudaBuild
from gpuenv.matrix import Matrix
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import number
from gpuenv.model import digest_of

# These change how long a compilation takes, and not what it gives.
_ONLY_FOR_SPEED = ("MAX_JOBS", "NVCC_THREADS", "CMAKE_BUILD_PARALLEL_LEVEL")


@dataclass(frozen=True)
class CudaStage:
    """The compilation of one package."""

    package: str
    build: SourceBuild | EditableBuild
    settings: CudaBuild
    capabilities: tuple[str, ...]
    env: Mapping[str, str]
    inputs: str
    """A digest of all that decides its wheel, but for a local package's sources."""

    @property
    def name(self) -> str:
        """The name of the stage that has the wheel in /wheels."""
        return self.build.layer.name


def cuda_stages(lock: Lock, matrix: Matrix) -> dict[str, CudaStage]:
    """Return the stage of each package that compiles CUDA code, by the stage's name."""
    if not lock.cuda_builds:
        return {}
    added, capabilities = added_layers(lock, matrix.build_tools), _capabilities(lock, matrix)
    builds: dict[str, SourceBuild | EditableBuild] = {build.archive.name: build for build in added.builds}
    builds |= {build.package.name: build for build in added.editable}
    stages = {}
    for package, build in builds.items():
        if settings := lock.cuda_builds.get(package):
            env = dict(
                sorted((_filled(settings.env, capabilities) | (lock.additions or Additions()).build_env).items())
            )
            inputs = [
                [package, _source_of(build), capabilities, settings.cxx_standard],
                {name: value for name, value in env.items() if name not in _ONLY_FOR_SPEED},
                _compiled_with(lock, build, matrix),
                read_cuda_scripts(lock),
                {} if isinstance(build, SourceBuild) and not build.folder else read_wheel_scripts(lock),
            ]
            stages[build.layer.name] = CudaStage(package, build, settings, capabilities, env, digest_of(inputs))
    return stages


def _capabilities(lock: Lock, matrix: Matrix) -> tuple[str, ...]:
    """Return what to compile for. A framework that predates a GPU knows only the earlier one whose code it runs."""
    capabilities = set()
    for gpu in lock.stack.gpus:
        row = matrix.platform.architecture(gpu.compute_capability)
        is_known = number(lock.stack.built_for_cuda) >= number(row.min_cuda)
        capabilities.add(gpu.compute_capability if is_known else row.borrows_from or gpu.compute_capability)
    return tuple(sorted(capabilities, key=number))


def _filled(env: Mapping[str, str], capabilities: tuple[str, ...]) -> dict[str, str]:
    listed = ";".join(capabilities)
    return {
        name: value.replace("{capabilities}", listed).replace("{architectures}", listed.replace(".", ""))
        for name, value in env.items()
    }


def _source_of(build: SourceBuild | EditableBuild) -> list[str | None]:
    if isinstance(build, SourceBuild):
        return [build.archive.sha256, build.archive.version, build.folder]
    return [build.commit.sha256 if build.commit else None, build.package.version, build.folder]


def _compiled_with(lock: Lock, build: SourceBuild | EditableBuild, matrix: Matrix) -> list[object]:
    """Return what a wheel is bound to. The project's other packages are left out, so that projects share wheels."""
    patterns = [*matrix.toolchains.compiled_against, *matrix.build_tools.nvidia_packages]
    patterns += (name for framework in matrix.frameworks() for name in framework.distributions)
    against = {file.name: file.sha256 for file in (*lock.pip, *build.layer.files) if matches(file.name, patterns)}
    toolchain = [lock.toolchain.cuda, lock.toolchain.compiler] if lock.toolchain and lock.toolchain.cuda else None
    apt = sorted(set((lock.additions or Additions()).apt))
    return [against, toolchain or lock.base.digest, lock.stack.python, lock.glibc, apt]
