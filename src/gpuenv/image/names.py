"""The names that images get when the user gives none. They are under localhost/, so no engine looks for one online."""

import re
from collections.abc import Iterator
from pathlib import Path

from gpuenv.errors import GpuenvError
from gpuenv.lock import Additions
from gpuenv.matrix import Matrix
from gpuenv.model import digest_of
from gpuenv.resolver import Request, resolve
from gpuenv.stack import Stack

_LONGEST_FOLDER_NAME = 80


def default_name(stack: Stack, additions: Additions | None = None, *, matrix: Matrix | None = None) -> str:
    """For an image that belongs to no project."""
    added = f"-{digest_of(additions.model_dump(exclude_defaults=True))[-8:]}" if additions else ""
    return f"localhost/gpuenv/{stack.framework}:{_tag(stack, matrix)}{added}"


def name_in_project(folder: Path, stack: Stack, *, matrix: Matrix | None = None) -> str:
    """A folder's name that an image's name cannot spell in full gets a hash."""
    name = folder.resolve().name
    words = re.findall(r"[a-z0-9]+", name.lower()[:_LONGEST_FOLDER_NAME])
    is_spelt = words and name.isascii() and len(name) <= _LONGEST_FOLDER_NAME
    repository = "-".join(words if is_spelt else [*(words or ["project"]), digest_of(name)[-6:]])
    return f"localhost/{repository}:{stack.framework}-{_tag(stack, matrix)}"


def _tag(stack: Stack, matrix: Matrix | None) -> str:
    targets = sorted({gpu.compute_capability for gpu in stack.gpus}, key=float)
    parts = [stack.version, f"cuda{stack.cuda}", *(f"sm{target.replace('.', '')}" for target in targets)]
    return re.sub(r"[^A-Za-z0-9_.-]", "-", "-".join([*parts, *_departures(stack, targets, matrix)]))


def _departures(stack: Stack, targets: list[str], matrix: Matrix | None) -> Iterator[str]:
    """How it differs from the stack that its release, CUDA and compute capabilities give when nothing else is asked."""
    usual = _usual_stack(stack, targets, matrix)
    if not usual:
        # The matrices do not have it, or have it only with the Python or cuDNN that was asked for.
        yield digest_of([stack.variant, stack.python, stack.cudnn, stack.base_image])[-6:]
        return
    if stack.variant != usual.variant:
        yield stack.variant
    if stack.python != usual.python:
        yield f"py{stack.python}"
    if stack.cudnn != usual.cudnn:
        yield f"cudnn{stack.cudnn}"
    if stack.base_image != usual.base_image:
        yield f"base{digest_of(stack.base_image)[-6:]}"


def _usual_stack(stack: Stack, targets: list[str], matrix: Matrix | None) -> Stack | None:
    framework = f"{stack.framework}=={stack.version}"
    try:
        return resolve(Request(framework=framework, gpus=tuple(targets), cuda=stack.cuda, allow_ptx=True), matrix)
    except GpuenvError:
        return None
