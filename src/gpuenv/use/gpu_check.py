"""Finding this host's GPUs for an image, and checking that the two fit before the user's work starts."""

from collections.abc import Sequence

from gpuenv.audit import Inventory, audit
from gpuenv.certify.gpu_probe import GpuHost, NoFittingGpuError, VisibleGpu, find_gpus, ways_into
from gpuenv.engine import ContainerSpec, Engine, GpuAccess
from gpuenv.engine.errors import EngineRefusalError
from gpuenv.errors import RefusedError
from gpuenv.matrix import Matrix, builtin
from gpuenv.progress import Progress
from gpuenv.system.host_gpus import detect_gpus

_HOST_CAUSES = ("arch-too-new", "arch-dropped", "driver-too-old")
_HAS_A_DEVICE = "test -e /dev/nvidiactl || test -e /dev/dxg"


def find_gpu_access(
    engine: Engine, image: str, inventory: Inventory, progress: Progress, check: bool, matrix: Matrix | None = None
) -> GpuAccess | None:
    """Return how a container reaches the GPU, or None if this host has none. With `check`, the image must fit it.

    A GPU that is present but cannot be used is an error, rather than a slow run on the CPU.
    """
    python = next((framework.python for framework in inventory.frameworks if framework.python), None)
    try:
        if not (python or inventory.has_file("*/bin/python3")):
            access = _access_with_a_device(engine, image)
            progress.note("The image has no Python to ask the driver with, so its fit to the GPU is not checked.")
            return access
        host = find_gpus(engine, image, python or "python3", ways_into(engine))
    except NoFittingGpuError as error:
        if detect_gpus():
            raise NoFittingGpuError(
                error.message, f"{error.hint} Or run on the CPU.", settings=(*error.settings, "cpu")
            ) from error
        progress.note(f"{error.message}\nThe command runs on the CPU.")
        return None
    if check and inventory.frameworks:
        _require_fit(inventory, host, progress, matrix or builtin())
    elif check:
        progress.note("The image has no framework that gpuenv knows, so its fit to the GPU is not checked.")
    names = ", ".join(gpu.name for gpu in host.gpus)
    progress.note(f"Running on {names} with driver {host.driver}, through {host.access.name}.")
    return host.access


def _access_with_a_device(engine: Engine, image: str) -> GpuAccess:
    for access in ways_into(engine):
        try:
            with engine.container(ContainerSpec(image, ("/bin/sh", "-c", _HAS_A_DEVICE), gpu=access)) as container:
                if not container.run(60).status:
                    return access
        except EngineRefusalError:
            continue
    raise NoFittingGpuError(f"No NVIDIA GPU reaches a container on {engine.name}.", "`gpuenv doctor` says why.")


def _require_fit(inventory: Inventory, host: GpuHost, progress: Progress, matrix: Matrix) -> None:
    """Raise RefusedError unless the image fits a GPU. One is enough, since the user of a mixed machine can pick it."""
    kinds = {gpu.compute_capability: gpu for gpu in host.gpus}.values()
    problems = {gpu.name: _fit_problems(inventory, gpu, host.driver, progress, matrix=matrix) for gpu in kinds}
    if all(problems.values()):
        reasons = "".join(
            f"\n  {reason}" for reason in dict.fromkeys(line for lines in problems.values() for line in lines)
        )
        raise RefusedError(
            f"The image does not fit this host's {', '.join(problems)} with driver {host.driver}:{reasons}",
            f"Build for this host: `gpuenv build --gpu auto --driver {host.driver}`. "
            "Or run on the CPU, or skip this check.",
            settings=("cpu", "check"),
        )
    for name, messages in problems.items():
        if messages:
            progress.note(f"The image does not fit the {name}; hide it with CUDA_VISIBLE_DEVICES. {messages[0]}")


def _fit_problems(
    inventory: Inventory, gpu: VisibleGpu, driver: str, progress: Progress, matrix: Matrix
) -> Sequence[str]:
    report = audit(inventory, [gpu], driver, matrix=matrix)
    problems = [error.message for error in report.errors if error.cause in _HOST_CAUSES]
    min_driver = inventory.lock and inventory.lock.stack.min_driver
    if min_driver and not matrix.platform.parse_driver(driver).reaches(min_driver):
        problems.insert(0, f"It needs driver {min_driver} or later.")
    if others := [error for error in report.errors if error.cause not in _HOST_CAUSES]:
        progress.note(f"The image may fail, and `gpuenv audit` says more: {others[0].message}")
    if report.needs_ptx and not problems:
        progress.note(f"The driver must compile the image's code for the {gpu.name}. The first run can take minutes.")
    return problems[:3]
