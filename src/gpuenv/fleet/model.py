"""The keys of a fleet file. Their docstrings become the JSON Schema, which editors show."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import WithJsonSchema

from gpuenv.matrix import Gpu, builtin, find_gpu
from gpuenv.matrix.versions import within
from gpuenv.model import Model
from gpuenv.parsing.editor_schema import TEXT_OR_NUMBER, OptionalText, editor_schema
from gpuenv.resolver import Request
from gpuenv.resolver.request import FrameworkSpec, read_framework
from gpuenv.stack import Stack

FORMAT = 1


class FleetFramework(Model):
    """A framework, and what is asked of its stack."""

    framework: str
    """With versions if you like: mxnet, pytorch<2, tensorflow==2.4."""
    cuda: OptionalText = None
    """The CUDA version. By default, the newest that fits."""
    cudnn: OptionalText = None
    """The cuDNN version. By default, the newest that fits."""
    python: OptionalText = None
    """The Python version. By default, one that suits the framework's release."""
    allow_ptx: bool = False
    """Accept a stack that the driver must compile for the GPU, which is risky."""
    base_image: str | None = None
    """Another base image, with glibc."""

    def request(self, gpus: Iterable[str], driver: str | None = None) -> Request:
        return Request(**self.model_dump(exclude={"base_image"}), gpus=tuple(gpus), driver=driver)

    @cached_property
    def wanted(self) -> FrameworkSpec:
        return read_framework(self.framework, builtin())


class FleetGpu(Model):
    """A kind of GPU host."""

    gpu: Annotated[str, WithJsonSchema(TEXT_OR_NUMBER)]
    """A card (rtx2080ti), sm_86, or a cloud instance."""
    driver: OptionalText = None
    """Its NVIDIA driver: a branch such as 535, or a release such as 535.104.05. By default, any that is new enough."""
    runner: Annotated[
        tuple[str, ...], WithJsonSchema({"type": ["array", "string", "null"], "items": TEXT_OR_NUMBER})
    ] = ()
    """The labels of the CI runners that have it. Without any, GitHub Actions does not certify on it."""

    @cached_property
    def card(self) -> Gpu:
        return find_gpu(self.gpu)

    @property
    def capability(self) -> str:
        return self.card.compute_capability

    @property
    def label(self) -> str:
        return f"{self.gpu} with driver {self.driver}" if self.driver else self.gpu


class Exclusion(Model):
    """Pairs that need no image. What it does not name, it takes all of."""

    framework: str | None = None
    """With versions or a variant (mxnet-cu102), only the pairs that would get one of those."""
    gpu: OptionalText = None
    """A card, or a compute capability such as sm_86 for all of its cards."""
    reason: str = "The fleet excludes it."
    """What the plan says of these pairs."""

    @cached_property
    def wanted(self) -> FrameworkSpec | None:
        return read_framework(self.framework, builtin()) if self.framework else None

    @cached_property
    def card(self) -> Gpu | None:
        return find_gpu(self.gpu) if self.gpu else None

    def covers(self, framework: FleetFramework, gpu: FleetGpu, stack: Stack | None) -> bool:
        """`stack` is what the pair would get, if it is possible."""
        return self._covers_card(gpu.card) and self._covers_framework(framework.wanted, stack)

    def _covers_card(self, card: Gpu) -> bool:
        if not self.card or self.card.name in builtin().gpus.by_name:
            return self.card in (None, card)
        return self.card.compute_capability == card.compute_capability

    def _covers_framework(self, asked: FrameworkSpec, stack: Stack | None) -> bool:
        if not self.wanted:
            return True
        bounds, variant = self.wanted.bounds, self.wanted.cuda
        in_range = within(stack.version, bounds) if stack else bounds in ("", asked.bounds)
        built_for = stack.built_for_cuda if stack else asked.cuda
        of_variant = not variant or bool(built_for and within(built_for, f"=={variant}"))
        return self.wanted.framework.name == asked.framework.name and in_range and of_variant


class Fleet(Model):
    """A gpuenv fleet: each of these frameworks on each of these GPUs."""

    format: Literal[1] = 1
    """The version of this file's format."""
    frameworks: tuple[FleetFramework, ...]
    """Each is a name, with versions if you like, or a map with more keys."""
    gpus: tuple[FleetGpu, ...]
    """Each is a card's name, or a map with its driver and runner."""
    exclude: tuple[Exclusion, ...] = ()
    """Pairs that need no image."""


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of a fleet file."""
    schema = editor_schema(Fleet, "gpuenv fleet")
    for name in ("frameworks", "gpus"):
        field = schema["properties"][name]
        field |= {"items": {"anyOf": [TEXT_OR_NUMBER, field["items"]]}, "minItems": 1}
    return schema
