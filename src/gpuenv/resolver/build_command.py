"""A stack as the command line that builds it."""

import shlex
from collections.abc import Collection
from contextlib import suppress
from itertools import combinations

from gpuenv.errors import GpuenvError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.resolver.request import Request
from gpuenv.resolver.search import read_search
from gpuenv.stack import Stack, Target

BUILD_COMMAND = "gpuenv build"


def command_for(stack: Stack, matrix: Matrix | None = None, *, naming: Collection[str] = ()) -> str:
    """The command that builds exactly this stack.

    It has `--cudnn` and `--driver` where they are needed, or where `naming` asks for them to override a project's.
    """
    return command_line(BUILD_COMMAND, _shortest_request(stack, matrix or builtin(), naming))


def command_line(command: str, request: Request) -> str:
    words = [*command.split(), "--framework", request.framework]
    for gpu in request.gpus:
        words += ["--gpu", gpu]
    for option in ("driver", "cuda", "cudnn", "python"):
        if value := getattr(request, option):
            words += [f"--{option}", value]
    return shlex.join(words + ["--allow-ptx"] * request.allow_ptx)


def _shortest_request(stack: Stack, matrix: Matrix, naming: Collection[str]) -> Request:
    """Each is resolved again, since which options decide depends on the other builds in the matrices."""
    further = {
        "cudnn": stack.cudnn,
        "framework": f"{stack.framework}=={stack.version}+cuda{stack.built_for_cuda}",
        "driver": stack.min_driver,
    }
    plain = Request(
        framework=f"{stack.framework}=={stack.version}",
        gpus=tuple(_spelling(gpu, matrix) for gpu in stack.gpus),
        cuda=stack.cuda if stack.python else None,
        python=stack.python,
        allow_ptx=any(gpu.support == "ptx" for gpu in stack.gpus),
    )
    for count in range(len(further) + 1):
        for options in combinations(further, count):
            request = plain.model_copy(update={option: further[option] for option in (*naming, *options)})
            with suppress(GpuenvError):
                if (found := read_search(request, matrix).best()) and _contents(found) == _contents(stack):
                    return request
    # The matrices have changed since the stack was chosen. Every option together comes nearest.
    return plain.model_copy(update=further)


def _spelling(gpu: Target, matrix: Matrix) -> str:
    """With the capability, where cards of several share the name."""
    with suppress(InputError):
        if matrix.gpus.find(gpu.name).compute_capability == gpu.compute_capability:
            return gpu.name
    return f"{gpu.name} ({gpu.compute_capability})"


def _contents(stack: Stack) -> tuple[object, ...]:
    return stack.version, stack.variant, stack.python, stack.cuda, stack.cudnn, stack.recipe
