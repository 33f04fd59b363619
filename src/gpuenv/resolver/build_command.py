"""The command line that builds a stack."""

import shlex
from collections.abc import Collection
from contextlib import suppress
from itertools import combinations

from gpuenv.errors import GpuenvError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.resolver.request import Request, request_for
from gpuenv.resolver.search import read_search
from gpuenv.stack import Stack, Target

BUILD_COMMAND = "gpuenv build"


def command_for(
    stack: Stack, matrix: Matrix | None = None, *, naming: Collection[str] = (), command: str = BUILD_COMMAND
) -> str:
    """Return the command that builds exactly this stack.

    It has `--cudnn` and `--driver` only where they are needed, or where `naming` asks for them to override a
    project's. `command` may be another that takes the stack options, such as `gpuenv init`.
    """
    return command_line(command, _shortest_request(stack, matrix or builtin(), naming))


def command_line(command: str, request: Request) -> str:
    """Return `command` followed by the options that make this request."""
    words = [*command.split(), "--framework", request.framework]
    for gpu in request.gpus:
        words += ["--gpu", gpu]
    for option in ("driver", "cuda", "cudnn", "python"):
        if value := getattr(request, option):
            words += [f"--{option}", value]
    return shlex.join(words + ["--allow-ptx"] * request.allow_ptx)


def _shortest_request(stack: Stack, matrix: Matrix, naming: Collection[str]) -> Request:
    """Return the request with the fewest options that resolves to this stack.

    Each one is resolved again, since the options that matter depend on the other builds in the matrices.
    """
    optional = {
        "cudnn": stack.cudnn,
        "framework": f"{stack.framework}=={stack.version}+cuda{stack.built_for_cuda}",
        "driver": stack.min_driver,
    }
    gpus = (_gpu_name(gpu, matrix) for gpu in stack.gpus)
    exact = request_for(stack, gpus, allow_ptx=any(gpu.support == "ptx" for gpu in stack.gpus))
    release = f"{stack.framework}=={stack.version}"
    minimal = exact.model_copy(
        update={"framework": release, "cuda": stack.cuda if stack.python else None, "cudnn": None}
    )
    for count in range(len(optional) + 1):
        for options in combinations(optional, count):
            request = minimal.model_copy(update={option: optional[option] for option in (*naming, *options)})
            with suppress(GpuenvError):
                if (resolved := read_search(request, matrix).best()) and _contents(resolved) == _contents(stack):
                    return request
    # The matrices have changed since the stack was chosen. Every option together comes nearest.
    return minimal.model_copy(update=optional)


def _gpu_name(gpu: Target, matrix: Matrix) -> str:
    """Return the GPU's name, with its capability if GPUs of several capabilities share the name."""
    with suppress(InputError):
        if matrix.gpus.find(gpu.name).compute_capability == gpu.compute_capability:
            return gpu.name
    return f"{gpu.name} ({gpu.compute_capability})"


def _contents(stack: Stack) -> tuple[object, ...]:
    return stack.version, stack.variant, stack.python, stack.cuda, stack.cudnn, stack.recipe
