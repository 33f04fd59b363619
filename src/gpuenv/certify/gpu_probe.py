"""The GPUs that a container really gets. They are asked for from inside, since the engine may be on another machine."""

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
_MARK = "gpuenv-probe:"


class NoFittingGpuError(HostError):
    pass


class VisibleGpu(Model):
    index: int
    name: str
    compute_capability: Capability
    memory_mib: int
    free_mib: int = 0
    problem: str | None = None

    def require_free(self) -> None:
        """A small card need only be mostly free."""
        if self.problem or self.free_mib < min(NEEDED_MIB, self.memory_mib // 2):
            state = self.problem or f"{self.free_mib} of its {self.memory_mib} MiB are free"
            raise HostError(
                f"GPU {self.index} ({self.name}) is full or busy: {state}. That says nothing of the image.",
                "Try again when it is free (nvidia-smi lists its jobs), or name other cards in CUDA_VISIBLE_DEVICES.",
            )


class _Probe(Model):
    gpus: tuple[VisibleGpu, ...] = ()
    driver: Dotted | None = None
    problem: str | None = None


@dataclass(frozen=True)
class GpuHost:
    access: GpuAccess
    driver: str
    gpus: tuple[VisibleGpu, ...]


def ways_into(engine: Engine) -> tuple[GpuAccess, ...]:
    return tuple(gpu_access_methods(engine))


def find_gpus(runtime: Runtime, image: str, python: str, ways: Sequence[GpuAccess]) -> GpuHost:
    """Tries each way in turn, with the image's own Python. Raises NoFittingGpuError if none gives a GPU."""
    reasons = []
    for way in ways:
        found = _probe(runtime, image, python, way)
        if found.gpus and found.driver:
            return GpuHost(way, found.driver, found.gpus)
        reasons.append(f"\n  {way.name}: {way.lack or found.problem or 'no GPU is visible'}")
    if not reasons:
        raise NoFittingGpuError(
            "This host has no NVIDIA GPU, or its driver is not loaded.",
            "Run this on a host with the card, or point DOCKER_HOST at one (ssh://user@host).",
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
        return _Probe.model_validate_json(output.rpartition(_MARK)[2].partition("\n")[0])
    except ValidationError:
        return _Probe(problem=f"the image's Python cannot ask the driver: {output.strip()[-300:]}")


def note_if_nothing_can_be_pushed(engine: Engine, progress: Progress) -> None:
    """For before a build that is to end in a push."""
    if not ways_into(engine):
        progress.note("This host has no NVIDIA GPU, so it can certify nothing, and only a certified image is pushed.")
