"""Finding this host's GPUs for an image, and checking that the two fit before the user's work starts."""

from collections.abc import Sequence

from gpuenv.audit import Inventory, audit
from gpuenv.certify.gpu_probe import GpuHost, NoFittingGpuError, VisibleGpu, find_gpus, ways_into
from gpuenv.engine import ContainerSpec, Engine, GpuAccess
from gpuenv.engine.errors import EngineRefusalError
from gpuenv.errors import RefusedError
from gpuenv.matrix import parse_driver
from gpuenv.progress import Progress
from gpuenv.system.host_gpus import detect_gpus

_OF_THE_HOST = ("arch-too-new", "arch-dropped", "driver-too-old")
_HAS_A_DEVICE = "test -e /dev/nvidiactl || test -e /dev/dxg"


def checked_gpu(engine: Engine, image: str, inventory: Inventory, progress: Progress, check: bool) -> GpuAccess | None:
    """None where this host has no GPU. A GPU that is there but cannot be used is an error, not a slow run."""
    python = next((framework.python for framework in inventory.frameworks if framework.python), None)
    try:
        if not (python or inventory.has_file("*/bin/python3")):
            access = _way_with_a_device(engine, image)
            progress.note("The image has no Python to ask the driver with, so its fit to the GPU is not checked.")
            return access
        host = find_gpus(engine, image, python or "python3", ways_into(engine))
    except NoFittingGpuError as lack:
        if detect_gpus():
            raise NoFittingGpuError(lack.message, f"{lack.hint} --cpu runs without the GPU.") from lack
        progress.note(f"{lack.message}\nThe command runs on the CPU.")
        return None
    if check and inventory.frameworks:
        _require_fit(inventory, host, progress)
    elif check:
        progress.note("The image has no framework that gpuenv knows, so its fit to the GPU is not checked.")
    cards = ", ".join(gpu.name for gpu in host.gpus)
    progress.note(f"Running on {cards} with driver {host.driver}, through {host.access.name}.")
    return host.access


def _way_with_a_device(engine: Engine, image: str) -> GpuAccess:
    for way in ways_into(engine):
        try:
            with engine.container(ContainerSpec(image, ("/bin/sh", "-c", _HAS_A_DEVICE), gpu=way)) as container:
                if not container.run(60).status:
                    return way
        except EngineRefusalError:
            continue
    raise NoFittingGpuError(f"No NVIDIA GPU reaches a container on {engine.name}.", "`gpuenv doctor` says why.")


def _require_fit(inventory: Inventory, host: GpuHost, progress: Progress) -> None:
    """One fitting card is enough, since a mixed machine's user may choose it."""
    kinds = {gpu.compute_capability: gpu for gpu in host.gpus}.values()
    faults = {gpu.name: _faults(inventory, gpu, host.driver, progress) for gpu in kinds}
    if all(faults.values()):
        reasons = "".join(
            f"\n  {reason}" for reason in dict.fromkeys(line for lines in faults.values() for line in lines)
        )
        raise RefusedError(
            f"The image does not fit this host's {', '.join(faults)} with driver {host.driver}:{reasons}",
            f"Build for this host: gpuenv build --gpu auto --driver {host.driver}. Or pass --cpu, or --no-check.",
        )
    for name, found in faults.items():
        if found:
            progress.note(f"The image does not fit the {name}; hide it with CUDA_VISIBLE_DEVICES. {found[0]}")


def _faults(inventory: Inventory, gpu: VisibleGpu, driver: str, progress: Progress) -> Sequence[str]:
    report = audit(inventory, [gpu], driver)
    faults = [error.message for error in report.errors if error.cause in _OF_THE_HOST]
    floor = inventory.lock and inventory.lock.stack.min_driver
    if floor and not parse_driver(driver).reaches(floor):
        faults.insert(0, f"It needs driver {floor} or later.")
    if others := [error for error in report.errors if error.cause not in _OF_THE_HOST]:
        progress.note(f"The image may fail, and `gpuenv audit` says more: {others[0].message}")
    if report.needs_ptx and not faults:
        progress.note(f"The driver must compile the image's code for the {gpu.name}. The first run can take minutes.")
    return faults[:3]
