"""Checks of a stack that was resolved earlier, perhaps from other matrices."""

from collections.abc import Iterator, Sequence

from gpuenv.errors import GpuenvError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.versions import maybe_within, minor_of, within
from gpuenv.model import digest_of
from gpuenv.resolver.request import Request, read_framework, read_version, request_for
from gpuenv.resolver.solve import resolve
from gpuenv.stack import Stack


def unmet_requirements(
    stack: Stack, request: Request, base_image: str | None = None, matrix: Matrix | None = None
) -> Iterator[str]:
    """Yield the parts of the request that the stack does not meet. It need not be the best stack that meets them."""
    matrix = matrix or builtin()
    if request.framework and not _is_framework(stack, request.framework, matrix):
        yield request.framework
    if request.gpus and _gpu_kinds(request.gpus, matrix) != _gpu_kinds([gpu.name for gpu in stack.gpus], matrix):
        yield " and ".join(request.gpus)
    driver = request.read_driver(matrix)
    if driver and not driver.windows and not driver.reaches(stack.min_driver):
        yield f"driver {request.driver}"
    for title, requested, locked in (
        ("CUDA", request.cuda and minor_of(read_version("cuda", request.cuda) or ""), stack.cuda),
        ("cuDNN", read_version("cudnn", request.cudnn), stack.cudnn),
        ("Python", request.python and minor_of(read_version("python", request.python) or ""), stack.python),
    ):
        if requested and not (locked and maybe_within(locked, f"=={requested}")):
            yield f"{title} {requested}"
    if request.pythons and stack.python and stack.python not in request.pythons:
        yield f"Python {' or '.join(request.pythons)}"
    if not request.allow_ptx and any(gpu.support == "ptx" for gpu in stack.gpus):
        yield "no PTX"
    if not (stack.base_image == base_image if base_image else _has_default_base(stack, matrix)):
        yield f"the base {base_image}" if base_image else "the default base"


def warnings_on(stack: Stack, gpus: Sequence[str], matrix: Matrix | None = None) -> tuple[str, ...]:
    """Return the current matrices' warnings for this stack on these GPUs. Empty if they lack the stack."""
    try:
        return resolve(request_for(stack, gpus, allow_ptx=True), matrix).warnings
    except GpuenvError:
        return ()


def install_digest(stack: Stack) -> str:
    """Return a digest of what a stack installs, regardless of its GPUs and its wording.

    Two stacks install the same if their digests are equal.
    """
    recipe = stack.recipe.model_dump(mode="json", exclude_defaults=True)
    return digest_of([recipe, stack.python, stack.base_image])


def _is_framework(stack: Stack, text: str, matrix: Matrix) -> bool:
    spec = read_framework(text, matrix)
    is_variant = not spec.cuda or maybe_within(stack.built_for_cuda, f"=={spec.cuda}")
    return spec.framework.name == stack.framework and within(stack.version, spec.bounds) and bool(is_variant)


def _gpu_kinds(names: Sequence[str], matrix: Matrix) -> set[tuple[str, tuple[str, ...]]]:
    gpus = (matches[0] for name in names for matches in matrix.gpus.read(name))
    return {(gpu.compute_capability, gpu.traits) for gpu in gpus}


def _has_default_base(stack: Stack, matrix: Matrix) -> bool:
    """Tell whether the stack has the default base image. The tag is ignored, since the matrices update it."""
    default = matrix.find_framework(stack.framework).image or matrix.platform.base_image
    return stack.base_image.rpartition(":")[0] == default.rpartition(":")[0]
