"""The GPU name `auto`, which stands for this host's GPUs and makes its driver the default."""

from collections.abc import Sequence

from gpuenv.errors import HostError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.gpus import AUTO
from gpuenv.resolver.request import Request


def named_gpus(gpus: Sequence[str] | None) -> list[str]:
    """All but `auto`."""
    return [gpu for gpu in gpus or () if gpu.strip().lower() != AUTO]


def expand_auto(request: Request, matrix: Matrix | None = None) -> Request:
    """Asks nvidia-smi only if the request says `auto`. Raises HostError where that lists no GPU."""
    named = named_gpus(request.gpus)
    if len(named) == len(request.gpus):
        return request
    from gpuenv.system.host_gpus import detect_gpus, has_windows_driver

    if not (found := detect_gpus()):
        raise HostError(
            "--gpu auto found no GPU: nvidia-smi is missing or lists none.",
            "Name the card that the image is for, as in --gpu rtx2080ti. `gpuenv doctor` examines this host.",
        )
    named += [_spelling(gpu.name, gpu.compute_capability, matrix or builtin()) for gpu in found]
    driver = {"driver": found[0].driver, "driver_system": "windows" if has_windows_driver() else "linux"}
    return request.model_copy(update={"gpus": tuple(dict.fromkeys(named)), **({} if request.driver else driver)})


def _spelling(name: str, capability: str | None, matrix: Matrix) -> str:
    """The card's name, unless the matrices lack it or take it for another capability than the driver reports."""
    try:
        agrees = matrix.gpus.find(name).compute_capability == capability
    except InputError:
        agrees = False
    return name if agrees else capability or name
