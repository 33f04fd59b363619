"""Between the command line and the resolver: reading the shared options, and showing a stack."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from gpuenv.cli.output import table
from gpuenv.errors import InputError

if TYPE_CHECKING:
    from gpuenv.resolver import Request
    from gpuenv.stack import Stack

_SINGLE_OPTIONS = ("--framework", "--driver", "--cuda", "--cudnn", "--python")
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
    from gpuenv.resolver.auto_gpu import expand_auto

    request = Request(
        framework=framework or "",
        gpus=tuple(gpus or ()),
        driver=driver or None,
        cuda=cuda or None,
        cudnn=cudnn or None,
        python=python or None,
        allow_ptx=allow_ptx,
    )
    return expand_auto(request)


def named_gpus(gpus: Sequence[str] | None) -> list[str]:
    """All but `auto`."""
    from gpuenv.resolver import auto_gpu

    return auto_gpu.named_gpus(gpus)


def refuse_repeated_options(command: Any, words: Sequence[str]) -> None:
    """Of an option that is given twice, the parser would keep the last value and drop the first."""
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    for option in command.params:
        flag = option.opts[0]
        if flag in _SINGLE_OPTIONS and not option.multiple:
            values = [
                word.partition("=")[2] or following
                for word, following in pairwise([*words, ""])
                if word.partition("=")[0] == flag
            ]
            if len(set(values)) > 1:
                raise InputError(f"{flag} is given as {' and as '.join(values)}.", "It takes one value. Keep one.")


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
