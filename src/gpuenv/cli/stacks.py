"""Between the command line and the resolver: reading the shared options, and showing a stack."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gpuenv.cli.output import table
from gpuenv.errors import HostError, InputError

if TYPE_CHECKING:
    from gpuenv.resolver import Request
    from gpuenv.stack import Stack

_EVIDENCE = {
    "certified": "a real GPU ran this build",
    "measured": "read from the build's binaries",
    "documented": "from the makers' tables or build scripts",
    "recalled": "not checked",
}


def make_request(
    framework: str | None,
    gpus: Sequence[str] | None,
    driver: str | None = None,
    cuda: str | None = None,
    cudnn: str | None = None,
    python: str | None = None,
    allow_ptx: bool = False,
) -> "Request":
    """`--gpu auto` stands for this host's GPUs, and makes its driver the default."""
    from gpuenv.resolver import Request

    named = named_gpus(gpus)
    if len(named) < len(gpus or ()):
        found, host_driver = _host_gpus()
        named, driver = list(dict.fromkeys(named + found)), driver or host_driver
    return Request(
        framework=framework or "",
        gpus=tuple(named),
        driver=driver or None,
        cuda=cuda or None,
        cudnn=cudnn or None,
        python=python or None,
        allow_ptx=allow_ptx,
    )


def named_gpus(gpus: Sequence[str] | None) -> list[str]:
    """All but `auto`."""
    return [gpu for gpu in gpus or () if gpu.strip().lower() != "auto"]


def _host_gpus() -> tuple[list[str], str]:
    from gpuenv.host import detect_gpus

    if not (found := detect_gpus()):
        raise HostError(
            "--gpu auto found no GPU: nvidia-smi is missing or lists none.",
            "Name the card that the image is for, as in --gpu rtx2080ti. `gpuenv doctor` examines this host.",
        )
    return [_spelling(gpu.name, gpu.compute_capability) for gpu in found], found[0].driver


def _spelling(name: str, capability: str | None) -> str:
    """The card's name, unless the matrices lack it or take it for another capability than the driver reports."""
    from gpuenv.matrix import find_gpu

    try:
        agrees = find_gpu(name).compute_capability == capability
    except InputError:
        agrees = False
    return name if agrees else capability or name


def describe_stack(stack: "Stack") -> str:
    built_for = f" (built for {stack.built_for_cuda})" if stack.built_for_cuda != stack.cuda else ""
    variant = f" ({stack.variant})" if stack.python and stack.variant not in stack.package else ""
    deleted = f"NVIDIA has deleted the tags for CUDA {stack.cuda}" if stack.nvidia_image_deleted else None
    gpus = (f"{gpu.name} ({gpu.compute_capability}, {gpu.support})" for gpu in stack.gpus)
    rows = {
        "Framework": f"{stack.package} {stack.version}{variant}",
        "GPU": ", ".join(gpus),
        "Python": stack.python,
        "CUDA": stack.cuda + built_for,
        "cuDNN": stack.cudnn,
        "Base image": stack.base_image,
        "nvidia/cuda": (f"{stack.nvidia_image} matches" if stack.nvidia_image else deleted) if stack.python else None,
        "Driver": f"{stack.min_driver} or later",
        "Evidence": f"{stack.evidence}: {_EVIDENCE[stack.evidence]}",
        "Why": stack.why,
    }
    known = [(name, value) for name, value in rows.items() if value]
    return table(known + [("Warning", warning) for warning in stack.warnings])
