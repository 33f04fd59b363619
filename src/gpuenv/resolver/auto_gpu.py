"""The GPU name `auto`, which stands for this host's GPUs and makes its driver the default."""

from collections.abc import Sequence

from gpuenv.errors import HostError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.gpus import AUTO
from gpuenv.resolver.request import Request


def named_gpus(gpus: Sequence[str] | None) -> list[str]:
    """Return the GPU names without `auto`."""
    return [gpu for gpu in gpus or () if gpu.strip().lower() != AUTO]


def has_auto(gpus: Sequence[str]) -> bool:
    """Tell whether one of the names is `auto`."""
    return len(named_gpus(gpus)) < len(gpus)


def expand_auto(request: Request, matrix: Matrix | None = None) -> Request:
    """Replace `auto` with this host's GPUs, and use this host's driver unless the request names one.

    It runs nvidia-smi only if the request says `auto`, and raises HostError if that lists no GPU.
    """
    if not has_auto(request.gpus):
        return request
    from gpuenv.system.host_gpus import detect_gpus, has_windows_driver

    names = named_gpus(request.gpus)
    if not (host_gpus := detect_gpus()):
        raise HostError(
            "`auto` found no GPU: nvidia-smi is missing or lists none.",
            "`gpuenv doctor` examines this host. Or name the GPU that the image is for, such as rtx2080ti.",
            settings=("gpu",),
        )
    names += [_gpu_name(gpu.name, gpu.compute_capability, matrix or builtin()) for gpu in host_gpus]
    driver = {"driver": host_gpus[0].driver, "driver_system": "windows" if has_windows_driver() else "linux"}
    return request.model_copy(update={"gpus": tuple(dict.fromkeys(names)), **({} if request.driver else driver)})


def default_to_host_gpus(request: Request, matrix: Matrix | None = None) -> Request:
    """Expand `auto`, and treat a request that names no GPU as `auto` if this host has one."""
    from gpuenv.system.host_gpus import detect_gpus

    if not request.gpus and detect_gpus():
        request = request.model_copy(update={"gpus": (AUTO,)})
    return expand_auto(request, matrix)


def _gpu_name(name: str, capability: str | None, matrix: Matrix) -> str:
    """Return the GPU's name, or its capability if the matrices lack the name or disagree with the driver about it."""
    try:
        agrees = matrix.gpus.find(name).compute_capability == capability
    except InputError:
        agrees = False
    return name if agrees else capability or name
