"""Showing a stack."""

from typing import TYPE_CHECKING

from gpuenv.cli.output import print_message, table

if TYPE_CHECKING:
    from gpuenv.stack import Stack

_EVIDENCE = {
    "certified": "a real GPU ran this build",
    "measured": "read from the build's binaries",
    "documented": "from upstream's tables or build scripts",
    "recalled": "not checked",
}


def describe_stack(stack: "Stack") -> str:
    built_for = f" (built for {stack.built_for_cuda})" if stack.built_for_cuda != stack.cuda else ""
    variant = f" ({stack.variant})" if stack.python and stack.variant not in stack.package else ""
    deleted = f"NVIDIA has deleted the tags for CUDA {stack.cuda}" if stack.nvidia_image_deleted else None
    gpus = (f"{gpu.name} ({gpu.compute_capability}, {gpu.support})" for gpu in stack.gpus)
    rows = {
        "Framework": "none" if stack.framework == "none" else f"{stack.package} {stack.version}{variant}",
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
    filled = [(name, value) for name, value in rows.items() if value]
    return table(filled + [("Warning", warning) for warning in stack.warnings])


def announce_stack(stack: "Stack") -> None:
    """Show on stderr the stack that a command goes on to work with."""
    print_message(describe_stack(stack) + "\n")
