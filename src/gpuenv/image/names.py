"""Default image names. They are under localhost/, so that no engine looks for one in a registry."""

import re
from collections.abc import Iterator
from pathlib import Path

from gpuenv.errors import GpuenvError
from gpuenv.image_identity import stack_tag
from gpuenv.lock import Additions
from gpuenv.matrix import Matrix
from gpuenv.model import digest_of
from gpuenv.resolver import Request, resolve
from gpuenv.stack import Stack

_LONGEST_FOLDER_NAME = 80


def default_name(stack: Stack, additions: Additions | None = None, *, matrix: Matrix | None = None) -> str:
    """Return the name for an image that belongs to no project, made from its framework, CUDA and GPUs.

    An example is localhost/gpuenv/mxnet:1.9.1-cuda11.8-sm75. The tag also shows any additions, and where the stack
    differs from the default in `matrix` or else in the built-in matrices.
    """
    added = f"-{digest_of(additions.model_dump(exclude_defaults=True))[-8:]}" if additions else ""
    return f"localhost/gpuenv/{stack.framework}:{_tag(stack, matrix)}{added}"


def name_in_project(folder: Path, stack: Stack, *, matrix: Matrix | None = None) -> str:
    """Return the name for a project's image, after its folder. A hash is added if the name cannot spell that."""
    name = folder.resolve().name
    words = re.findall(r"[a-z0-9]+", name.lower()[:_LONGEST_FOLDER_NAME])
    fits = words and name.isascii() and len(name) <= _LONGEST_FOLDER_NAME
    repository = "-".join(words if fits else [*(words or ["project"]), digest_of(name)[-6:]])
    return f"localhost/{repository}:{stack.framework}-{_tag(stack, matrix)}"


def _tag(stack: Stack, matrix: Matrix | None) -> str:
    targets = sorted({gpu.compute_capability for gpu in stack.gpus}, key=float)
    details = [
        *(f"sm{target.replace('.', '')}" for target in targets),
        *_differences_from_default(stack, targets, matrix),
    ]
    return stack_tag(None, stack.version, stack.cuda, *details)


def _differences_from_default(stack: Stack, targets: list[str], matrix: Matrix | None) -> Iterator[str]:
    """Yield a tag part for each way in which the stack differs from the default for its release, CUDA and GPUs."""
    default = _default_stack(stack, targets, matrix)
    if not default:
        # The matrices do not have it, or have it only with the Python or cuDNN that was asked for.
        yield digest_of([stack.variant, stack.python, stack.cudnn, stack.base_image])[-6:]
        return
    if stack.variant != default.variant:
        yield stack.variant
    if stack.python != default.python:
        yield f"py{stack.python}"
    if stack.cudnn != default.cudnn:
        yield f"cudnn{stack.cudnn}"
    if stack.base_image != default.base_image:
        yield f"base{digest_of(stack.base_image)[-6:]}"


def _default_stack(stack: Stack, targets: list[str], matrix: Matrix | None) -> Stack | None:
    framework = f"{stack.framework}=={stack.version}"
    try:
        return resolve(Request(framework=framework, gpus=tuple(targets), cuda=stack.cuda, allow_ptx=True), matrix)
    except GpuenvError:
        return None
