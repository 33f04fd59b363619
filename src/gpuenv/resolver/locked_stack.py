"""Questions about a stack that was resolved earlier, perhaps from other matrices."""

from collections.abc import Iterator, Sequence

from gpuenv.errors import GpuenvError
from gpuenv.matrix import builtin
from gpuenv.matrix.versions import maybe_within, minor_of, within
from gpuenv.resolver.request import Request, read_framework, read_version
from gpuenv.resolver.solve import resolve
from gpuenv.stack import Stack


def unmet_requirements(stack: Stack, request: Request, base_image: str | None = None) -> Iterator[str]:
    """The parts of the request that the stack does not meet, whether or not it is the best that does."""
    if request.framework and not _is_framework(stack, request.framework):
        yield request.framework
    if request.gpus and _kinds(request.gpus) != _kinds([gpu.name for gpu in stack.gpus]):
        yield " and ".join(request.gpus)
    driver = request.read_driver(builtin())
    if driver and not driver.windows and not driver.reaches(stack.min_driver):
        yield f"driver {request.driver}"
    for title, asked, locked in (
        ("CUDA", request.cuda and minor_of(read_version("cuda", request.cuda) or ""), stack.cuda),
        ("cuDNN", read_version("cudnn", request.cudnn), stack.cudnn),
        ("Python", request.python and minor_of(read_version("python", request.python) or ""), stack.python),
    ):
        if asked and not (locked and maybe_within(locked, f"=={asked}")):
            yield f"{title} {asked}"
    if not request.allow_ptx and any(gpu.support == "ptx" for gpu in stack.gpus):
        yield "no PTX"
    if not (stack.base_image == base_image if base_image else _has_usual_base(stack)):
        yield f"the base {base_image}" if base_image else "the usual base"


def warnings_on(stack: Stack, gpus: Sequence[str]) -> tuple[str, ...]:
    """What today's matrices warn of for this stack on these GPUs. Nothing, if they do not have it."""
    framework = f"{stack.framework}=={stack.version}+{stack.variant}"
    versions = stack.model_dump(include={"cuda", "cudnn", "python"})
    try:
        return resolve(Request(framework=framework, gpus=tuple(gpus), allow_ptx=True, **versions)).warnings
    except GpuenvError:
        return ()


def _is_framework(stack: Stack, text: str) -> bool:
    wanted = read_framework(text, builtin())
    is_variant = not wanted.cuda or maybe_within(stack.built_for_cuda, f"=={wanted.cuda}")
    return wanted.framework.name == stack.framework and within(stack.version, wanted.bounds) and bool(is_variant)


def _kinds(names: Sequence[str]) -> set[tuple[str, tuple[str, ...]]]:
    gpus = (readings[0] for name in names for readings in builtin().gpus.read(name))
    return {(gpu.compute_capability, gpu.traits) for gpu in gpus}


def _has_usual_base(stack: Stack) -> bool:
    """Whatever its tag, which the matrices move on."""
    usual = builtin().find_framework(stack.framework).image or builtin().platform.base_image
    return stack.base_image.rpartition(":")[0] == usual.rpartition(":")[0]
