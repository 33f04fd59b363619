"""Finding the GPUs that a container really gets. The probe runs inside one, since the engine may be remote."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from gpuenv.certify.runner import HOME, smoke_files
from gpuenv.certify.runtime import Runtime
from gpuenv.engine import ContainerSpec, Engine, GpuAccess
from gpuenv.engine.errors import EngineRefusalError
from gpuenv.engine.gpu_access import gpu_access_methods
from gpuenv.errors import HostError
from gpuenv.model import Capability, Model
from gpuenv.progress import Progress
from gpuenv.stack import Dotted

NEEDED_MIB = 2048
_OUTPUT_PREFIX = "gpuenv-probe:"


class NoFittingGpuError(HostError):
    """The host has no GPU that can certify this image. The image has neither passed nor failed."""


class VisibleGpu(Model):
    """A GPU as a container sees it."""

    index: int
    name: str
    compute_capability: Capability
    memory_mib: int
    free_mib: int = 0
    problem: str | None = None

    def require_free(self) -> None:
        """Raise HostError if the GPU is busy or short of memory. A small GPU need only be half free."""
        if self.problem or self.free_mib < min(NEEDED_MIB, self.memory_mib // 2):
            state = self.problem or f"{self.free_mib} of its {self.memory_mib} MiB are free"
            raise HostError(
                f"GPU {self.index} ({self.name}) is full or busy: {state}. This does not count against the image.",
                "Try again when it is free (nvidia-smi lists its jobs), or name other GPUs in CUDA_VISIBLE_DEVICES.",
            )


class _Probe(Model):
    gpus: tuple[VisibleGpu, ...] = ()
    driver: Dotted | None = None
    problem: str | None = None


@dataclass(frozen=True)
class GpuHost:
    """The GPUs and the driver of an engine's host, and the access method that reaches them."""

    access: GpuAccess
    driver: str
    gpus: tuple[VisibleGpu, ...]


def ways_into(engine: Engine) -> tuple[GpuAccess, ...]:
    """Return the ways in which an engine might give a container a GPU, in the order to try them."""
    return tuple(gpu_access_methods(engine))


def find_gpus(runtime: Runtime, image: str, python: str, ways: Sequence[GpuAccess]) -> GpuHost:
    """Try each access method in turn, with the image's own Python. Raise NoFittingGpuError if none gives a GPU."""
    reasons = []
    for way in ways:
        probe = _probe(runtime, image, python, way)
        if probe.gpus and probe.driver:
            return GpuHost(way, probe.driver, probe.gpus)
        reasons.append(f"\n  {way.name}: {way.lack or probe.problem or 'no GPU is visible'}")
    if not reasons:
        raise NoFittingGpuError(
            "This host has no NVIDIA GPU, or its driver is not loaded.",
            "Run this on a host with the GPU, or point DOCKER_HOST at one (ssh://user@host).",
        )
    raise NoFittingGpuError(
        f"No GPU reaches a container on {runtime.name}:{''.join(reasons)}",
        "Check that nvidia-smi works on that host. Docker and Podman may need NVIDIA's Container Toolkit there.",
    )


def _probe(runtime: Runtime, image: str, python: str, way: GpuAccess) -> _Probe:
    try:
        with runtime.container(ContainerSpec(image, (python, "-S", f"{HOME}/probe.py"), gpu=way)) as container:
            container.put({f"{HOME}/probe.py": smoke_files()["probe.py"]})
            output = container.run(120).output
    except EngineRefusalError as refusal:
        return _Probe(problem=refusal.message)
    try:
        return _Probe.model_validate_json(output.rpartition(_OUTPUT_PREFIX)[2].partition("\n")[0])
    except ValidationError:
        return _Probe(problem=f"the image's Python cannot query the driver: {output.strip()[-300:]}")


def note_if_nothing_can_be_pushed(engine: Engine, progress: Progress) -> None:
    """Warn, before a build that is to end in a push, if this host has no GPU to certify the image."""
    if not ways_into(engine):
        progress.note("This host has no NVIDIA GPU, so it can certify nothing, and only a certified image is pushed.")
